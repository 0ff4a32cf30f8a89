"""The error that a user, not a programmer, has to act on."""


class InputError(ValueError):
    """Bad usage or unreadable input. The message names the cause; the command line exits with 2."""
