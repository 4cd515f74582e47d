"""The one criterion by which formulas are compared, in nats:

    -log likelihood  +  structure  +  the digits that the data fix in each constant

The compiled search charges the same structure, and lets the leave-one-out error stand for the
digits; see `search/annealing/compiled/objective.py`.
"""

import math

import numpy as np

from termwise.formula import Formula
from termwise.formula.operators import Operator
from termwise.formula.tree import Constant, Leaf, fold
from termwise.optimise.least_squares import ConstantOptimiser, Linearised
from termwise.problem import Problem
from termwise.selection.closed_forms import closed_form_nats, is_closed_form

TRANSCENDENTAL = {"exp", "log", "sqrt", "tanh", "sin", "cos", "tan", "asin", "acos", "atan"}
FUNCTION_IN_FUNCTION_NATS = 2.0
"""People seldom write one of those inside another."""
_FEW_COLUMNS, _COLUMN_NATS = 10, 1.5
"""A variable picked from more columns than this costs so much more for each factor of e."""
_MAGNITUDE_NATS = 3.0
"""A constant's sign and order of magnitude."""
_ROUNDING_EVIDENCE = 1e-3
"""Rounding errors are not independent, so many exact rows fix a constant no better than this."""


def node_price(rows: int) -> float:
    """One nat, which is the least that a node costs, as a change in the log of the deviance."""
    return 2 / rows


def column_nats(columns: int) -> float:
    """What a variable costs beyond a node's one nat."""
    return _COLUMN_NATS * max(math.log(columns / _FEW_COLUMNS), 0)


def structure_nats(formula: Formula, columns: int) -> float:
    """By a prior over what people write."""

    def leaf(node: Leaf) -> tuple[float, bool]:
        return 1 if isinstance(node, Constant) else node.size + column_nats(columns), False

    def apply(operator: Operator, *operands: tuple[float, bool]) -> tuple[float, bool]:
        """The subtree's nats, and whether it holds a transcendental function."""
        nats = operator.nats + sum(nats for nats, _ in operands)
        holds_one = any(holds for _, holds in operands)
        if holds_one and operator.name in TRANSCENDENTAL:
            nats += FUNCTION_IN_FUNCTION_NATS
        return nats, holds_one or operator.name in TRANSCENDENTAL

    return fold(formula.tree, leaf, apply)[0]


def digits_nats(value: float, deviation: float) -> float:
    return _MAGNITUDE_NATS + math.log(max(abs(value) / deviation, 1))


def covariance(optimiser: ConstantOptimiser, local: Linearised, error: float) -> np.ndarray:
    """Of the free constants, in units of `local.scales`."""
    evidence: float = max(len(optimiser.problem.y) - len(local.H), 1)
    if optimiser.is_exact(error):
        evidence = _ROUNDING_EVIDENCE
    return np.linalg.inv(local.H + 1e-13 * np.eye(len(local.H))) / evidence


def description_length(
    formula: Formula, problem: Problem, limit: float = math.inf
) -> tuple[float, float]:
    """The nats of the formula, and those of the target given the formula.

    The rows' variances are taken to be inverse to their weights. Once the sum is known to be
    over the `limit`, the rest is not worked out.
    """
    optimiser = ConstantOptimiser(formula, problem, is_fixed=is_closed_form)
    values, weights = optimiser.start, problem.weights
    with np.errstate(all="ignore"):
        error = optimiser.error(values)
        deviation = max(error, optimiser.exact_error) * optimiser.unit
        residuals = len(weights) * math.log(deviation) - float(np.log(weights).sum()) / 2
        nats = structure_nats(formula, len(problem.names))
        nats += sum(closed_form_nats(n.value) for n in formula.tree if isinstance(n, Constant))
        if len(values) and nats + residuals < limit:
            local = optimiser.linearise(values, error)
            variances = np.abs(covariance(optimiser, local, error).diagonal())
            deviations = local.scales * np.sqrt(variances) + 1e-300
            nats += sum(map(digits_nats, values.tolist(), deviations.tolist()))
    return nats, residuals
