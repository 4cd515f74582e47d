"""Turns the search's programs into formulas fit to read: simple, in the user's units, rounded."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from termwise.data.dataset import Dataset
from termwise.fitting.readability import is_bare, readable, tidied, with_coefficient
from termwise.formula import Formula
from termwise.formula.outer import split_outer
from termwise.formula.printer import write
from termwise.formula.tree import Constant, terms, total
from termwise.model import Member
from termwise.model.contributions import term_importances
from termwise.optimise.least_squares import ConstantOptimiser
from termwise.optimise.rounding import round_constants, with_round_steps
from termwise.optimise.standard_errors import estimates
from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.search.annealing import SearchResult
from termwise.search.constraints import Constraints
from termwise.search.plain import MOST_NODES
from termwise.selection.closed_forms import is_closed_form

_STEP = 1.05
"""Each member of the front is at least this many times the size of the one before."""
FRONT_ROWS = 16_384
"""The rows to which the members other than the chosen one are fitted."""
_SMALL_TERM, _LEAST_GAIN = 0.05, 7e-4
"""A term with under that share of the formula goes, unless it cuts the error by this share."""
_CENTRE_DIGITS = 4
"""A shift or threshold that is this short stays as it is when coefficients are rounded again."""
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
        start, stop = split_outer(tree := formula.tree)
        inner = Formula(tree[start:stop])
        sizes = term_importances({"": inner}, self.examples)
        ranked = sorted(
            inner.terms, key=lambda term: (not term.variables, -sizes[write(term.tree)])
        )
        return Formula(tree[:start] + total([term.tree for term in ranked]) + tree[stop:])

    def _is_allowed(self, formula: Formula) -> bool:
        return self.constraints.fits(formula) and self.constraints.is_safe(formula)

    def _rounded(self, formula: Formula, iterations: int) -> Formula:
        optimiser = ConstantOptimiser(formula, self.problem, self.constraints.is_safe)
        return round_constants(optimiser, iterations)

    def _simpler(self, formula: Formula) -> Formula:
        return self.constraints.grammar.respelled(formula.simplify())

    def finish(self, raw: Formula, iterations: int = 12) -> Formula | None:
        """None if it cannot be made to meet the constraints."""
        constraints, raw = self.constraints, with_round_steps(raw, self.problem)
        # Simplifying can bring in a forbidden operator, or loosen a proof.
        for formula in (self._simpler(raw), constraints.grammar.respelled(raw)):
            if not (constraints.grammar.allows(formula) and constraints.is_safe(formula)):
                continue
            formula = self._rounded(self._with_coefficients(formula), iterations)
            while (simpler := self._simpler(formula)).size < formula.size:
                if not constraints.is_safe(simpler):  # A constant became 0 or 1.
                    break
                formula = self._rounded(simpler, iterations)
            if constraints.is_plain:
                formula = self._readable(formula)
            if option := next(filter(self._is_allowed, (self.ordered(formula), formula)), None):
                return option
        return None

    def pruned(self, formula: Formula) -> Formula:
        """Without the terms that add too little to be worth reading."""
        start, stop = split_outer(tree := formula.tree)
        inner = Formula(tree[start:stop])
        sizes = term_importances({"": inner}, self.examples)
        parts = sorted((term.tree for term in inner.terms), key=lambda term: sizes[write(term)])
        least = ConstantOptimiser(formula, self.problem).fit(1)[1]
        for term in [t for t in parts if 0 < sizes[write(t)] < _SMALL_TERM * sum(sizes.values())]:
            rest = [other for other in parts if other is not term]
            trial = Formula(tree[:start] + total(rest) + tree[stop:])
            optimiser = ConstantOptimiser(trial, self.problem, self.constraints.is_safe)
            values, error, _ = optimiser.fit(2)
            if error < (1 + _LEAST_GAIN) * least:
                formula, parts, least = optimiser.formula(values), rest, error
        return formula

    def _with_coefficients(self, formula: Formula) -> Formula:
        """In a plain formula, each term that lacks one gets a coefficient while there is room."""
        start, stop = split_outer(tree := formula.tree)
        parts, room = terms(tree[start:stop]), self.constraints.max_size - formula.size
        for k, term in enumerate(parts if self.constraints.is_plain else ()):
            if room >= 2 and len(term) + 2 <= MOST_NODES - term.count("square") and is_bare(term):
                parts[k], room = with_coefficient(term), room - 2
        return Formula(tree[:start] + total(parts) + tree[stop:])

    def _readable(self, formula: Formula) -> Formula:
        """Respelling makes long coefficients, which are rounded again round the fixed centres."""
        if (better := readable(formula, self.problem, self._is_allowed)) == formula:
            return tidied(formula)
        pairs = pairwise(better.tree)
        fixed = {
            c.value
            for c, op in pairs
            if isinstance(c, Constant) and op in ("add", "sub", "min", "max")
        }
        fixed = {value for value in fixed if float(f"{value:.{_CENTRE_DIGITS}g}") == value}
        optimiser = ConstantOptimiser(
            better, self.problem, self.constraints.is_safe, fixed.__contains__
        )
        return tidied(round_constants(optimiser, 1))

    def _sampled(self) -> "Postprocessor":
        if (rows := len(self.problem.y)) <= FRONT_ROWS:
            return self
        picks = np.sort(np.random.default_rng(0).choice(rows, FRONT_ROWS, replace=False))
        return replace(self, problem=self.problem.rows(picks))

    def front(self, result: SearchResult, budget: Budget) -> tuple[int, list[Formula]]:
        """The chosen size, and the formulas. When time runs out, the largest are left out."""
        chosen, *others = _worth_finishing(result)
        full = replace(self, problem=result.soft_targets) if result.soft_targets else self
        brief, grace = full._sampled(), budget.elapsed + _GRACE
        default = None
        if self.constraints.is_plain:
            default = full.finish(brief.pruned(self._simpler(chosen)))
        default = default or full.finish(chosen)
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
