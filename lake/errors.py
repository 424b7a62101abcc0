class UserError(Exception):
    """Something that the user can put right. Its message names the place and the cause."""
