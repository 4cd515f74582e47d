"""Linear formulas that follow a ridge regression with fewer and fewer columns.

They keep its shrinkage, and in float64 they can tell apart columns that are all but collinear.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.tree import Constant, Tree, Variable, total
from termwise.losses import Loss
from termwise.optimise.ridge import Ridge, fit_ridge
from termwise.problem import Problem

_ROWS, _COLUMNS, _COLLINEAR = 4096, 1000, 1e-12
_CLEARLY, _CLOSE = 0.8, 1.02
"""Ridge clearly wins at this share of a rival's deviance. Within that factor, two are tied."""


def _path(problem: Problem, ridge: Ridge, max_size: int) -> list[Formula]:
    """By forward selection against the ridge's own values, smallest first."""
    used = np.argsort(-np.abs(ridge.slopes) * problem.columns.std(axis=1), kind="stable")[:_COLUMNS]
    values = ridge.intercept + ridge.slopes @ problem.columns
    weights = problem.weights * problem.loss.step(problem.y, problem.shifted(values))[1] ** 2
    if not (np.ptp(problem.y) and np.ptp(values) and weights.max() > 0):
        return []
    weights /= weights.max()
    centres = np.average(problem.columns[used], axis=1, weights=weights)
    design = (problem.columns[used] - centres[:, None]) * np.sqrt(weights)
    gram, mean = design @ design.T, np.average(values, weights=weights)
    products, left, chosen, path = (
        design @ ((values - mean) * np.sqrt(weights)),
        gram.copy(),
        [],
        [],
    )
    shared = products.copy()
    while (is_free := left.diagonal() > _COLLINEAR * gram.diagonal()).any():
        chosen.append(k := int(np.argmax(is_free * shared**2 / (np.abs(left.diagonal()) + 1e-300))))
        slopes = np.linalg.solve(gram[np.ix_(chosen, chosen)], products[chosen])
        # Rounded, they are the same for any number of BLAS threads.
        numbers = [float(f"{v:.9g}") for v in (*slopes, mean - slopes @ centres[chosen])]
        leaves = [Variable.of(problem.names[at]) for at in used[chosen]]
        parts: list[Tree] = [(Constant(c), x, "mul") for c, x in zip(numbers, leaves, strict=False)]
        if (formula := Formula(total([*parts, (Constant(numbers[-1]),)]))).size > max_size:
            break
        path.append(formula)
        shared = shared - left[k] * shared[k] / left[k, k]
        left = left - np.outer(left[k], left[k]) / left[k, k]
    return path


def _log_path(problem: Problem, max_size: int) -> list[Formula]:
    """Exponentials of linear formulas, if the target is positive, as a price is."""
    if not problem.loss.is_in_target_units or problem.y.min() <= 0:
        return []
    shares = replace(problem, y=problem.y / (mean := problem.y.mean()), loss=Loss("poisson"))
    lines = _path(shares, fit_ridge(shares), max_size - 1)
    return [Formula((Constant(float(mean)), *line.tree, "exp", "mul")) for line in lines]


class LinearFormulas(NamedTuple):
    problem: Problem
    ridge: Ridge
    path: list[Formula]
    seeds: list[Formula]
    """Some of those, and some of their log-linear kin."""

    @classmethod
    def of(cls, whole: Problem, max_size: int) -> "LinearFormulas":
        problem = whole.rows(slice(_ROWS))
        path = _path(problem, ridge := fit_ridge(problem), max_size)
        return cls(problem, ridge, path, [*path[::-2], *_log_path(problem, max_size)[::-2]])

    @property
    def soft_targets(self) -> Problem:
        """The ridge's values, as targets for a squared error."""
        values = self.ridge.intercept + self.ridge.slopes @ self.problem.columns
        return replace(self.problem, y=values, loss=Loss(), offsets=None)

    def better_than(self, rival: Formula, unseen: np.ndarray | None) -> Formula | None:
        """A line, if ridge does better on rows left out than the rival does on its own rows, or
        clearly better than the `unseen` values of formulas like the rival."""
        problem = self.problem
        loss = problem.loss.rescaled_to(problem.y, self.ridge.left_out)

        def deviance(values: np.ndarray) -> float:
            with np.errstate(all="ignore"):
                return float(problem.weights @ loss.step(problem.y, values[: len(problem.y)])[0])

        bar = max(
            deviance(problem.values(rival)), 0 if unseen is None else _CLEARLY * deviance(unseen)
        )
        if not self.path or not deviance(self.ridge.left_out) < bar / _CLOSE:
            return None
        deviances = np.array([deviance(problem.values(line)) for line in self.path])
        shortest = int(np.argmax(deviances <= _CLOSE * deviances.min()))
        return self.path[shortest] if deviances[shortest] < bar / _CLOSE else None
