"""Checks of the numbers that users pass as options."""

import math
from numbers import Integral, Real
from typing import Any

from finetti.errors import InputError


def whole_number(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """The value as an int, where 1e4 counts as whole."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or not least <= int(value) <= most:
        limits = f"at least {least}" if math.isinf(most) else f"from {least} to {most:,.0f}"
        raise InputError(f"{name} must be a whole number, {limits}, not {value!r}.")
    return int(value)


def positive_number(name: str, value: Any, most: float = math.inf) -> float:
    """The value as a float."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= most:
        limit = "" if math.isinf(most) else f" of at most {most:g}"
        raise InputError(f"{name} must be a positive number{limit}, not {value!r}.")
    return float(value)
