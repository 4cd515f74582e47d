"""Checks a formula against the definition in docs/tables.md, with none of the search's own code."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from termwise import Formula
from termwise.formula.tree import Constant, Variable, fold

FUNCTIONS = {"exp", "log", "sqrt", "tanh", "sin", "cos", "tan"}
SUMS, ARITHMETIC = {"add", "sub", "neg"}, {"add", "sub", "neg", "mul", "div"}


class Node(NamedTuple):
    name: str
    operands: tuple
    tree: tuple

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    @property
    def columns(self) -> set[str]:
        return {leaf.name for leaf in self.tree if isinstance(leaf, Variable)}

    @property
    def varying(self) -> list["Node"]:
        return [operand for operand in self.operands if operand.columns]


def _terms(node: Node) -> list[Node]:
    """A constant factor opens its bracket."""
    is_scaled = node.name == "mul" and len(node.varying) == 1 and node.varying[0].name in SUMS
    if node.name in SUMS or (is_scaled and len(node.varying[0].varying) > 1):
        return [term for operand in node.varying for term in _terms(operand)]
    return [node]


def terms(formula: Formula) -> list[Node]:
    """With at most one function round the whole set aside."""
    root = inner = fold(
        formula.tree,
        lambda leaf: Node("", (), (leaf,)),
        lambda op, *xs: Node(op.name, xs, (*(n for x in xs for n in x.tree), op.name)),
    )
    functions = 0
    while len(inner.varying) == 1:
        functions, inner = functions + (inner.name not in ARITHMETIC), inner.varying[0]
    return _terms(inner if functions == 1 and inner.name in SUMS else root)


def faults(formula: Formula, rows: dict[str, np.ndarray]) -> list[str]:
    """`rows` are the training rows, as the model reads them."""

    def values(node: Node) -> np.ndarray:
        return Formula(node.tree).evaluate(rows)

    parts, found = [term for term in terms(formula) if term.columns], []
    scale = np.std(sum(map(values, parts))) if parts else 0
    for term in parts:
        if len(term.columns) > 3 or len(term.tree) + term.tree.count("square") > 15:
            found.append("a long term")
        if len(parts) > 1 and abs(values(term).mean()) > 100 * scale:
            found.append("large constants that cancel")
        for node in (n for n in term.walk() if n.name and n.name not in ARITHMETIC and n.columns):
            inside = values(operand := node.varying[0])
            if node.name in FUNCTIONS and any(n.name in FUNCTIONS for n in operand.walk()):
                found.append("a function within a function")
            if node.name in ("sin", "cos", "tan") and np.ptp(inside) < 3 * np.pi:
                found.append("a sine of what does not repeat")
            if len(np.unique(inside)) <= 2:
                found.append("a function of a yes or no")
            if node.name in ("exp", "tanh"):
                shares = (values(node) - values(node).min()) / np.ptp(values(node))
                if np.mean((shares > 0.01) & (shares < 0.99)) < 0.02:
                    found.append("a steep curve")
            if node.name in ("min", "max", "greater") and isinstance(node.tree[-2], Constant):
                limit = node.tree[-2].value
                if min(np.sum(inside > limit), np.sum(inside <= limit)) <= 2:
                    found.append("a threshold that a row or two decide")
    return found
