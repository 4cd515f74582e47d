"""What stands between a model's formulas and its prediction: for arrays, and for exports."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from termwise.formula.tree import Constant, Tree

_ONE, _LARGEST_ODDS = (Constant(1.0),), (Constant(700.0),)


def linked(link: str, values: Sequence[np.ndarray]) -> np.ndarray:
    """The prediction or, for classes, a column of probabilities for each."""
    if link in ("identity", "clip"):
        return values[0]
    with np.errstate(all="ignore"):
        if link == "exp":
            means = np.exp(values[0])
            return np.where(np.isinf(means), np.nan, means)
        logits = np.array([np.zeros_like(values[0])] * (link == "logistic") + list(values))
        odds = np.exp(logits - logits.max(axis=0))
        return (odds / odds.sum(axis=0)).T


def probability_tree(trees: Sequence[Tree], chosen: int) -> Tree:
    """That class's probability, from each class's log-odds."""
    below: Tree = _ONE
    for tree in (*trees[:chosen], *trees[chosen + 1 :]):
        gap = (
            (*trees[chosen], "neg") if tree == (Constant(0.0),) else (*tree, *trees[chosen], "sub")
        )
        below += (*gap, *_LARGEST_ODDS, "min", "exp", "add")  # A spreadsheet has no infinity.
    return (*_ONE, *below, "div")


def likeliest_tree(trees: Sequence[Tree]) -> Tree:
    """The number of the first class with the greatest log-odds."""
    number: Tree = (Constant(0.0),)
    for k in range(1, len(trees)):
        best = reduce(lambda a, b: (*a, *b, "max"), trees[:k])
        number += (Constant(float(k)), *trees[k], *best, "greater", "mul", "max")
    return number
