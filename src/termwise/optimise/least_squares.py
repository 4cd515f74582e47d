"""A formula's constants in float64: their fit under any loss, and how well the data fix them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from termwise.formula import Formula
from termwise.formula.calculus import gradients
from termwise.formula.tree import Constant, compute
from termwise.losses import Loss
from termwise.problem import Problem

_PRECISION = 1e-14
"""Errors below this share of the target's size are float64 rounding."""
_EXACT = 30
"""An error within this many times that is none."""
_DAMPINGS = (1e-13, 1e-9, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0, 1e3)
_CAUTIOUS = _DAMPINGS.index(1.0)
"""From a rough start, a bold first step may gain a little and land in a worse basin."""
_TOLERANCE, _DEVIANCE_TOLERANCE = 0.02, 3e-4
"""A fit ends once its error falls by less than this share. Most of a deviance cannot be removed."""


class Rows(Protocol):
    def map(self, function: Callable[[Problem], Any]) -> Iterable[Any]: ...


class Linearised(NamedTuple):
    """The squared error, in units of its present value, is about `1 - 2*g·s + s·H·s` after
    the constants move by `scales*s`."""

    H: np.ndarray
    g: np.ndarray
    scales: np.ndarray


class _Measure(NamedTuple):
    """Sums over some rows. It holds no data, since it may be sent to where the rows are."""

    formula: Formula
    loss: Loss
    unit: float
    """The target's size, by which it is divided so that squares stay within range."""
    places: list[list[int]]
    sizes: np.ndarray

    def _step(self, rows: Problem, values: Any) -> Any:
        loss = replace(self.loss, scale=self.loss.scale / self.unit)
        return loss.step(rows.y / self.unit, rows.shifted(values) / self.unit)

    def deviance(self, rows: Problem) -> np.ndarray:
        with np.errstate(all="ignore"):
            deviances = self._step(rows, compute(self.formula.tree, np, rows.by_name))[0]
            return np.array([np.sum(rows.weights * deviances), rows.weights.sum()])

    def gram(self, rows: Problem) -> tuple[np.ndarray, float]:
        with np.errstate(all="ignore"):
            value, slopes = gradients(self.formula.tree, rows.by_name)
            design = np.empty((len(self.places) + 1, len(rows.y)))
            for row, (at, *others), size in zip(design, self.places, self.sizes, strict=False):
                np.multiply(sum((slopes[k] for k in others), slopes[at]), size / self.unit, out=row)
            _, roots, design[-1] = self._step(rows, value)
            design *= roots * np.sqrt(rows.weights)
            design[~np.isfinite(design)] = 0
            return design @ design.T, float(rows.weights.sum())


class ConstantOptimiser:
    """A formula as a function of its free constants."""

    def __init__(
        self,
        formula: Formula,
        problem: Problem,
        is_allowed: Callable[[Formula], bool] = lambda formula: True,
        is_fixed: Callable[[float], bool] = lambda value: False,
        rows: Rows | None = None,
        places: list[list[int]] | None = None,
    ) -> None:
        """Given `rows`, the problem is only a sample of them.

        Each free constant stands at its `places` or, without those, is a number in the formula
        that is not fixed and not a whole exponent.
        """
        self.tree, self.problem, self.is_allowed = formula.tree, problem, is_allowed
        self.rows, self.loss = rows or problem, problem.loss
        self.unit = float(np.abs(problem.y).max()) or 1.0 if self.loss.is_in_target_units else 1.0
        self.floor = _PRECISION * float(np.sqrt(np.mean((problem.y / self.unit) ** 2))) + 1e-300
        free = {
            at: node.value
            for at, node in enumerate(self.tree)
            if isinstance(node, Constant)
            and not (node.name or is_fixed(node.value))
            and not (node.value.is_integer() and self.tree[at + 1 : at + 2] == ("pow",))
            and self.tree[at + 1 : at + 2] != ("greater",)
            and not (node.value == 0 and self.tree[at + 1 : at + 2] in (("min",), ("max",)))
        }
        self.places, self.start = places or [[at] for at in free], np.array(list(free.values()))
        self.exact_error = _EXACT * self.floor

    def is_exact(self, error: float) -> bool:
        return error < self.exact_error

    def formula(self, values: np.ndarray) -> Formula:
        nodes = list(self.tree)
        for places, value in zip(self.places, values.tolist(), strict=True):
            for at in places:
                nodes[at] = Constant(value)
        return Formula(tuple(nodes))

    def error(self, values: np.ndarray) -> float:
        """The root of the mean deviance, in the target's `unit`."""
        formula = self.formula(values)
        if not (np.isfinite(values).all() and self.is_allowed(formula)):
            return math.inf
        measure = _Measure(formula, self.loss, self.unit, self.places, values)
        deviance, weight = np.sum(list(self.rows.map(measure.deviance)), axis=0)
        return math.hypot(math.sqrt(deviance / weight), self.floor) if deviance >= 0 else math.inf

    def linearise(self, values: np.ndarray, error: float) -> Linearised:
        sizes = np.where(values == 0, error * self.unit, np.abs(values))
        measure = _Measure(self.formula(values), self.loss, self.unit, self.places, sizes / error)
        gram, weight = map(sum, zip(*self.rows.map(measure.gram), strict=True))
        gram = np.nan_to_num(gram / weight, posinf=0, neginf=0)
        norms = np.sqrt(gram.diagonal()[:-1]) + 1e-6
        H, g = gram[:-1, :-1] / np.outer(norms, norms), gram[-1, :-1] / norms / error
        return Linearised(H, g, sizes / norms)

    def _rescale_loss(self, values: np.ndarray) -> None:
        if self.loss.is_robust:
            problem = self.problem
            self.loss = self.loss.rescaled_to(problem.y, problem.values(self.formula(values)))

    def fit(
        self, iterations: int = 12, tolerance: float = 0, start: np.ndarray | None = None
    ) -> tuple[np.ndarray, float, Linearised | None]:
        """The best values, their error, and the linear picture there, if there are any to fit."""
        values, local = self.start if start is None else start, None
        tolerance = tolerance or (_TOLERANCE if self.loss.is_quadratic else _DEVIANCE_TOLERANCE)
        rung, stride = (0, 3) if start is None else (_CAUTIOUS, 1)
        with np.errstate(all="ignore"):
            self._rescale_loss(values)
            error = self.error(values)
            for _ in range(iterations if len(values) and error < math.inf else 0):
                local, before = self.linearise(values, error), error
                stiffness = np.ones(len(values))
                if start is not None:  # A constant that barely acts must not be thrown far.
                    stiffness += (local.scales / (np.abs(values) + np.abs(start) + 1e-100)) ** 2
                for k in range(rung, len(_DAMPINGS), stride):
                    step = np.linalg.solve(local.H + np.diag(_DAMPINGS[k] * stiffness), local.g)
                    if (trial := self.error(values + local.scales * step)) < error:
                        values, error = values + local.scales * step, trial
                        rung = max(k - stride, 0)
                        break
                # Reweighting takes steps that are too short for a loss with straight sides.
                while self.loss.is_robust and error < before:
                    if not (trial := self.error(values + local.scales * step)) < error:
                        break
                    values, error, step = values + local.scales * step, trial, 2 * step
                if error > (1 - tolerance) * before:
                    break
                if self.loss.is_robust:
                    self._rescale_loss(values)
                    error = self.error(values)
        return values, error, local


def condition_on(
    values: np.ndarray,
    scales: np.ndarray,
    variances: np.ndarray,
    k: int,
    value: float,
) -> None:
    """Set constant `k`, in place, and move the others to make up for it.

    `variances` is their covariance in units of `scales`, and becomes that of the remaining ones.
    """
    lean = variances[k] / variances[k, k]
    values += scales * lean * ((value - values[k]) / scales[k])
    variances -= np.outer(lean, variances[k])
    values[k], variances[k], variances[:, k] = value, 0, 0
