"""Turns the search's programs into formulas fit to read: simple, in the user's units, rounded."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from termwise.data.dataset import Dataset
from termwise.formula import Formula
from termwise.formula.printer import write
from termwise.formula.tree import total
from termwise.model.contributions import term_importances
from termwise.optimise.least_squares import ConstantOptimiser
from termwise.optimise.rounding import round_constants
from termwise.problem import Problem
from termwise.search.annealing.driver import SearchResult
from termwise.search.constraints import Constraints
from termwise.search.laws.snapping import is_closed_form

_STEP = 1.05
"""Each member of the front is at least this many times the size of the one before."""
FRONT_ROWS = 16_384
"""The rows to which the members other than the chosen one are fitted."""


def finishing_seconds(data: Dataset, max_size: int) -> float:
    """About how long a front takes to finish."""
    front = max_size * (1e-3 + 2e-7 * min(len(data.problem.y), 2 * FRONT_ROWS))
    return front + (6e-7 * data.whole.rows if data.whole else 0)


def _worth_finishing(outcome: SearchResult) -> list[Formula]:
    """The chosen formula, then the smaller ones, then the larger, thinned out where they crowd."""
    kept: list[Formula] = []
    for formula in reversed(outcome.formulas):
        if not kept or formula.size * _STEP <= kept[-1].size:
            kept.append(formula)
    chosen = outcome.formulas[outcome.chosen]
    return [chosen, *(formula for formula in reversed(kept) if formula is not chosen)]


@dataclass(frozen=True)
class Postprocessor:
    constraints: Constraints
    problem: Problem
    """As the final fit poses it, in the user's units."""

    def ordered(self, formula: Formula) -> Formula:
        """With the most important term first, and the constant last."""
        sizes = term_importances({"": formula}, self.constraints.data.examples)
        ranked = sorted(
            formula.terms, key=lambda term: (not term.variables, -sizes[write(term.tree)])
        )
        return Formula(total([term.tree for term in ranked]))

    def finish(self, raw: Formula, iterations: int = 12) -> Formula | None:
        """None if it cannot be made to meet the demands."""
        constraints, respelled = self.constraints, self.constraints.settings.grammar.respelled
        # Simplifying can bring in a forbidden operator, or loosen a proof.
        for formula in map(respelled, (raw.simplify(), raw)):
            if constraints.settings.grammar.allows(formula) and constraints.is_safe(formula):
                formula = round_constants(
                    ConstantOptimiser(formula, self.problem, constraints.is_safe), iterations
                )
                while (simpler := respelled(formula.simplify())).size < formula.size:
                    if not constraints.is_safe(simpler):  # A constant became 0 or 1.
                        break
                    formula = round_constants(
                        ConstantOptimiser(simpler, self.problem, constraints.is_safe), iterations
                    )
                for option in (self.ordered(formula), formula):
                    if constraints.fits(option) and constraints.is_safe(option):
                        return option
        return None

    def front(
        self, outcome: SearchResult, is_exhausted: Callable[[], bool]
    ) -> tuple[int, list[Formula]]:
        """The chosen size, and the formulas. When time runs out, the largest are left out."""
        chosen, *others = _worth_finishing(outcome)
        default, rows = self.finish(chosen), len(self.problem.y)
        brief = self
        if rows > FRONT_ROWS:
            picks = np.sort(np.random.default_rng(0).choice(rows, FRONT_ROWS, replace=False))
            brief = replace(self, problem=self.problem.rows(picks))
        found = [brief.finish(f, 5) for f in others if f.size == 1 or not is_exhausted()]
        return (default or chosen).size, [formula for formula in (*found, default) if formula]

    def on_every_row(self, formula: Formula, seconds: float, is_law: bool) -> Formula:
        """Refitted to the whole of a table that was sampled, if there is time."""
        data = self.constraints.data
        if data.whole is None or 8e-9 * data.whole.rows * (formula.size + 10) > seconds:
            return formula
        scale = data.objective.scale(data.problem)
        whole = data.whole.only({leaf.key for leaf in formula.leaves})
        whole = whole._replace(pose=partial(data.objective.apply_to, final=True, scale=scale))
        is_safe = self.constraints.is_monotonic if is_law else self.constraints.is_safe
        constants = ConstantOptimiser(
            formula, self.problem, is_safe, lambda c: is_law and is_closed_form(c), whole
        )
        return round_constants(constants, 1 if math.isfinite(seconds) else 3, whole.rows)
