class ModelError(Exception):
    """A model cannot be used as asked, for a reason that its user can act on."""


class OutOfMemoryError(ModelError):
    """A smaller batch may fit."""


def summary(error: Exception) -> str:
    """A library's error in one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
