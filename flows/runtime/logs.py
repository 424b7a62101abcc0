"""Send progress and notices to standard error, in every process of a run."""

import logging


def start_logging() -> logging.Logger:
    """Send genlake's log to standard error, from the level INFO up, and return the logger."""
    log = logging.getLogger("genlake")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # It logs a traceback if Ctrl-C has left a connection busy, which is then closed anyway.
    logging.getLogger("sqlalchemy.pool").setLevel(logging.CRITICAL)
    return log
