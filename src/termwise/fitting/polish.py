"""Finishes a formula's constants in float64: refits them, then cuts their digits."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.calculus import gradients
from termwise.formula.tree import Constant
from termwise.model.scores import root_mean_square
from termwise.search.problem import Problem

_BLOCK = 8192
_PRECISION = 1e-14
"""Errors below this share of the target's size are float64 rounding."""


class _Linearised(NamedTuple):
    """The squared error, in units of its present value, is about `1 - 2*g·s + s·H·s` after
    the constants move by `scales*s`."""

    H: np.ndarray
    g: np.ndarray
    scales: np.ndarray


class _Constants:
    """A formula as a function of its free constants."""

    def __init__(self, formula: Formula, problem: Problem, is_safe: Callable[[Formula], bool]):
        self.tree, self.problem, self.is_safe = formula.tree, problem, is_safe
        self.floor = _PRECISION * root_mean_square(problem.y) + 1e-300
        free = {
            at: node.value
            for at, node in enumerate(self.tree)
            if isinstance(node, Constant)
            and not node.name
            and not (node.value.is_integer() and self.tree[at + 1 : at + 2] == ("pow",))
        }
        self.places, self.start = list(free), np.array(list(free.values()))

    def formula(self, values: np.ndarray) -> Formula:
        nodes = list(self.tree)
        for at, value in zip(self.places, values.tolist(), strict=True):
            nodes[at] = Constant(value)
        return Formula(tuple(nodes))

    def error(self, values: np.ndarray) -> float:
        formula, problem = self.formula(values), self.problem
        if not (np.isfinite(values).all() and self.is_safe(formula)):
            return math.inf
        errors = formula.evaluate(problem.by_name) - problem.y
        return math.hypot(root_mean_square(errors, problem.weights), self.floor)

    def linearise(self, values: np.ndarray, error: float) -> _Linearised:
        tree, problem = self.formula(values).tree, self.problem
        sizes = np.where(values == 0, error, np.abs(values))
        gram = np.zeros((len(values) + 1,) * 2)
        for start in range(0, len(problem.y), _BLOCK):
            block = slice(start, start + _BLOCK)
            value, slopes = gradients(tree, {k: v[block] for k, v in problem.by_name.items()})
            rows = np.empty((len(gram), len(problem.y[block])))
            for row, at, size in zip(rows, self.places, sizes, strict=False):
                np.multiply(slopes[at], size, out=row)
            rows[-1] = problem.y[block] - value
            rows *= np.sqrt(problem.weights[block] / len(problem.y)) / error
            rows[~np.isfinite(rows)] = 0
            gram += rows @ rows.T
        norms = np.sqrt(gram.diagonal()[:-1]) + 1e-6
        return _Linearised(
            gram[:-1, :-1] / np.outer(norms, norms), gram[-1, :-1] / norms, sizes / norms
        )


def _shortest(value: float, slack: float) -> float:
    """The number within `slack` of `value` that has the fewest digits."""
    for digits in range(16):
        if abs((short := float(f"{value:.{digits}e}")) - value) <= slack:
            return short
    return value


def _rounded(
    values: np.ndarray, local: _Linearised, allowance: float, freedom: float
) -> np.ndarray:
    """Round each constant in turn at a cost of `allowance`, moving the later ones to make up.

    `freedom` is about the largest share by which the linear picture is trusted to move one.
    """
    values, scales = values.copy(), local.scales
    stiffness = allowance * (scales / (freedom * np.abs(values) + 1e-300)) ** 2
    spread = np.linalg.inv(local.H + np.diag(np.clip(stiffness, 1e-13, 1e13)))
    for k in np.argsort(
        -np.abs(scales / values) * np.sqrt(np.abs(spread.diagonal())), kind="stable"
    ):
        if spread[k, k] > 0:
            short = _shortest(values[k], scales[k] * math.sqrt(allowance * spread[k, k]))
            lean = spread[k] / spread[k, k]
            values += scales * lean * ((short - values[k]) / scales[k])
            spread -= np.outer(lean, spread[k])
            values[k], spread[k], spread[:, k] = short, 0, 0
    return values


def polish(formula: Formula, problem: Problem, is_safe: Callable[[Formula], bool]) -> Formula:
    """The formula with least-squares constants of as few digits as the data support.

    Rounding may add a tenth of one row's squared error for each constant, or 0.1% in all.
    """
    constants = _Constants(formula, problem, is_safe)
    values, error = constants.start, constants.error(constants.start)
    if not len(values) or not math.isfinite(error):
        return formula
    with np.errstate(all="ignore"):
        for _ in range(12):
            local, before = constants.linearise(values, error), error
            for damping in (1e-13, 1e-6, 1e-2):
                step = np.linalg.solve(local.H + damping * np.eye(len(values)), local.g)
                if (trial := constants.error(values + local.scales * step)) < error:
                    values, error = values + local.scales * step, trial
                    break
            if error > 0.98 * before:
                break
        allowance = max(0.1 / len(problem.y), 1e-3 / len(values))
        if error < 10 * constants.floor:
            allowance = 1.0
        for freedom in (0.1, 1e-2, 1e-4, 1e-7):
            short = _rounded(values, local, allowance, freedom)
            if (constants.error(short) / error) ** 2 <= 1 + allowance * len(values):
                return constants.formula(short)
    return constants.formula(values)
