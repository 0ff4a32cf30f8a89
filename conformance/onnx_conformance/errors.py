"""The errors that several layers raise."""


class InputError(ValueError):
    """Bad usage or unreadable input. The message names the cause; the command line exits with 2."""


class MarshallingError(Exception):
    """The adapter cannot pass a value on. The vector is an `error`, and never counts as a refusal."""
