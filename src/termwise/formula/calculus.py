"""Symbolic derivatives, from the slopes in the operator table."""

from functools import cache

from termwise.formula.operators import OPERATORS, Operator
from termwise.formula.parser import parse
from termwise.formula.tree import Constant, Leaf, Tree, Variable, fold, join, substitute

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
        return (node,), _ONE if node == Variable(variable) else _ZERO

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
