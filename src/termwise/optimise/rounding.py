"""Finishes a formula's constants in float64: refits them, then cuts their digits."""

import math

import numpy as np

from termwise.formula import Formula
from termwise.optimise.least_squares import ConstantOptimiser, Linearised, condition_on

_ROW_SHARE = 0.1
"""Rounding a constant may add this share of one row's loss."""
_FEW, _SQUARES_SHARE = 8, 1e-3
"""With more constants than this, it may add that share of the squared error in all."""
_FREEDOMS = (0.1, 1e-2, 1e-4, 1e-7)


def shortest_within(value: float, slack: float) -> float:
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
    variances = np.linalg.inv(local.H + np.diag(np.clip(stiffness, 1e-13, 1e13)))
    looseness = np.abs(scales / values) * np.sqrt(np.abs(variances.diagonal()))
    for k in np.argsort(-looseness, kind="stable"):
        if variances[k, k] > 0:
            short = shortest_within(values[k], scales[k] * math.sqrt(allowance * variances[k, k]))
            condition_on(values, scales, variances, k, short)
    return values


def round_constants(constants: ConstantOptimiser, iterations: int = 12, rows: int = 0) -> Formula:
    """The formula with the best constants, of as few digits as the data support.

    `rows` counts those of a table that the problem is a sample of.
    """
    values, error, local = constants.fit(iterations)
    if local is None:
        return constants.formula(values)
    allowance = _ROW_SHARE / (rows or len(constants.problem.y))
    if len(values) > _FEW and constants.loss.is_quadratic:
        allowance = max(allowance, _SQUARES_SHARE / len(values))
    if error < 10 * constants.floor:
        allowance = 1.0
    with np.errstate(all="ignore"):
        for freedom in _FREEDOMS:
            short = _rounded(values, local, allowance, freedom)
            if constants.error(short) / error <= math.sqrt(1 + allowance * len(values)):
                return constants.formula(short)
    return constants.formula(values)
