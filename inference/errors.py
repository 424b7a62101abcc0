class ModelError(Exception):
    """A model cannot be used as asked, for a reason that its user can act on."""
