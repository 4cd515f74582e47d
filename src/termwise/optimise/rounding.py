"""Finishes a formula's constants in float64: refits them, then cuts their digits."""

import math

import numpy as np

from termwise.formula import Formula
from termwise.optimise.least_squares import ConstantOptimiser, Linearised, condition_on

_FEW = 8


def _shortest(value: float, slack: float) -> float:
    """The number within `slack` of `value` that has the fewest digits."""
    for digits in range(16):
        if abs((short := float(f"{value:.{digits}e}")) - value) <= slack:
            return short
    return value


def _rounded(values: np.ndarray, local: Linearised, allowance: float, freedom: float) -> np.ndarray:
    """Round each constant in turn at a cost of `allowance`, moving the later ones to make up.

    `freedom` is about the largest share by which the linear picture is trusted to move one.
    """
    values, scales = values.copy(), local.scales
    stiffness = allowance * (scales / (freedom * np.abs(values) + 1e-300)) ** 2
    spread = np.linalg.inv(local.H + np.diag(np.clip(stiffness, 1e-13, 1e13)))
    looseness = np.abs(scales / values) * np.sqrt(np.abs(spread.diagonal()))
    for k in np.argsort(-looseness, kind="stable"):
        if spread[k, k] > 0:
            short = _shortest(values[k], scales[k] * math.sqrt(allowance * spread[k, k]))
            condition_on(values, scales, spread, k, short)
    return values


def round_constants(constants: ConstantOptimiser, iterations: int = 12, rows: int = 0) -> Formula:
    """The formula with the best constants, of as few digits as the data support.

    Rounding may add a tenth of one row's loss for each constant or, if there are many, 0.1% of
    the squared error in all. `rows` counts those of a table that the problem is a sample of.
    """
    values, error, local = constants.fit(iterations)
    if local is None:
        return constants.formula(values)
    allowance = 0.1 / (rows or len(constants.problem.y))
    if len(values) > _FEW and constants.loss.family == "squared":
        allowance = max(allowance, 1e-3 / len(values))
    if error < 10 * constants.floor:
        allowance = 1.0
    with np.errstate(all="ignore"):
        for freedom in (0.1, 1e-2, 1e-4, 1e-7):
            short = _rounded(values, local, allowance, freedom)
            if constants.error(short) / error <= math.sqrt(1 + allowance * len(values)):
                return constants.formula(short)
    return constants.formula(values)
