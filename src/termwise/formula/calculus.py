"""Symbolic derivatives, from the slopes in the operator table."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from termwise.formula.operators import OPERATORS, Operator
from termwise.formula.parser import parse
from termwise.formula.tree import (
    Constant,
    Leaf,
    Tree,
    Variable,
    compute,
    fold,
    join,
    starts,
    substitute,
)

_ZERO: Tree = (Constant(0.0),)
_ONE: Tree = (Constant(1.0),)


@cache
def slopes(name: str) -> tuple[Tree, ...]:
    """An operator's derivative by each operand, in the variables `a`, `b` and `f`."""
    return tuple(parse(text) for text in OPERATORS[name].slopes)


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
            for slope, (_, inner) in zip(slopes(operator.name), operands, strict=True)
            if _ZERO not in (inner, slope)
        ]
        return value, join(OPERATORS["add"], *parts) if len(parts) == 2 else [*parts, _ZERO][0]

    return fold(tree, leaf, chain)[1]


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
            for place, slope in zip(places, slopes(name), strict=True):
                if not isinstance(tree[place], Variable):
                    adjoints[place] = (
                        adjoint if slope == _ONE else adjoint * compute(slope, np, named)
                    )
    return values[-1], adjoints
