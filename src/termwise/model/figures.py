"""Numbers for people to read. A formula's own text, and CSV, keep theirs exact."""

import math
import re

_GROUPED, _LONGEST = 10_000, 15
"""Thousands are set apart from here on, so that a year has no comma; and the most digits."""
_EXACT = 10
"""The digits of a value that has no error to speak of."""
_MOST_DECIMALS = 8


def _written(value: float, form: str) -> str:
    text = format(value + 0.0, f",{form}" if abs(value) >= _GROUPED else form)
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def figure(value: float, digits: int = 4) -> str:
    """To that many significant digits, as in `55,280`, `0.25` and `1.5e-7`."""
    return _written(float(f"{value:.{digits}g}"), f".{_LONGEST}g")


def percentage(share: float) -> str:
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def with_error(value: float, error: float) -> str:
    """The error to two digits, and the value to the same place, as in `212.7 +/- 6.9`."""
    error, digits = float(f"{error:.2g}"), _EXACT
    if 0 < error < math.inf:
        decimals = 1 - math.floor(math.log10(error))
        digits = math.floor(math.log10(abs(value) or error)) + 1 + decimals
        if digits <= _EXACT and 0 < decimals <= _MOST_DECIMALS:
            return " +/- ".join(
                _written(round(x, decimals), f".{decimals}f") for x in (value, error)
            )
    return f"{figure(value, min(max(digits, 1), _EXACT))} +/- {figure(error)}"
