"""A term as a coefficient times a fact or an amount, and those in words."""

from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.operators import Operator
from termwise.formula.printer import write_name, write_number
from termwise.formula.tree import Constant, Leaf, Tree, Variable, fold, join
from termwise.model.figures import figure


class Scaled(NamedTuple):
    coefficient: float
    core: Tree
    """What the coefficient multiplies. It is empty for a constant."""
    tree: Tree


def scaled(term: Tree) -> Scaled:
    """The term with its constant factors gathered into one."""

    def leaf(node: Leaf) -> Scaled:
        if isinstance(node, Constant):
            return Scaled(np.float64(node.value), (), (node,))
        return Scaled(np.float64(1), (node,), (node,))

    def apply(operator: Operator, *operands: Scaled) -> Scaled:
        coefficients, cores, trees = zip(*operands, strict=True)
        tree = join(operator, *trees)
        if any(cores) and operator.name not in ("mul", "div", "neg"):
            return Scaled(np.float64(1), tree, tree)
        if operator.name == "div" and cores[1]:
            core = join(operator, cores[0] or (Constant(1.0),), cores[1])
        elif operator.name == "mul" and all(cores):
            core = join(operator, *cores)
        else:
            core = cores[0] or cores[-1]
        return Scaled(operator.value(np, *coefficients), core, tree)

    with np.errstate(all="ignore"):
        return fold(term, leaf, apply)


def printable(text: str) -> str:
    """So that a name or a category cannot start a line of its own."""
    return "".join(c if c.isprintable() else f"<U+{ord(c):04X}>" for c in text)


def _column(leaf: Variable) -> str:
    if leaf.reading == "fill":
        return f"{write_name(leaf.name)} ({write_number(leaf.argument)} if missing)"
    return str(Formula((leaf,)))


def fact(core: Tree) -> str | None:
    """In words, if it is a matter of yes or no."""
    match core:
        case [Variable(name, "equals", level)]:
            return f"{write_name(name)} is {level or 'missing'}"
        case [Variable(name, "missing")]:
            return f"{write_name(name)} is missing"
        case [Variable() as x, Constant(k), "greater"]:
            return f"{_column(x)} is above {write_number(k)}"
        case [Constant(k), Variable() as x, "greater"]:
            return f"{_column(x)} is below {write_number(k)}"
    return None


def amount(core: Tree) -> str | None:
    """In words, if it is a column, or its part on one side of a threshold."""
    match core:
        case [Variable() as x]:
            return _column(x)
        case [Variable() as x, Constant(k), "sub", Constant(0), "max"]:
            return f"{_column(x)} above {write_number(k)}"
        case [Variable() as x, Constant(k), "add", Constant(0), "max"]:
            return f"{_column(x)} above {write_number(-k)}"
        case [Constant(k), Variable() as x, "sub", Constant(0), "max"]:
            return f"{_column(x)} below {write_number(k)}"
        case [Variable() as x, Constant(k), "min"]:
            return f"{_column(x)} up to {write_number(k)}"
    return None


def per(unit: float, words: str) -> str:
    return f"per {'unit' if unit == 1 else figure(unit)} of {words}"
