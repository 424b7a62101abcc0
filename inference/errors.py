"""The errors that a model's user can act on."""


class ModelError(Exception):
    """A model cannot be used as asked, for a reason that its user can act on."""


class MissingDeviceError(ModelError):
    """This machine lacks the device, or cannot use it. Another machine may do."""


class OutOfMemoryError(ModelError):
    """The device ran out of memory. A smaller batch may fit."""


class RequestsFailedError(ModelError):
    """Some requests to a server have failed, but it has been sent all the others."""


def summary(error: Exception) -> str:
    """Return a library's error as one short line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
