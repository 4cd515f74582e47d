"""What neighbouring rows say of whether a table holds a law, and whether a formula is that law."""

import math

import numpy as np

from termwise.formula import Formula
from termwise.losses import root_mean_square
from termwise.problem import Problem, nearest_rows

TESTABLE_ROWS = 20
"""On fewer, even the residuals of a line through a parabola may pass for noise."""
_TESTED_ROWS, _NEIGHBOURS, _DEVIATIONS = 1024, 3, 3
_NEAREST_SHARE, _MOST_TIES = 0.05, 0.1


def error_share(formula: Formula, problem: Problem) -> float:
    """Its RMSE over the target's deviation."""
    y, weights = problem.y, problem.weights
    deviation = root_mean_square(y - np.average(y, weights=weights), weights)
    return root_mean_square(problem.values(formula) - y, weights) / deviation


def has_few_ties(problem: Problem) -> bool:
    """A target of few values is no smooth function of its columns."""
    return len(np.unique(problem.y)) >= (1 - _MOST_TIES) * len(problem.y)


def noise_bound(problem: Problem) -> float:
    """The most noise that the closest pairs of rows allow, over the target's deviation."""
    rows = problem.rows(slice(_TESTED_ROWS))
    count, y = round(_NEAREST_SHARE * len(rows.y)), rows.y / np.abs(rows.y).max()
    if count < TESTABLE_ROWS or not has_few_ties(rows):
        return math.inf
    partners = nearest_rows(rows.columns, 1)[:, 0]
    steps = (rows.columns - rows.columns[:, partners]) / (
        rows.columns.std(axis=1)[:, None] + 1e-300
    )
    closest = np.argsort(np.sum(steps * steps, axis=0), kind="stable")[:count]
    return root_mean_square((y - y[partners])[closest]) / math.sqrt(2) / float(y.std())


def residuals_are_independent(formula: Formula, problem: Problem) -> bool:
    """Whether the residuals of neighbouring rows are unrelated, on enough rows to tell."""
    rows = problem.rows(slice(_TESTED_ROWS))
    if len(rows.y) < TESTABLE_ROWS or not formula.leaves:
        return False
    residuals = (rows.y - rows.values(formula)) * np.sqrt(rows.weights)
    ranks = np.argsort(np.argsort(residuals, kind="stable"), kind="stable")
    ranks = (ranks - ranks.mean()) / ranks.std()
    columns = np.array([rows.by_name[leaf.key] for leaf in formula.leaves])
    neighbours = ranks[nearest_rows(columns, _NEIGHBOURS)].mean(axis=1)
    chance = math.sqrt(2 / _NEIGHBOURS / len(ranks))
    return bool(np.mean(ranks * neighbours) < _DEVIATIONS * chance)
