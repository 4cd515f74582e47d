"""Interval rules: bounds on an operator's value, given `(low, high)` bounds on its operands.

The bounds are NaN where the operator may be undefined or have a pole. Rules are branch-free,
so that the same text serves NumPy and the compiled search; `m` is as in `operators`.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

Interval = tuple[Any, Any]
Rule = Callable[..., Interval]

PROTECTION = 1e-6
"""Protected division gives 1 when its denominator is this close to zero."""


def _hull(m: Any, *values: Any) -> Interval:
    return reduce(m.minimum, values), reduce(m.maximum, values)


def _unless(m: Any, undefined: Any, bounds: Interval) -> Interval:
    return m.where(undefined, math.nan, bounds[0]), m.where(undefined, math.nan, bounds[1])


def _holds_zero(a: Interval) -> Any:
    return (a[0] <= 0) & (a[1] >= 0)


def _holds(m: Any, a: Interval, point: float, period: float) -> Any:
    """Whether `point` plus some multiple of `period` lies in `a`."""
    return m.floor((a[1] - point) / period) * period + point >= a[0]


def monotonic(name: str) -> Rule:
    """The rule for a function that only rises or only falls, on one unbroken domain."""
    return lambda m, a: _hull(m, getattr(m, name)(a[0]), getattr(m, name)(a[1]))


def wave(name: str, peak: float) -> Rule:
    def rule(m: Any, a: Interval) -> Interval:
        low, high = monotonic(name)(m, a)
        return (
            m.where(_holds(m, a, peak + math.pi, 2 * math.pi), -1.0, low),
            m.where(_holds(m, a, peak, 2 * math.pi), 1.0, high),
        )

    return rule


def add(m: Any, a: Interval, b: Interval) -> Interval:
    return a[0] + b[0], a[1] + b[1]


def subtract(m: Any, a: Interval, b: Interval) -> Interval:
    return a[0] - b[1], a[1] - b[0]


def multiply(m: Any, a: Interval, b: Interval) -> Interval:
    return _hull(m, *(x * y for x in a for y in b))


def divide(m: Any, a: Interval, b: Interval) -> Interval:
    return _unless(m, _holds_zero(b), _hull(m, *(x / y for x in a for y in b)))


def protected_divide(m: Any, a: Interval, b: Interval) -> Interval:
    near = (b[0] <= PROTECTION) & (b[1] >= -PROTECTION)
    most = m.maximum(absolute(m, a)[1] / PROTECTION, 1.0)
    low, high = divide(m, a, b)
    return m.where(near, -most, low), m.where(near, most, high)


def minimum(m: Any, a: Interval, b: Interval) -> Interval:
    return m.minimum(a[0], b[0]), m.minimum(a[1], b[1])


def maximum(m: Any, a: Interval, b: Interval) -> Interval:
    return m.maximum(a[0], b[0]), m.maximum(a[1], b[1])


def greater(m: Any, a: Interval, b: Interval) -> Interval:
    bounds = m.where(a[0] > b[1], 1.0, 0.0), m.where(a[1] > b[0], 1.0, 0.0)
    return _unless(m, (a[0] != a[0]) | (b[0] != b[0]), bounds)


def absolute(m: Any, a: Interval) -> Interval:
    return m.maximum(m.maximum(a[0], -a[1]), 0.0), m.maximum(-a[0], a[1])


def square(m: Any, a: Interval) -> Interval:
    low, high = absolute(m, a)
    return low * low, high * high


def log(m: Any, a: Interval) -> Interval:
    return _unless(m, a[0] <= 0, monotonic("log")(m, a))


def tan(m: Any, a: Interval) -> Interval:
    return _unless(m, _holds(m, a, math.pi / 2, math.pi), monotonic("tan")(m, a))


def power(m: Any, a: Interval, b: Interval) -> Interval:
    whole = (b[0] == b[1]) & (m.floor(b[0]) == b[0])
    nearest_zero = m.minimum(m.maximum(a[0], 0.0), a[1])
    bounds = _hull(m, *(m.pow(x, y) for x in a for y in b), m.pow(nearest_zero, b[1]))
    unknown = (a[0] != a[0]) | (b[0] != b[0])
    return _unless(m, unknown | ((a[0] < 0) & ~whole) | (_holds_zero(a) & (b[0] < 0)), bounds)
