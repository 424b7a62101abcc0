"""dbt, for as long as its standard input is open, so that it ends with a run that is killed."""

import os
from threading import Thread


def _end_with_the_run() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    Thread(target=_end_with_the_run, daemon=True).start()
    from dbt.cli.main import cli

    cli()
