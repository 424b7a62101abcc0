"""Tell an error that the user can put right from a bug, which deserves its traceback."""

from lake.disk import full_disk_message
from lake.errors import UserError


def plain_message(error: BaseException) -> str | None:
    """Return an error's message for the user, or None for a bug."""
    import psycopg

    if isinstance(error, UserError):
        return str(error)
    if message := full_disk_message(error):
        return message
    cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's errors
    if isinstance(cause, psycopg.OperationalError):
        first_line = str(cause).strip().partition("\n")[0]
        return f"the database failed: {first_line}. Finished batches are kept"
    return None
