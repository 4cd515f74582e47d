"""Makes a candidate law exact in float64, and finds the form with the least description length."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.rewrite import factored, simplify_on
from termwise.optimise.least_squares import ConstantOptimiser, Linearised, condition_on
from termwise.problem import Problem
from termwise.runtime.checkpoint import checkpointable
from termwise.selection.closed_forms import best_closed_form, is_closed_form
from termwise.selection.description_length import covariance, description_length, digits_nats

_MARGIN_NATS = 1.5
"""What a closed form must save, so that arbitrary constants seldom snap."""
_ROUNDS, _ITERATIONS, _SIGN_ROWS = 5, 20, 200
"""Rounds of fitting and snapping; iterations of each fit; the rows that show a part's sign."""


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
        """Lower is better. Exact laws' residuals are rounding, and so count for nothing."""
        return not self.is_exact, (self.nats if self.is_exact else self.length) - margin


def _snapped(
    optimiser: ConstantOptimiser, values: np.ndarray, local: Linearised, error: float
) -> np.ndarray:
    """Give the constants closed forms, the most evident first, while that shortens them."""
    values, variances = values.copy(), covariance(optimiser, local, error)
    while True:
        options = []
        for k, (at,) in enumerate(optimiser.places):
            if (deviation := local.scales[k] * math.sqrt(max(variances[k, k], 0))) > 0:
                is_exponent = optimiser.tree[at + 1 : at + 2] == ("pow",)
                value, nats = best_closed_form(values[k], deviation, is_exponent)
                options.append((nats + _MARGIN_NATS - digits_nats(values[k], deviation), k, value))
        if not options or min(options)[0] > 0:
            return values
        condition_on(values, local.scales, variances, *min(options)[1:])


def _shortest(
    formula: Formula, problem: Problem, is_relative: bool, is_allowed: Callable[[Formula], bool]
) -> Law | None:
    """The shortest of the formula's forms, as its constants are fitted, snapped and merged."""
    laws, rows = [], problem.rows(slice(_SIGN_ROWS)).by_name
    with np.errstate(all="ignore"):
        for is_fresh in (True, *[False] * (_ROUNDS - 1)):
            formula = simplify_on(formula, rows)
            is_fixed = (lambda value: False) if is_fresh else is_closed_form
            optimiser = ConstantOptimiser(formula, problem, is_fixed=is_fixed)
            values, error, local = optimiser.fit(_ITERATIONS)
            if not error < math.inf:
                break
            if is_allowed(fitted := optimiser.formula(values)):
                nats, residuals = description_length(fitted, problem)
                is_exact = optimiser.is_exact(error)
                laws.append(Law(str(fitted), nats, nats + residuals, is_relative, is_exact))
            snapped = _snapped(optimiser, values, local, error) if local else values
            formula = optimiser.formula(snapped)
            if not np.isfinite(snapped).all() or (
                not is_fresh and simplify_on(formula, rows) == fitted
            ):
                break
    return min(reversed(laws), key=lambda law: law.length, default=None)


def refine(
    formula: Formula, problem: Problem, is_relative: bool, is_allowed: Callable[[Formula], bool]
) -> Law | None:
    """The law's best form, with its exponents' constants inside or outside."""
    law = _shortest(formula, problem, is_relative, is_allowed)
    if law and (other := factored(law.formula)) != law.formula:
        rival = _shortest(other, problem, is_relative, is_allowed) or law
        return min(law, rival, key=lambda each: each.length)
    return law
