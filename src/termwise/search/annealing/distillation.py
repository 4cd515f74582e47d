"""Probabilities for a small table of classes, for a formula to learn in place of its labels.

A few hundred labels say little, and a search finds many ways to separate them by chance. The
teacher blends the panel with a ridge logistic regression, as far as each predicts unseen rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from termwise.losses import FAMILIES
from termwise.problem import Problem
from termwise.search.annealing.ensemble import augment
from termwise.search.annealing.front import Front

_PENALTIES, _MOST_COLUMNS = (30.0, 10.0, 3.0, 1.0, 0.3), 300
_COPIES, _TRUST = 3, 0.3
"""Made-up rows for each real one, and the share of a real row's label that is kept."""
_chance = FAMILIES["logistic"].mean


def _log_loss(problem: Problem, chances: np.ndarray) -> float:
    y, chances = problem.y, np.clip(chances, 1e-6, 1 - 1e-6)
    return -float(problem.weights @ (y * np.log(chances) + (1 - y) * np.log(1 - chances)))


def _ridge(problem: Problem) -> tuple[Callable[[Problem], np.ndarray], np.ndarray]:
    """Its probabilities for any rows, and those for each real row if that were left out."""
    spread = problem.columns.std(axis=1, keepdims=True) + 1e-300
    centre, fits = problem.columns.mean(axis=1, keepdims=True), []
    likeness = np.abs((problem.columns - centre) / spread @ problem.y)
    used = np.argsort(-likeness, kind="stable")[:_MOST_COLUMNS]

    def design(rows: Problem) -> np.ndarray:
        return np.vstack([((rows.columns - centre) / spread)[used], np.full(len(rows.y), 10.0)]).T

    X = design(problem)
    slopes = np.zeros(X.shape[1])
    for penalty in _PENALTIES:
        for _ in range(8):
            logits = problem.shifted(X @ slopes)
            pulls = problem.weights * (problem.y - _chance(logits))
            curves = problem.weights * _chance(logits) * _chance(-logits)
            inverse = np.linalg.inv((X.T * curves) @ X + penalty * np.eye(len(slopes)))
            step = inverse @ (X.T @ pulls - penalty * slopes)
            slopes = slopes + step / max(np.abs(X @ step).max() / 4, 1)
        reach = np.sum(X @ inverse * X, axis=1)
        left_out = _chance(logits - reach * pulls / (1 - reach * curves))
        fits.append((_log_loss(problem, left_out), slopes, left_out))
    _, best, left_out = min(fits, key=lambda fit: fit[0])
    return lambda rows: _chance(rows.shifted(design(rows) @ best)), left_out


def taught(
    problem: Problem, trials: Sequence[tuple[Front, np.ndarray]], random: np.random.Generator
) -> Problem:
    """Real and made-up rows with the teacher's probabilities, in random order.

    Each trial is a front, and the rows that its search did not see.
    """
    rows, both = len(problem.y), augment(problem, _COPIES, random)
    formulas = [problem.formula(front.program(front.best(2 / rows))) for front, _ in trials]
    opinions = np.array([_chance(both.values(formula)) for formula in formulas])
    unseen = np.array([held for _, held in trials])
    panel_unseen = np.sum(opinions[:, :rows] * unseen, axis=0) / unseen.sum(axis=0)
    line, line_unseen = _ridge(problem)
    share = min(
        np.linspace(0, 1, 11),
        key=lambda a: _log_loss(problem, a * line_unseen + (1 - a) * panel_unseen),
    )
    y = np.round(share * line(both) + (1 - share) * opinions.mean(axis=0), 6)
    y[:rows] += _TRUST * (problem.y - y[:rows])
    doubt = problem.y.min() / 2 if problem.y.min() < 0.5 else 1e-3
    return replace(both, y=np.clip(y, doubt, 1 - doubt)).rows(random.permutation(len(y)))
