"""What makes a finished formula plain. docs/tables.md has the definition."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from termwise.formula import Formula
from termwise.formula.outer import split_outer
from termwise.formula.tree import Constant, Tree, bounds, leaves, starts, terms
from termwise.selection.description_length import TRANSCENDENTAL

MOST_COLUMNS, MOST_NODES = 3, 15
FEWEST_ROWS = 5
"""On each side of a threshold."""
FAR_ORIGIN = 20
"""A column that lies this many deviations from zero is counted from near its median."""
_FEWEST_PERIODS = 1.5


def centring_nodes(columns: np.ndarray) -> int:
    """The room that it takes to count these columns from near their medians, where that is due."""
    centres, deviations = np.abs(np.median(columns, axis=1)), columns.std(axis=1)
    return 2 * int(np.sum((centres > FAR_ORIGIN * deviations) & (deviations > 0)))


def opened_terms(tree: Tree) -> list[Tree]:
    """The sum's terms, with each constant factor multiplied into its bracket."""
    found = []
    for term in terms(tree):
        inner, sign = (term[:-1], ("neg",)) if term[-1] == "neg" else (term, ())
        factor: Tree = (Constant(-1.0),) if sign else ()
        if inner[-1] == "mul" and isinstance(inner[0], Constant) and starts(inner)[-2] == 1:
            factor, inner = (inner[0], *sign), inner[1:-1]
        if factor and inner[-1] in ("add", "sub"):
            found += [(*factor, *part, "mul") for part in opened_terms(inner)]
        else:
            found.append(term)
    return found


def _is_plain_term(term: Tree) -> bool:
    nodes = len(term) + term.count("square")
    if nodes > MOST_NODES or len({leaf.name for leaf in leaves(term)}) > MOST_COLUMNS:
        return False
    insides = (
        term[start:at] for at, start in enumerate(starts(term)) if term[at] in TRANSCENDENTAL
    )
    return all(TRANSCENDENTAL.isdisjoint(inside) for inside in insides)


def is_plain(formula: Formula) -> bool:
    """By its form. The rules that concern the data are kept by the search."""
    return all(map(_is_plain_term, opened_terms(formula.tree[slice(*split_outer(formula.tree))])))


def waves_repeat(formula: Formula, ranges: Mapping[Any, tuple[float, float]]) -> bool:
    """Whether each sine is of one column, and goes round more than once within its range."""
    tree = formula.tree
    for at, start in enumerate(starts(tree)):
        if tree[at] in ("sin", "cos", "tan"):
            with np.errstate(all="ignore"):
                low, high = bounds(tree[start:at], ranges)
            if len(leaves(tree[start:at])) > 1 or not high - low > 2 * math.pi * _FEWEST_PERIODS:
                return False
    return True
