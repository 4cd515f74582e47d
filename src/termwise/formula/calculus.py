"""Symbolic derivatives, from those in the operator table."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from termwise.formula.expressions import parse_expression
from termwise.formula.intervals import Interval, add, multiply
from termwise.formula.operators import OPERATORS, Operator
from termwise.formula.tree import (
    Constant,
    Leaf,
    Tree,
    Variable,
    bounds,
    compute,
    fold,
    fold_built_in,
    join,
    starts,
    substitute,
)

_ZERO: Tree = (Constant(0.0),)
_ONE: Tree = (Constant(1.0),)


@lru_cache(maxsize=512)
def derivatives(name: str) -> tuple[Tree, ...]:
    """An operator's derivative by each operand, in the variables `a`, `b` and `f`."""
    return tuple(map(parse_expression, OPERATORS[name].derivatives))


def _times(a: Tree, b: Tree) -> Tree:
    return b if a == _ONE else a if b == _ONE else (*a, *b, "mul")


def differentiate(tree: Tree, variable: str) -> Tree:
    def leaf(node: Leaf) -> tuple[Tree, Tree]:
        if not isinstance(node, Variable) or node.name != variable or node.is_test:
            return (node,), _ZERO
        return (node,), (*_ONE, Variable(variable, "missing"), "sub") if node.reading else _ONE

    def chain(operator: Operator, *operands: tuple[Tree, Tree]) -> tuple[Tree, Tree]:
        values = [value for value, _ in operands]
        value = join(operator, *values)
        names = {"f": value, **dict(zip("ab", values, strict=False))}
        parts = [
            _times(substitute(slope, names), inner)
            for slope, (_, inner) in zip(derivatives(operator.name), operands, strict=True)
            if _ZERO not in (inner, slope)
        ]
        return value, join(OPERATORS["add"], *parts) if len(parts) == 2 else [*parts, _ZERO][0]

    return fold(tree, leaf, chain)[1]


def chained_bounds(
    m: Any, name: str, operands: Sequence[Interval], inner: Sequence[Interval]
) -> Any:
    """Bounds on an operator's value and on its derivative, from those of its operands."""
    value = OPERATORS[name].interval(m, *operands)
    named = {"f": value, **dict(zip("ab", operands, strict=False))}

    def leaf(node: Leaf) -> Any:
        return named[node.name] if isinstance(node, Variable) else (m.float64(node.value),) * 2

    total = m.float64(0.0), m.float64(0.0)
    for slope, d in zip(derivatives(name), inner, strict=True):
        low, high = multiply(m, fold(slope, leaf, lambda op, *xs: op.interval(m, *xs)), d)
        is_flat = (d[0] == 0) & (d[1] == 0)
        total = add(m, total, (m.where(is_flat, 0.0, low), m.where(is_flat, 0.0, high)))
    return value, total


def slope_bounds(tree: Tree, ranges: Mapping[Any, Any], key: Any) -> tuple[float, float]:
    """Bounds on the derivative by the variable with this key; NaN if it may be undefined."""

    def leaf(node: Leaf) -> Any:
        slope = np.float64(isinstance(node, Variable) and node.key == key)
        return bounds((node,), ranges), (slope, slope)

    def apply(operator: Operator, *operands: Any) -> Any:
        return chained_bounds(np, operator.name, *zip(*operands, strict=True))

    with np.errstate(all="ignore"):
        low, high = fold_built_in(tree, leaf, apply)[1]
    return float(np.min(low)), float(np.max(high))


def gradients(tree: Tree, variables: Mapping[Any, np.ndarray]) -> tuple[Any, dict[int, Any]]:
    """The tree's value, and its derivative by the constant at each position, in reverse mode."""
    begins = starts(tree)
    values: list[Any] = []

    def operands(at: int, name: str) -> tuple[int, ...]:
        return (begins[at - 1] - 1, at - 1)[-OPERATORS[name].arity :]

    for at, node in enumerate(tree):
        if isinstance(node, str):
            values.append(OPERATORS[node].value(np, *(values[k] for k in operands(at, node))))
        else:
            values.append(compute((node,), np, variables))
    adjoints: dict[int, Any] = {len(tree) - 1: 1.0}
    for at in reversed(range(len(tree))):
        if isinstance(name := tree[at], str):
            adjoint, places = adjoints.pop(at), operands(at, name)
            named = {"f": values[at], "a": values[places[0]], "b": values[places[-1]]}
            for place, slope in zip(places, derivatives(name), strict=True):
                if not isinstance(tree[place], Variable):
                    adjoints[place] = (
                        adjoint if slope == _ONE else adjoint * compute(slope, np, named)
                    )
    return values[-1], adjoints
