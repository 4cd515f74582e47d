"""Turns the search's programs into formulas fit to read: simple, in the user's units, rounded."""

import math
from collections.abc import Callable

import numpy as np

from termwise.fitting.dataset import Dataset
from termwise.fitting.polish import polish
from termwise.fitting.rescaling import Rescaling
from termwise.formula import Formula
from termwise.formula.tree import Constant, total
from termwise.model import Member
from termwise.model.contributions import term_importances
from termwise.search.default.driver import Outcome
from termwise.search.default.region import MARGIN

_STEP = 1.05
"""Each member of the front is at least this many times the size of the one before."""


def finishing_seconds(rows: int, max_size: int) -> float:
    """About how long `finish_front` takes."""
    return max_size * (1e-3 + 2e-7 * rows)


def _most_important_first(formula: Formula, data: Dataset) -> Formula:
    sizes = term_importances(formula, data.examples)
    ranked = sorted(formula.terms, key=lambda term: (not term.variables, -sizes[str(term)]))
    return Formula(total([term.tree for term in ranked]))


def _worth_finishing(outcome: Outcome) -> list[Formula]:
    """The chosen formula, then the smaller ones, then the larger, thinned out where they crowd."""
    kept: list[Formula] = []
    for formula in reversed(outcome.formulas):
        if not kept or formula.size * _STEP <= kept[-1].size:
            kept.append(formula)
    chosen = outcome.formulas[outcome.chosen]
    return [chosen, *(formula for formula in reversed(kept) if formula is not chosen)]


def finish_front(
    data: Dataset,
    outcome: Outcome,
    rescaling: Rescaling,
    max_size: int,
    is_late: Callable[[], bool],
) -> tuple[Formula, list[Member]]:
    """The default formula, and the front. When time runs out, the largest members are left out."""
    problem = data.problem
    ranges = data.ranges(MARGIN)

    def is_safe(formula: Formula) -> bool:
        return all(map(math.isfinite, formula.bounds(ranges)))

    def finish(formula: Formula) -> Member | None:
        formula = polish(rescaling.restore(formula).simplify(), problem, is_safe)
        while (simpler := formula.simplify()).size < formula.size:  # A constant became 0 or 1.
            formula = polish(simpler, problem, is_safe)
        formula = _most_important_first(formula, data)
        return data.member(formula) if formula.size <= max_size and is_safe(formula) else None

    mean = Formula((Constant(float(np.average(problem.y, weights=problem.weights))),))
    members = [data.member(polish(mean, problem, is_safe))]
    chosen, *others = _worth_finishing(outcome)
    default = finish(chosen)
    members += [member for formula in others if not is_late() and (member := finish(formula))]

    front: list[Member] = []
    for member in sorted(filter(None, [*members, default]), key=lambda m: (m.formula.size, m.rmse)):
        if not front or member.rmse < front[-1].rmse:
            front.append(member)
    size = default.formula.size if default else rescaling.restore(chosen).size
    return [member.formula for member in front if member.formula.size <= size][-1], front
