"""Soft targets for a small table, on which each search overfits in its own way.

The teacher blends an ensemble's consensus with a ridge regression, as far as each predicts unseen
rows. A formula that must also match it keeps what the members share and drops their accidents.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from termwise.model.domain import widened
from termwise.optimise.ridge import fit_ridge
from termwise.problem import Problem
from termwise.search.annealing.ensemble import Member, chosen_formulas, out_of_fold
from termwise.search.synthetic import distil

_COPIES = 3
"""Synthetic rows for each real one."""
_WEIGHT, _BINARY_WEIGHT = 1.0, 3.0
"""Their weight in all, in real rows' weights. A yes or no says less than a number."""
_LABEL_TRUST = 0.3
"""For the same reason, only this share of a real label is kept; the rest is the teacher's."""
_LAGGING = 2.0
"""A member with this many times the best one's loss has not found the structure."""
_OVERSHOOT = 0.25
"""The target's ranges by which the teacher may leave its range."""
_BLENDS = np.linspace(0, 1, 11)


def with_soft_targets(
    problem: Problem, members: Sequence[Member], random: np.random.Generator
) -> Problem | None:
    """None if the members' errors differ widely: then the search, not the noise, is the limit."""
    loss, y, rows = problem.loss, problem.y, len(problem.y)
    formulas = chosen_formulas(problem, members)
    errors = np.array([min(map(front.loss, front.members)) for front, _ in members])
    if (is_able := errors <= _LAGGING * errors.min()).mean() < 0.5:
        return None
    ends = (y.min() / 2, 1 - y.min() / 2) if loss.is_binary else widened(y[None], _OVERSHOOT)[0]

    def means(values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.clip(loss.mean(values), *ends)

    def opinions(given: Problem) -> np.ndarray:
        return means(np.array([given.values(formula) for formula in formulas]))

    ridge = fit_ridge(problem)
    ours, linear = means(out_of_fold(problem, members)), means(ridge.left_out)
    scorer = loss.rescaled_to(y, loss.link(linear))
    deviances = [scorer.step(y, loss.link(ours + a * (linear - ours)))[0] for a in _BLENDS]
    share = _BLENDS[np.argmin(deviances @ problem.weights)]

    def teacher(given: Problem) -> np.ndarray:
        ranked, trim = np.sort(opinions(given)[is_able], axis=0), is_able.sum() // 4
        consensus = ranked[trim : len(ranked) - trim].mean(axis=0)
        # Rounded, it is the same for any number of BLAS threads.
        return np.float32(consensus + share * (means(ridge.values(given)) - consensus)).astype(
            float
        )

    if not loss.is_binary:
        return distil(problem, teacher, _COPIES * rows, _WEIGHT, random)
    softened = replace(problem, y=_LABEL_TRUST * y + (1 - _LABEL_TRUST) * teacher(problem))
    return distil(softened, teacher, _COPIES * rows, _BINARY_WEIGHT, random)
