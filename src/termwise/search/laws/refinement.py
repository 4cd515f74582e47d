"""Makes a candidate law exact in float64, and measures it by the length of its description."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.rewrite import factored, simplify_on
from termwise.formula.tree import Constant
from termwise.optimise.least_squares import ConstantOptimiser, Linearised, condition_on
from termwise.problem import Problem, nearest_rows
from termwise.runtime.checkpoint import checkpointable
from termwise.search.laws.snapping import best_name, is_closed_form, nats_of

NODE_NATS = 2.5
"""About the logarithm of the number of symbols that a node could be."""
_MAGNITUDE_NATS, _MARGIN_NATS = 3.0, 1.5
_EXACT = 30
"""An error within this many times float64's rounding is none."""
_TESTED_ROWS = 1024
TESTABLE_ROWS = 20
"""On fewer, even the residuals of a line through a parabola may pass for noise."""


@checkpointable
class Law(NamedTuple):
    text: str
    nats: float
    """The formula's own length."""
    length: float
    """That, and the length of the target given the formula."""
    is_relative: bool
    """Whether its errors are taken to grow with the target."""
    is_exact: bool

    @property
    def formula(self) -> Formula:
        return Formula.parse(self.text)

    def rank(self, margin: float = 0.0) -> tuple[bool, float]:
        """Lower is better."""
        return not self.is_exact, (self.nats if self.is_exact else self.length) - margin


def misfit(formula: Formula, problem: Problem) -> float:
    """The nats in the residuals, if their variances are inverse to the weights."""
    constants = ConstantOptimiser(formula, problem)
    return _misfit(constants.error(constants.start), constants)


def _misfit(error: float, constants: ConstantOptimiser) -> float:
    weights, floored = constants.problem.weights, max(error, _EXACT * constants.floor)
    return len(weights) * math.log(floored * constants.unit) - float(np.log(weights).sum()) / 2


def _spread(local: Linearised, evidence: float) -> np.ndarray:
    return np.linalg.inv(local.H + 1e-13 * np.eye(len(local.H))) / evidence


def _digits_nats(value: float, deviation: float) -> float:
    return _MAGNITUDE_NATS + math.log(max(abs(value) / deviation, 1))


def _snapped(
    constants: ConstantOptimiser, values: np.ndarray, local: Linearised, evidence: float
) -> np.ndarray:
    """Give neat values to the constants, the most evident first, while that shortens them."""
    values, spread = values.copy(), _spread(local, evidence)
    while True:
        options = []
        for k, at in enumerate(constants.places):
            if spread[k, k] > 0 and (deviation := local.scales[k] * math.sqrt(spread[k, k])) > 0:
                is_exponent = constants.tree[at + 1 : at + 2] == ("pow",)
                value, nats = best_name(values[k], deviation, is_exponent)
                options.append((nats + _MARGIN_NATS - _digits_nats(values[k], deviation), k, value))
        if not options or min(options)[0] > 0:
            return values
        condition_on(values, local.scales, spread, *min(options)[1:])


def _shortest(
    formula: Formula, problem: Problem, is_relative: bool, is_allowed: Callable[[Formula], bool]
) -> Law | None:
    """The shortest of the formula's forms, as its constants are fitted, snapped and cancelled."""
    laws, rows, is_fresh = [], problem.rows(slice(200)).by_name, True
    with np.errstate(all="ignore"):
        for _ in range(5):
            formula = simplify_on(formula, rows)
            is_fixed = (lambda value: False) if is_fresh else is_closed_form
            constants = ConstantOptimiser(formula, problem, is_fixed=is_fixed)
            values, error, local = constants.fit(20)
            if not error < math.inf:
                break
            fitted, is_exact = constants.formula(values), error < _EXACT * constants.floor
            # Rounding errors are not independent, so many rows fix a constant no better than one.
            evidence = 1e-3 if is_exact else max(len(problem.y) - len(values), 1)
            numbers = [n.value for n in fitted.tree if isinstance(n, Constant)]
            nats = NODE_NATS * fitted.size + sum(map(nats_of, numbers))
            if local:
                deviations = local.scales * np.sqrt(np.abs(_spread(local, evidence).diagonal()))
                pairs = zip(values.tolist(), (deviations + 1e-300).tolist(), strict=True)
                nats += sum(_digits_nats(*pair) for pair in pairs)
            if is_allowed(fitted):
                laws.append(
                    Law(str(fitted), nats, nats + _misfit(error, constants), is_relative, is_exact)
                )
            snapped = _snapped(constants, values, local, evidence) if local else values
            formula = constants.formula(snapped)
            if not np.isfinite(snapped).all() or (
                not is_fresh and simplify_on(formula, rows) == fitted
            ):
                break
            is_fresh = False
    return min(laws, key=lambda law: law.length, default=None)


def refine(
    formula: Formula, problem: Problem, is_relative: bool, is_allowed: Callable[[Formula], bool]
) -> Law | None:
    """The law's best form, with its exponents' constants inside or outside."""
    law = _shortest(formula, problem, is_relative, is_allowed)
    if law and (other := factored(law.formula)) != law.formula:
        rival = _shortest(other, problem, is_relative, is_allowed) or law
        return min(law, rival, key=lambda each: each.length)
    return law


def residuals_are_independent(formula: Formula, problem: Problem) -> bool:
    """Whether the residuals of neighbouring rows are unrelated, on enough rows to tell."""
    rows = problem.rows(slice(_TESTED_ROWS))
    if len(rows.y) < TESTABLE_ROWS or not formula.leaves:
        return False
    residuals = (rows.y - rows.values(formula)) * np.sqrt(rows.weights)
    ranks = np.argsort(np.argsort(residuals, kind="stable"), kind="stable")
    ranks = (ranks - ranks.mean()) / ranks.std()
    columns = np.array([rows.by_name[leaf.key] for leaf in formula.leaves])
    neighbours = ranks[nearest_rows(columns, 3)].mean(axis=1)
    return bool(np.mean(ranks * neighbours) < 3 * math.sqrt(2 / 3 / len(ranks)))
