"""Rows that are like the real ones, and their use in distilling a teacher into a formula."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from termwise.problem import Problem, nearest_rows

_NEIGHBOURS, _MOST_ROWS = 10, 2048
"""A row is mixed with one of this many neighbours, among at most that many rows."""


def synthetic_rows(
    problem: Problem, count: int, random: np.random.Generator, is_near: bool = True
) -> Problem:
    """Rows with about half of their values from a neighbour, as in MUNGE, or from any row."""
    pool = problem.rows(random.permutation(len(problem.y))[: _MOST_ROWS if is_near else count])
    own = np.arange(count) % len(pool.y)
    partners = random.integers(len(pool.y), size=count)
    if is_near and len(pool.y) > _NEIGHBOURS:
        partners = nearest_rows(pool.columns, _NEIGHBOURS)[own, partners % _NEIGHBOURS]
    rows = pool.rows(own)
    is_own = random.random(rows.columns.shape) < 0.5
    return replace(rows, columns=np.where(is_own, rows.columns, pool.columns[:, partners]))


def distil(
    problem: Problem,
    teacher: Callable[[Problem], np.ndarray],
    count: int,
    weight: float,
    random: np.random.Generator,
) -> Problem:
    """The rows and `count` synthetic ones with the teacher's targets, in random order.

    The synthetic rows together have `weight` times the real ones' weight.
    """
    made = synthetic_rows(problem, count, random)
    weights = made.weights * (weight * problem.weights.sum() / made.weights.sum())
    both = problem.followed_by(replace(made, y=teacher(made), weights=weights))
    return both.rows(random.permutation(len(both.y)))
