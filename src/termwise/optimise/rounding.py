"""Finishes a formula's constants in float64: refits them, then cuts their digits."""

import math

import numpy as np

from termwise.formula import Formula
from termwise.formula.tree import Constant, Tree, compute, starts
from termwise.optimise.least_squares import ConstantOptimiser, Linearised, condition_on
from termwise.problem import Problem

_ROW_SHARE, _THRESHOLD_SHARE = 0.1, 1.0
"""Rounding a constant may add this share of one row's loss, and rounding a threshold that."""
_FEW, _SQUARES_SHARE = 8, 1e-3
"""With more constants than this, it may add that share of the squared error in all."""
_FREEDOMS = (0.1, 1e-2, 1e-4, 1e-7)


def shortest_within(value: float, slack: float) -> float:
    """The number within `slack` of `value` that has the fewest digits."""
    for digits in range(16):
        if abs((short := float(f"{value:.{digits}e}")) - value) <= slack:
            return short
    return value


def _rounded(
    values: np.ndarray, local: Linearised, allowances: np.ndarray, freedom: float
) -> np.ndarray:
    """Round each constant in turn at the cost of its allowance, moving the later ones to make up.

    `freedom` is about the largest share by which the linear picture is trusted to move one.
    """
    values, scales = values.copy(), local.scales
    stiffness = allowances * (scales / (freedom * np.abs(values) + 1e-300)) ** 2
    variances = np.linalg.inv(local.H + np.diag(np.clip(stiffness, 1e-13, 1e13)))
    looseness = np.abs(scales / values) * np.sqrt(np.abs(variances.diagonal()))
    for k in np.argsort(-looseness, kind="stable"):
        if variances[k, k] > 0:
            short = shortest_within(
                values[k], scales[k] * math.sqrt(allowances[k] * variances[k, k])
            )
            condition_on(values, scales, variances, k, short)
    return values


def _is_threshold(tree: Tree, at: int) -> bool:
    """As in `min(x, 3)` or `max(x - 3, 0)`."""
    return tree[at + 1 : at + 2] in (("min",), ("max",)) or tree[at + 2 : at + 3] == (
        Constant(0.0),
    )


def with_round_steps(formula: Formula, problem: Problem) -> Formula:
    """Each `x > c` with the shortest number that divides the rows as it does."""
    nodes, begins = list(formula.tree), starts(formula.tree)
    for at, node in enumerate(formula.tree):
        if node == "greater" and isinstance(limit := nodes[at - 1], Constant):
            values = compute(formula.tree[begins[at] : at - 1], np, problem.by_name)
            is_above = np.float32(values) > np.float32(limit.value)  # As the search saw them.
            if is_above.any() and not is_above.all():
                low, high = float(values[~is_above].max()), float(values[is_above].min())
                slack = 0.4999 * (high - low)
                nodes[at - 1] = Constant(max(shortest_within(low + slack, slack * (1 + 1e-6)), low))
    return Formula(tuple(nodes))


def round_constants(constants: ConstantOptimiser, iterations: int = 12, rows: int = 0) -> Formula:
    """The formula with the best constants, of as few digits as the data support.

    `rows` counts those of a table that the problem is a sample of.
    """
    values, error, local = constants.fit(iterations)
    if local is None:
        return constants.formula(values)
    rows = rows or len(constants.problem.y)
    allowance = _ROW_SHARE / rows
    if len(values) > _FEW and constants.loss.is_quadratic:
        allowance = max(allowance, _SQUARES_SHARE / len(values))
    if error < 10 * constants.floor:
        allowance = 1.0
    is_threshold = [_is_threshold(constants.tree, at) for at, *_ in constants.places]
    allowances = np.where(is_threshold, max(allowance, _THRESHOLD_SHARE / rows), allowance)
    with np.errstate(all="ignore"):
        for freedom in _FREEDOMS:
            short = _rounded(values, local, allowances, freedom)
            if constants.error(short) / error <= math.sqrt(1 + allowances.sum()):
                return constants.formula(short)
    return constants.formula(values)
