"""The error for input that the user can put right."""

from numbers import Integral


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, fit to show as it is."""


def whole_number(what: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as a plain int, if it is a whole number within the bounds."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    given = str(value) if isinstance(value, Integral) else repr(value)
    raise InputError(f"{what} must be a whole number {bounds}, not {given:.40}.")
