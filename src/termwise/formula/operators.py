"""The one table of operators, which serves the parser, printer, evaluators and compiled search.

Rules take a namespace `m` of array functions: NumPy itself, or the engine's `Emitter`, which
turns the same calls into vector instructions. Arithmetic follows IEEE 754, with one rule on
top: every operator gives NaN when an operand is NaN.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from termwise.formula import approximations, intervals
from termwise.formula.intervals import PROTECTION


class Binding(IntEnum):
    """How tightly a piece of text holds together, loosest first."""

    COMPARISON = 1
    SUM = 2
    PRODUCT = 3
    SIGN = 4
    POWER = 5
    ATOM = 6


@dataclass(frozen=True)
class Operator:
    name: str
    value: Callable[..., Any]
    """The exact value, from `m` and the operands."""
    derivatives: tuple[str, ...]
    """The derivative by each operand, as formulas in the operands `a`, `b` and the value `f`."""
    interval: intervals.Rule
    fast: Callable[..., Any] | None = None
    """A float32 form for the search, where `value` needs a maths library."""
    symbol: str = ""
    """Its spelling between or before its operands. Without one it is written as a call."""
    binding: Binding = Binding.ATOM
    tries: tuple[int, int, int] = (0, 0, 0)
    """How often it is tried for a free formula, a law, and a plain formula."""
    nats: float = 3.0
    """Its length in a description: the less often people write it, the more. At least 1.

    That of a step includes the place of its threshold, which no derivative measures."""
    body: tuple = ()
    """For a user's operator, its tree in `a` and `b`."""

    @property
    def spelling(self) -> str:
        return self.name.partition("(")[0]

    @property
    def arity(self) -> int:
        return len(self.derivatives)


def _elementary(
    name: str, derivative: str, interval: intervals.Rule | None = None, **more: Any
) -> Operator:
    return Operator(
        name,
        lambda m, a: getattr(m, name)(a),
        (derivative,),
        interval or intervals.monotonic(name),
        getattr(approximations, name, None),
        **more,
    )


# fmt: off
_TABLE = (
    Operator("add", lambda m, a, b: a + b, ("1", "1"), intervals.add,
             symbol="+", binding=Binding.SUM, tries=(4, 6, 2), nats=1),
    Operator("sub", lambda m, a, b: a - b, ("1", "-1"), intervals.subtract,
             symbol="-", binding=Binding.SUM, tries=(0, 6, 0), nats=1),
    Operator("mul", lambda m, a, b: a * b, ("b", "a"), intervals.multiply,
             symbol="*", binding=Binding.PRODUCT, tries=(6, 12, 10), nats=1),
    Operator("div", lambda m, a, b: a / b, ("1/b", "-f/b"), intervals.divide,
             symbol="/", binding=Binding.PRODUCT, tries=(3, 10, 3), nats=1.5),
    Operator("pdiv", lambda m, a, b: m.where((m.abs(b) <= PROTECTION) & (a == a), 1.0, a / b),
             (f"(abs(b) > {PROTECTION})*pdiv(1, b)", f"-(abs(b) > {PROTECTION})*pdiv(f, b)"),
             intervals.protected_divide),
    Operator("min", lambda m, a, b: m.minimum(a, b), ("1 - (a > b)", "a > b"), intervals.minimum,
             tries=(2, 0, 4), nats=2),
    Operator("max", lambda m, a, b: m.maximum(a, b), ("1 - (b > a)", "b > a"), intervals.maximum,
             tries=(2, 0, 4), nats=2),
    Operator("pow", lambda m, a, b: m.where((a == a) & (b == b), m.pow(a, b), math.nan),
             ("b*a**(b - 1)", "f*log(a)"), intervals.power, approximations.power,
             symbol="**", binding=Binding.POWER, tries=(1, 1, 1), nats=2),
    Operator("greater", lambda m, a, b: m.where(a > b, 1.0, m.where(a <= b, 0.0, math.nan)),
             ("0", "0"), intervals.greater, symbol=">", binding=Binding.COMPARISON,
             tries=(1, 0, 3), nats=6),
    Operator("neg", lambda m, a: -a, ("-1",), lambda m, a: (-a[1], -a[0]),
             symbol="-", binding=Binding.SIGN, nats=1),
    Operator("square", lambda m, a: a * a, ("2*a",), intervals.square, tries=(2, 4, 2), nats=2),
    _elementary("abs", "(a > 0) - (0 > a)", intervals.absolute, tries=(1, 0, 1)),
    _elementary("sqrt", "0.5/f", tries=(1, 4, 1), nats=2.5),
    _elementary("exp", "f", tries=(2, 4, 2), nats=2.5),
    _elementary("log", "1/a", intervals.log, tries=(1, 3, 2), nats=2.5),
    _elementary("sin", "cos(a)", intervals.wave("sin", peak=math.pi / 2),
                tries=(1, 4, 0), nats=3.5),
    _elementary("cos", "-sin(a)", intervals.wave("cos", peak=0.0), tries=(1, 4, 0), nats=3.5),
    _elementary("tan", "1 + square(f)", intervals.tan, nats=4),
    _elementary("tanh", "1 - square(f)", tries=(2, 1, 1), nats=4),
    _elementary("asin", "1/sqrt(1 - square(a))", nats=4),
    _elementary("acos", "-1/sqrt(1 - square(a))", nats=4),
    _elementary("atan", "1/(1 + square(a))", nats=4),
)
# fmt: on


class _Operators(dict[str, Operator]):
    def __missing__(self, name: str) -> Operator:
        """The name of a user's operator carries it; see `definitions`."""
        if not hasattr(name, "operator"):
            raise KeyError(name)
        return name.operator


OPERATORS = _Operators({operator.name: operator for operator in _TABLE})
NAMED_CONSTANTS = {"pi": math.pi}
