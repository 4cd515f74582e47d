"""Independent searches, each without some of the rows, and the size that they bear out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.losses import HUBER, Loss
from termwise.problem import Problem
from termwise.search.annealing.front import Front
from termwise.selection.description_length import node_price

FEWEST_ROWS = 30
_FOLDS = 8
_EXTREME = 4.5
"""Deviations from the mean, which a few hundred normal values all but never reach."""
_CORE_SIZE = 5
"""A distilled formula may have twice the members' usual size, less this."""


class Member(NamedTuple):
    front: Front
    unseen: np.ndarray
    """True for the rows that its search did not see."""


def folds(groups: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """For each member, the rows that it must not see. No group is divided."""
    count = min(_FOLDS, groups.max() + 1)
    places = (random.permutation(groups.max() + 1) % count)[groups]
    return [places == fold for fold in range(count)]


def robust_if_outliers(problem: Problem) -> Problem:
    """If a few targets are extreme, a robust loss keeps them from buying terms of their own."""
    is_extreme = np.abs(problem.y - problem.y.mean()).max() > _EXTREME * problem.y.std()
    if problem.loss.is_quadratic and is_extreme:
        return replace(problem, loss=Loss("huber", width=HUBER))
    return problem


def size_limit(members: Sequence[Member], rows: int) -> int:
    """Beyond this, a distilled formula copies the members' accidents."""
    usual = int(np.median([front.best(node_price(rows)) for front, _ in members]))
    return max(usual, 2 * usual - _CORE_SIZE)


def chosen_formulas(problem: Problem, members: Sequence[Member]) -> list[Formula]:
    """Larger than each would choose for itself, since their mean overfits less."""
    price = node_price(2 * len(problem.y))
    return [problem.formula(front.program(front.best(price))) for front, _ in members]


def out_of_fold(problem: Problem, members: Sequence[Member]) -> np.ndarray:
    """Each row's value by the member that did not see it."""
    values = np.zeros(len(problem.y))
    for formula, (_, unseen) in zip(chosen_formulas(problem, members), members, strict=True):
        values[unseen] = problem.rows(unseen).values(formula)
    return values


def one_standard_error_size(problem: Problem, groups: np.ndarray, members: Sequence[Member]) -> int:
    """The least size whose error on unseen groups is within a standard error of the best."""
    sizes = sorted({size for front, _ in members for size in front.improving()})
    errors = np.zeros((len(sizes), groups.max() + 1))
    loss = problem.loss.rescaled_to(problem.y, 0.0)
    worst = loss.step(problem.y, loss.link(problem.y).min())[0].max()
    for front, unseen in members:
        test, before = problem.rows(unseen), np.zeros(errors.shape[1])
        for size in front.improving():
            with np.errstate(all="ignore"):
                deviances = loss.step(test.y, test.values(test.formula(front.program(size))))[0]
            squares = test.weights * np.fmin(deviances, worst)
            by_group = np.bincount(groups[unseen], squares, errors.shape[1])
            # Each formula stands for every size up to the next one's.
            errors[sizes.index(size) :] += by_group - before
            before = by_group
    excess = errors - errors[errors.sum(axis=1).argmin()]
    margin = excess.std(axis=1) * np.sqrt(errors.shape[1])
    return sizes[int(np.argmax(excess.sum(axis=1) <= margin))]
