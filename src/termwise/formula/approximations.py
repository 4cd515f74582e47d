"""Branch-free float32 forms of the elementary functions, for the search's vector registers.

Each reduces its argument and sums a Taylor series, and is good to a few units in the last
place. `m` supplies the primitives, as in `operators`.
"""

import math
from collections.abc import Sequence
from typing import Any

# Constants split so that a whole number times the first part is exact in float32.
_LN2 = (0.693359375, math.log(2) - 0.693359375)
_PI = (3.140625, 0.00096893310546875, math.pi - 3.140625 - 0.00096893310546875)


def _polynomial(x: Any, coefficients: Sequence[float]) -> Any:
    total: Any = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def _clip(m: Any, x: Any, low: float, high: float) -> Any:
    x = m.where(x < low, low, x)
    return m.where(x > high, high, x)


def _exp_parts(m: Any, x: Any) -> tuple[Any, Any]:
    """`(s, p)` with `exp(x) = s*(1 + p)`; `s` is a power of two, zero or infinity."""
    n = m.rint(x * (1 / math.log(2)))
    r = x - n * _LN2[0] - n * _LN2[1]
    return m.power_of_two(n), r * _polynomial(r, [1 / math.factorial(k) for k in range(1, 7)])


def exp(m: Any, x: Any) -> Any:
    scale, part = _exp_parts(m, _clip(m, x, -88.0, 89.0))
    return scale * (1 + part)


def tanh(m: Any, x: Any) -> Any:
    scale, part = _exp_parts(m, _clip(m, x + x, -20.0, 20.0))
    expm1 = scale * part + (scale - 1)
    return expm1 / (expm1 + 2)


def log(m: Any, x: Any) -> Any:
    mantissa, exponent = m.split_exponent(x)
    s = (mantissa - 1) / (mantissa + 1)
    value = exponent * math.log(2) + s * _polynomial(s * s, [2 / k for k in (1, 3, 5, 7, 9)])
    value = m.where(x < math.inf, value, x)
    return m.where(x <= 0, m.where(x < 0, math.nan, -math.inf), value)


def _sine_from(m: Any, x: Any, turns: Any, parity: Any) -> Any:
    """`sin(x - turns*pi)`, negated where `parity` is odd."""
    r = x - turns * _PI[0] - turns * _PI[1] - turns * _PI[2]
    r = m.negate_if_odd(_clip(m, r, -1.6, 1.6), parity)
    return r * _polynomial(r * r, [(-1) ** k / math.factorial(2 * k + 1) for k in range(6)])


def sin(m: Any, x: Any) -> Any:
    n = m.rint(x * (1 / math.pi))
    return _sine_from(m, x, n, n)


def cos(m: Any, x: Any) -> Any:
    n = m.rint(x * (1 / math.pi) + 0.5)
    return _sine_from(m, x, n - 0.5, n)


def tan(m: Any, x: Any) -> Any:
    return sin(m, x) / cos(m, x)


def atan(m: Any, x: Any) -> Any:
    a = m.abs(x)
    far, middle = a > math.sqrt(2) + 1, a > math.sqrt(2) - 1
    t = m.where(far, -1, m.where(middle, a - 1, a)) / m.where(far, a, m.where(middle, a + 1, 1))
    base = m.where(far, math.pi / 2, m.where(middle, math.pi / 4, 0))
    series = _polynomial(t * t, [(-1) ** k / (2 * k + 1) for k in range(8)])
    return m.copysign(base + t * series, x)


def asin(m: Any, x: Any) -> Any:
    return atan(m, x / m.sqrt((1 - x) * (1 + x)))


def acos(m: Any, x: Any) -> Any:
    return 2 * atan(m, m.sqrt((1 - x) / (1 + x)))


def power(m: Any, a: Any, b: Any) -> Any:
    size = m.abs(a)
    trivial = ((b == 0) & (a == a)) | ((size == 1) & (b == b))
    value = m.where(trivial, 1, exp(m, b * log(m, size)))
    whole = m.rint(b) == b
    odd = whole & (m.rint(b * 0.5) * 2 != b)
    undefined = (a < 0) & (a > -math.inf) & ~whole
    return m.where(undefined, math.nan, m.where(odd, m.copysign(value, a), value))
