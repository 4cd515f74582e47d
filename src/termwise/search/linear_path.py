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
from termwise.search.plain import FEWEST_ROWS, centring_nodes

_ROWS, _COLUMNS, _COLLINEAR = 4096, 1000, 1e-12
_TIE, _CLEARLY, _CLEARLY_BINARY = 1.02, 0.8, 0.98
"""Deviances within the first factor are tied. Ridge clearly wins at these shares of a rival's."""
_GAP = 0.002
"""The share of the deviance by which a shorter line may fall short of the ridge."""
_SURE = 1e-9


def _path(problem: Problem, ridge: Ridge, max_size: int) -> list[Formula]:
    """By forward selection against the ridge's own values, smallest first."""
    columns = problem.columns
    support = np.sum(columns != np.median(columns, axis=1, keepdims=True), axis=1)
    used = np.argsort(-np.abs(ridge.slopes) * columns.std(axis=1), kind="stable")
    used = used[support[used] >= min(FEWEST_ROWS, len(problem.y) // 6)][:_COLUMNS]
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
        formula = Formula(total([*parts, (Constant(numbers[-1]),)]))
        if formula.size + centring_nodes(columns[used[chosen]]) > max_size:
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

    def soft_targets(self, line: Formula) -> Problem:
        """Rows that lead a fit to the ridge's constants, and to as many digits as the real ones."""
        problem, values = self.problem, self.ridge.values(self.problem)
        if not problem.loss.is_in_target_units:
            return replace(problem, y=np.clip(problem.loss.mean(values), _SURE, None) * (1 - _SURE))
        design = np.array([np.ones(len(values)), *(problem.by_name[x.key] for x in line.leaves)]).T
        roots, residuals = np.sqrt(problem.weights), problem.y - values
        slopes = np.linalg.lstsq(design * roots[:, None], residuals * roots)[0]
        return replace(problem, y=problem.y - design @ slopes, loss=Loss())

    def _deviance(self, values: np.ndarray, y: np.ndarray | None = None) -> float:
        problem = self.problem
        loss = problem.loss.rescaled_to(problem.y, self.ridge.left_out)
        with np.errstate(all="ignore"):
            deviances = loss.step(problem.y if y is None else y, values[: len(problem.y)])[0]
        return float(problem.weights @ deviances)

    def rivals(self, unseen: np.ndarray) -> bool:
        """Whether ridge does as well as these values, on rows that neither had seen."""
        return self._deviance(self.ridge.left_out) < _TIE * self._deviance(unseen)

    def better_than(self, rival: Formula, unseen: np.ndarray | None) -> Formula | None:
        """A line, if ridge does better on rows left out than the rival does on its own rows, or
        clearly better than the `unseen` values of formulas like the rival."""
        problem, loss, deviance = self.problem, self.problem.loss, self._deviance
        bar = deviance(problem.values(rival)) / _TIE
        if unseen is not None:
            bar = max(bar, deviance(unseen) * (_CLEARLY_BINARY if loss.is_binary else _CLEARLY))
        if not self.path or not deviance(self.ridge.left_out) < bar:
            return None
        soft = loss.mean(values := self.ridge.values(problem))
        gaps = np.array([deviance(problem.values(line), soft) for line in self.path])
        gaps -= deviance(values, soft)
        line = self.path[int(np.argmax(gaps <= max(gaps.min(), _GAP * deviance(values))))]
        return line if deviance(problem.values(line)) < bar else None
