"""Turns the search's programs into formulas fit to read: simple, in the user's units, rounded."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from termwise.data.dataset import Dataset
from termwise.formula import Formula
from termwise.formula.printer import write
from termwise.formula.tree import total
from termwise.model import Member
from termwise.model.contributions import term_importances
from termwise.optimise.least_squares import ConstantOptimiser
from termwise.optimise.rounding import round_constants
from termwise.optimise.standard_errors import estimates
from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.search.annealing import SearchResult
from termwise.search.constraints import Constraints
from termwise.selection.closed_forms import is_closed_form

_STEP = 1.05
"""Each member of the front is at least this many times the size of the one before."""
FRONT_ROWS = 16_384
"""The rows to which the members other than the chosen one are fitted."""
_FRONT_ITERATIONS, _GRACE = 5, 0.3
"""Their iterations, and the seconds that they get after Ctrl-C."""
_SECONDS_PER_NODE, _SECONDS_PER_NODE_ROW = 1e-3, 2e-7
_SECONDS_PER_ROW, _SECONDS_PER_EVALUATION = 6e-7, 8e-9
"""Rough costs of finishing a front, and of refitting its default to every row of a large table."""


def finishing_seconds(data: Dataset, max_size: int) -> float:
    """About how long a front takes to finish."""
    front = max_size * (
        _SECONDS_PER_NODE + _SECONDS_PER_NODE_ROW * min(len(data.problem.y), 2 * FRONT_ROWS)
    )
    return front + (_SECONDS_PER_ROW * data.whole.rows if data.whole else 0)


def _worth_finishing(result: SearchResult) -> list[Formula]:
    """The chosen formula, then the smaller ones, then the larger, thinned out where they crowd."""
    kept: list[Formula] = []
    for formula in reversed(result.formulas):
        if not kept or formula.size * _STEP <= kept[-1].size:
            kept.append(formula)
    chosen = result.formulas[result.chosen]
    return [chosen, *(formula for formula in reversed(kept) if formula is not chosen)]


@dataclass(frozen=True)
class Postprocessor:
    constraints: Constraints
    problem: Problem
    """As the final fit poses it, in the user's units."""
    examples: Mapping[str, np.ndarray]

    def ordered(self, formula: Formula) -> Formula:
        """With the most important term first, and the constant last."""
        sizes = term_importances({"": formula}, self.examples)
        ranked = sorted(
            formula.terms, key=lambda term: (not term.variables, -sizes[write(term.tree)])
        )
        return Formula(total([term.tree for term in ranked]))

    def finish(self, raw: Formula, iterations: int = 12) -> Formula | None:
        """None if it cannot be made to meet the constraints."""
        constraints, respelled = self.constraints, self.constraints.grammar.respelled
        # Simplifying can bring in a forbidden operator, or loosen a proof.
        for formula in map(respelled, (raw.simplify(), raw)):
            if constraints.grammar.allows(formula) and constraints.is_safe(formula):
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

    def _sampled(self) -> "Postprocessor":
        if (rows := len(self.problem.y)) <= FRONT_ROWS:
            return self
        picks = np.sort(np.random.default_rng(0).choice(rows, FRONT_ROWS, replace=False))
        return replace(self, problem=self.problem.rows(picks))

    def front(self, result: SearchResult, budget: Budget) -> tuple[int, list[Formula]]:
        """The chosen size, and the formulas. When time runs out, the largest are left out."""
        chosen, *others = _worth_finishing(result)
        full = replace(self, problem=result.soft_targets) if result.soft_targets else self
        default, brief, grace = full.finish(chosen), full._sampled(), budget.elapsed + _GRACE
        found = [
            brief.finish(formula, _FRONT_ITERATIONS)
            for formula in others
            if formula.size == 1
            or budget.elapsed < (grace if budget.interrupted else budget.seconds)
        ]
        front = [formula for formula in (*found, default) if formula]
        front = front or [full.finish(Formula.parse("1")) or Formula.parse("0")]
        return (default or chosen).size, front

    def with_standard_errors(self, front: list[Member], default: Member, rows: int) -> list[Member]:
        """The default member was fitted to that many `rows`."""
        few = self._sampled().problem

        def estimated(member: Member) -> Member:
            problem, count = (self.problem, rows) if member is default else (few, len(few.y))
            optimiser = ConstantOptimiser(member.formula, problem)
            return member._replace(constants=estimates(optimiser, optimiser.start, count))

        return list(map(estimated, front))

    def on_every_row(
        self, formula: Formula, data: Dataset, seconds: float, is_law: bool
    ) -> Formula:
        """Refitted to the whole of a table that was sampled, if there is time."""
        if (
            data.whole is None
            or _SECONDS_PER_EVALUATION * data.whole.rows * (formula.size + 10) > seconds
        ):
            return formula
        pose = partial(
            Problem.under, objective=data.objective, final=True, scale=data.problem.scale
        )
        whole = data.whole.only({leaf.key for leaf in formula.leaves})._replace(pose=pose)
        is_safe = self.constraints.is_monotonic if is_law else self.constraints.is_safe
        constants = ConstantOptimiser(
            formula, self.problem, is_safe, lambda c: is_law and is_closed_form(c), whole
        )
        return round_constants(constants, 1 if math.isfinite(seconds) else 3, whole.rows)
