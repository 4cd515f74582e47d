"""What several independent searches of a small or grouped table can tell the final one.

Each of them overfits in its own way. Their consensus on made-up rows near the real ones is
steadier than any one formula, and a search that must also match it overfits much less.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from termwise.losses import FAMILIES, HUBER, Loss
from termwise.model.domain import widened
from termwise.problem import Problem, nearest_rows
from termwise.search.annealing.front import Front

FEWEST_ROWS, _NEIGHBOURS = 30, 10
_COPIES = 2
"""Made-up rows for each real one. Together they weigh as much as the real ones."""
SIZE, _FOLDS = 8, 4
_EXTREME = 4.5
"""Deviations from the mean, which a few hundred normal values all but never reach."""


def augment(problem: Problem, copies: int, random: np.random.Generator) -> Problem:
    """The rows, then copies of each with about half of the values from one of its neighbours."""
    columns, rows = problem.columns, np.arange(len(problem.y))
    own = np.tile(rows, copies)
    other = nearest_rows(columns, _NEIGHBOURS)[own, random.integers(_NEIGHBOURS, size=len(own))]
    is_own = random.random((len(columns), len(own))) < 0.5
    made_up = np.where(is_own, columns[:, own], columns[:, other])
    return replace(problem.rows(np.r_[rows, own]), columns=np.hstack([columns, made_up]))


def _values(problem: Problem, program: np.ndarray) -> np.ndarray:
    return problem.values(problem.formula(program))


def robust_if_outliers(problem: Problem) -> Problem:
    """If a few targets are extreme, a robust loss keeps them from buying terms of their own."""
    is_extreme = np.abs(problem.y - problem.y.mean()).max() > _EXTREME * problem.y.std()
    if problem.loss.family == "squared" and is_extreme:
        return replace(problem, loss=Loss("huber", width=HUBER))
    return problem


def with_consensus(
    problem: Problem, fronts: Sequence[Front], random: np.random.Generator
) -> Problem | None:
    """The problem plus made-up rows that carry the panel's verdict, in random order.

    None if the members' errors differ widely: then the search, not the noise, is the limit.
    """
    rows = len(problem.y)
    members = [front.members[front.best(1 / rows)] for front in fronts]
    least = min(loss for loss, _ in members)
    panel = [program for loss, program in members if loss <= 2 * least]
    if len(panel) < len(fronts) / 2:
        return None
    both = augment(problem, _COPIES, random)
    made_up = both.rows(slice(rows, None))
    with np.errstate(over="ignore"):
        mean = FAMILIES[problem.loss.family].mean
        opinions = np.sort([mean(_values(made_up, program)) for program in panel], axis=0)
    trim = len(panel) // 4
    low, high = widened(problem.y[None], 0.25)[0]
    verdict = np.clip(opinions[trim : len(panel) - trim].mean(axis=0), low, high)
    weights = np.concatenate([problem.weights, made_up.weights / _COPIES])
    both = replace(both, y=np.concatenate([problem.y, verdict]), weights=weights / weights.mean())
    return both.rows(random.permutation(len(weights)))


def size_limit(fronts: Sequence[Front], rows: int) -> int:
    """About twice the members' usual size: beyond that, a formula copies the panel's quirks."""
    usual = int(np.median([front.best(2 / rows) for front in fronts]))
    return max(usual, 2 * usual - 5)


def hold_out_groups(groups: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """For each member of the panel, the rows that it must not see. No group is divided."""
    folds = min(_FOLDS, groups.max() + 1)
    draws = [(random.permutation(groups.max() + 1) % folds)[groups] for _ in range(SIZE // _FOLDS)]
    return [draw == fold for draw in draws for fold in range(folds)]


def one_standard_error_size(
    problem: Problem, groups: np.ndarray, trials: Sequence[tuple[Front, np.ndarray]]
) -> int:
    """The least size whose error on unseen groups is within a standard error of the best.

    Each trial is a front, and the rows that its search did not see.
    """
    sizes = sorted({size for front, _ in trials for size in front.improving()})
    errors = np.zeros((len(sizes), groups.max() + 1))
    loss = problem.loss.rescaled_to(problem.y, 0.0)
    worst = loss.step(problem.y, FAMILIES[loss.family].link(problem.y).min())[0].max()
    for front, unseen in trials:
        test, before = problem.rows(unseen), np.zeros(errors.shape[1])
        for size in front.improving():
            with np.errstate(all="ignore"):
                deviances = loss.step(test.y, _values(test, front.program(size)))[0]
            squares = test.weights * np.fmin(deviances, worst)
            by_group = np.bincount(groups[unseen], squares, errors.shape[1])
            # Each member stands for every size up to the next one's.
            errors[sizes.index(size) :] += by_group - before
            before = by_group
    excess = errors - errors[errors.sum(axis=1).argmin()]
    margin = excess.std(axis=1) * np.sqrt(errors.shape[1])
    return sizes[int(np.argmax(excess.sum(axis=1) <= margin))]
