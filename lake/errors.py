"""The errors that are shown to the user as a message, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Something that the user can put right. Its message names the place and the cause."""

    stored: str | None = None
    """What the lake keeps in place of a message that may quote a participant's id."""


class UnfinishedError(UserError):
    """Some of a run's models did not finish. What there is has been published."""

    def __init__(self, study: str, failures: str) -> None:
        super().__init__(study, failures)
        self.study = study

    def __str__(self) -> str:
        return f"{self.args[1]}\nThe rest of {self.study} is published"


def storable_message(error: Exception) -> str:
    """Return an error's message as the lake may keep it."""
    said = getattr(error, "stored", None) or str(error) or type(error).__name__
    return said.replace("\0", "").encode(errors="replace").decode()


@contextmanager
def keeping_interrupts() -> Iterator[None]:
    """Raise KeyboardInterrupt in place of an error that came of cleaning up after one.

    Ctrl-C in the middle of a query leaves its connection busy, and the rollback then fails.
    """
    try:
        yield
    except Exception as error:
        if _follows_interrupt(error):
            raise KeyboardInterrupt from None
        raise


def _follows_interrupt(error: BaseException) -> bool:
    causes = [error]
    for each in causes:
        causes += {each.__cause__, each.__context__} - {None, *causes}  # type: ignore[arg-type]
    return any(isinstance(each, KeyboardInterrupt) for each in causes)
