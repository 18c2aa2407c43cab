"""The error for input that the user can put right."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, fit to show as it is."""
