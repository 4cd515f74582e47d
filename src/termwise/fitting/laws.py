"""Seeks an exact law beside the ordinary search, and decides between their formulas."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from termwise.fitting.postprocess import Postprocessor
from termwise.formula import Formula
from termwise.formula.tree import Constant
from termwise.losses import Loss, robust_deviation
from termwise.model.scores import root_mean_square
from termwise.optimise.least_squares import ConstantOptimiser
from termwise.optimise.rounding import round_constants
from termwise.problem import Problem
from termwise.search.annealing.driver import Search, SearchResult
from termwise.search.annealing.ensemble import FEWEST_ROWS
from termwise.search.laws.context import LawContext
from termwise.search.laws.driver import ROWS, LawSearch
from termwise.search.laws.refinement import (
    NODE_NATS,
    TESTABLE_ROWS,
    Law,
    misfit,
    refine,
    residuals_are_independent,
)
from termwise.search.laws.snapping import is_closed_form, spelled
from termwise.search.laws.transforms import relatively
from termwise.search.rescaling import Rescaling

_MOST_COLUMNS, _FEWEST_ROWS = 100, 4
_OUTLYING = 5.0
"""The robust deviations beyond which a residual marks an outlier."""
_LOOSE = 0.05
_CONFIRMED, _PLAUSIBLE, _RELATIVE = 0.15, 0.33, 0.04
"""The most error, as a share of the target's deviation, of a law that needs no margin and of one
that has it; and the most median relative error of a law whose errors are relative."""


def _sure_share(seconds: float, max_size: int) -> float:
    """An ordinary search gains little after its first seconds, unless its formulas are huge."""
    extra = 0.04 * max(seconds - 5, 0) * min(100 / max_size, 1) if seconds < math.inf else 0.0
    return min(0.09 + extra, 0.7)


class LawFinder:
    def __init__(
        self,
        search: Search,
        postprocessor: Postprocessor,
        rescaling: Rescaling,
        pilot: SearchResult,
    ) -> None:
        """Under a robust loss, a law need not explain the scout's outliers."""
        self.search, self.postprocessor, self.rescaling = search, postprocessor, rescaling
        self.problem = replace(postprocessor.problem, loss=Loss())
        if postprocessor.problem.loss.family == "huber":
            formula = rescaling.restore(pilot.formulas[pilot.chosen])
            residuals = self.problem.y - self.problem.values(formula)
            limit = _OUTLYING * robust_deviation(residuals) + 1e-5 * np.median(
                np.abs(self.problem.y)
            )
            self.problem = self.problem.rows(np.abs(residuals) <= limit)
        self.random = np.random.default_rng(search.random.integers(2**63))
        self.law: Law | None = None
        self.is_settled = self.is_spent = False

    @property
    def applies(self) -> bool:
        problem, loss = self.problem, self.postprocessor.problem.loss
        return (
            self.search.task.hyperparameters.laws
            and loss.family in ("squared", "huber")
            and loss.tilt == 0.5
            and len(problem.names) <= _MOST_COLUMNS
            and len(problem.y) >= _FEWEST_ROWS
            and np.ptp(problem.y) > 0
        )

    def _is_allowed(self, formula: Formula) -> bool:
        constraints = self.postprocessor.constraints
        return constraints.fits(formula) and constraints.is_monotonic(formula)

    def hunt(self, outcome: SearchResult) -> None:
        """It starts from the user's guesses, and from what the ordinary search has found."""
        search, constraints = self.search, self.postprocessor.constraints
        self.sample = self.problem.rows(self.random.permutation(len(self.problem.y))[:ROWS])
        context = LawContext(self.sample, self.rescaling, search.setup, search.means.budget)
        share = _sure_share(search.means.budget.seconds, constraints.settings.max_size)
        law, is_settled, self.is_spent = LawSearch(
            context, self._is_allowed, search.means, share
        ).run(int(self.random.integers(2**63)), [*search.task.guesses, *outcome.formulas])
        if law and (self.law is None or law.rank() < self.law.rank()):
            self.law = law
        self.is_settled = (
            is_settled
            and (len(self.sample.y) >= TESTABLE_ROWS or bool(law and law.is_exact))
            and self.winner([self.rescaling.restore(f) for f in outcome.formulas]) is not None
        )

    def is_near(self, outcome: SearchResult) -> bool:
        """Whether an ordinary formula fits so well that there is probably a law to find."""
        formula = self.rescaling.restore(outcome.formulas[-1])
        return not self.is_spent and self._error(formula, self.problem) < 0.02

    @staticmethod
    def _error(formula: Formula, problem: Problem) -> float:
        y, weights = problem.y, problem.weights
        deviation = root_mean_square(y - np.average(y, weights=weights), weights)
        return root_mean_square(problem.values(formula) - y, weights) / deviation

    def _superseded(self, law: Law, rival: Formula) -> Formula | None:
        """A formula that beats an exact law is often one too, and should have neat constants."""
        refined = refine(rival, self.sample, False, self._is_allowed)
        if refined is None or refined.rank() >= law.rank():
            return None
        self.law = refined
        return self.winner([])

    def winner(self, rivals: Sequence[Formula]) -> Formula | None:
        """The finished law, if it is borne out and describes the data more briefly than these."""
        law, constraints = self.law, self.postprocessor.constraints
        if law is None or (constraints.data.groups is not None and not law.is_exact):
            return None
        problem = relatively(self.problem) if law.is_relative else self.problem
        formula = round_constants(
            ConstantOptimiser(law.formula, problem, constraints.is_monotonic, is_closed_form)
        )
        error = self._error(formula, self.problem)
        if law.is_relative and not law.is_exact:
            with np.errstate(all="ignore"):
                shares = problem.values(formula) / problem.y - 1
            error = error if np.median(np.abs(shares)) < _RELATIVE else math.inf
        sample = relatively(self.sample) if law.is_relative else self.sample
        is_confirmed = error < _CONFIRMED and (
            law.is_exact or residuals_are_independent(formula, sample)
        )
        if not (is_confirmed or (error < _PLAUSIBLE and constraints.is_safe(formula))):
            return None

        # A loose law is only another ordinary formula, and must also predict as well as those.
        is_loose = error > _LOOSE and len(problem.y) >= FEWEST_ROWS
        node_nats = 1.0 if is_loose else NODE_NATS

        def length(formula: Formula, problem: Problem) -> float:
            free = [
                n for n in formula.tree if isinstance(n, Constant) and not is_closed_form(n.value)
            ]
            return misfit(formula, problem) + node_nats * (formula.size + 2 * len(free))

        problems = (self.problem, problem)[: 1 + law.is_relative]
        mine = min(length(formula, each) for each in problems)
        if shorter := [r for r in rivals if any(length(r, p) < mine - 1e-6 for p in problems)]:
            return self._superseded(law, shorter[0]) if law.is_exact else None
        # The neat constants of a mere approximation are accidents. Where there are too few rows
        # to test, a close fit keeps them, and its margin too.
        if not (is_confirmed or (len(sample.y) < TESTABLE_ROWS and error < _LOOSE)):
            return self.postprocessor.finish(formula)
        options = map(self.postprocessor.ordered, (spelled(formula), formula.simplify()))
        allowed = (
            f for f in options if self._is_allowed(f) and (is_confirmed or constraints.is_safe(f))
        )
        return next(allowed, formula)
