"""Runs restarts until a law is exact, only noise remains, or nothing says that there is one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from termwise.engine.programs import shape_of
from termwise.formula import Formula
from termwise.losses import Loss, robust_deviation
from termwise.problem import Problem
from termwise.runtime.budget import Work
from termwise.runtime.checkpoint import checkpointable
from termwise.runtime.context import RunContext
from termwise.search.annealing import Front, SearchResult
from termwise.search.constraints import Constraints
from termwise.search.laws import hyperparameters as tuned
from termwise.search.laws.context import LawContext
from termwise.search.laws.evidence import (
    TESTABLE_ROWS,
    error_share,
    has_few_ties,
    noise_bound,
    residuals_are_independent,
)
from termwise.search.laws.linear_seeds import polynomial_laws, power_laws
from termwise.search.laws.lookups import LookupSchedule, look_up
from termwise.search.laws.refinement import Law, refine
from termwise.search.laws.restarts import Restart, run_epoch
from termwise.search.laws.transforms import relatively
from termwise.selection.description_length import node_price

_ALL_BUT_EXACT = 300
"""In mean squared errors that float32 cannot tell from zero."""
_LEADER_NATS = 7.5
"""A formula leads if each of its nodes earns this much."""


class LawResult(NamedTuple):
    law: Law
    noise_models: list[Problem]
    """The rows that it must explain, with absolute errors and then, if its own are, relative."""
    is_confirmed: bool
    """Whether it is exact, or close and leaves only noise."""
    is_close: bool
    """Whether it fits closely, on too few rows to tell more."""
    is_settled: bool
    """Whether there is nothing left to find."""


@checkpointable
@dataclass
class _State:
    seed: int
    fronts: tuple[Front, Front] = field(default_factory=lambda: (Front(), Front()))
    """By absolute errors, and by relative ones."""
    restarts: list[Restart] = field(default_factory=list)
    best: Law | None = None
    refined: set[bytes] = field(default_factory=set)
    leaders: list[bytes] = field(default_factory=list)
    steps: float = 0
    found_at: float = 0
    review: tuple[float, float] = (0, math.inf)
    """The steps and the error when it was last asked whether to go on."""
    is_over: bool = False
    schedule: LookupSchedule = field(default_factory=LookupSchedule)

    def absorb(self, scored: Sequence[Front]) -> None:
        for front, found in zip(self.fronts, scored, strict=True):
            front.absorb(found)


@dataclass
class LawSearch:
    data: LawContext
    constraints: Constraints
    context: RunContext
    state: _State

    def _refine(self, formula: Formula, is_relative: bool) -> None:
        state, restored = self.state, self.data.rescaling.restore(formula)
        problem = self.data.originals[is_relative]
        law = refine(restored, problem, is_relative, self.constraints.allows_law)
        if law and (state.best is None or law.rank() < state.best.rank()):
            if state.best is None or law.rank() < state.best.rank(1.0):
                state.found_at = state.steps
            state.best = law

    def _refine_leaders(self) -> None:
        """Refining is slow, so it waits until a formula looks exact or has led for a round."""
        state = self.state
        before, state.leaders = state.leaders, []
        for is_relative in (False, True):
            front, runner = state.fronts[is_relative], self.data.runners[is_relative]
            price = _LEADER_NATS * node_price(len(runner.problem.y))
            for size in front.best_at([*tuned.SIZE_LADDER[:2], price, price / 3]):
                program = front.program(size)
                shape = bytes([is_relative]) + shape_of(program)
                if is_leader := size <= front.best(price):
                    state.leaders.append(shape)
                is_close = front.loss(size) < _ALL_BUT_EXACT * runner.exact
                is_due = is_close or state.is_over or (is_leader and shape in before)
                if is_due and shape not in state.refined:
                    state.refined.add(shape)
                    self._refine(runner.problem.formula(program), is_relative)

    @property
    def _error(self) -> float:
        """The least so far, as a share of the target's deviation."""
        problem, front = self.data.problem, self.state.fronts[False]
        variance = np.cov(problem.y, aweights=problem.weights, bias=True)
        return math.sqrt(min(map(front.loss, front.members), default=math.inf) / variance)

    @property
    def is_settled(self) -> bool:
        """The longer a law, the longer a shorter one is sought."""
        law, waited = self.state.best, self.state.steps - self.state.found_at
        if law is None:
            return False
        formula, problem = law.formula, self.data.originals[law.is_relative]
        if law.is_exact:
            spare = max(formula.size - 2 * len(formula.leaves) - 1, 0)
            return waited >= tuned.EXACT_PATIENCE * spare**2
        return (
            waited >= tuned.NOISY_PATIENCE * law.nats**2
            and self.state.refined.issuperset(self.state.leaders)
            and self._error < tuned.PLAUSIBLE_ERROR
            and (len(problem.y) < TESTABLE_ROWS or residuals_are_independent(formula, problem))
        )

    def _has_more_to_explain(self) -> bool:
        """Whether the table is smoother than the best formula so far can account for."""
        problem, front = self.data.problem, self.state.fronts[False]
        if self._error < tuned.CONFIRMED_ERROR and has_few_ties(problem):
            best = problem.formula(front.program(front.best(0)))
            if len(problem.y) >= TESTABLE_ROWS and not residuals_are_independent(best, problem):
                return True
        return noise_bound(problem) < tuned.NOISELESS

    def _is_promising(self) -> bool:
        """Asked afresh at each doubling of the work."""
        state, error = self.state, self._error
        steps, before = state.review
        if state.steps < 2 * steps:
            return True
        state.review = state.steps, error
        is_falling = error < min(tuned.SMALL_ERROR, tuned.FAST_FALL * before)
        return error < tuned.TINY_ERROR or is_falling or self._has_more_to_explain()

    def _round(self) -> None:
        """The lookups that are due, or else an epoch of each restart."""
        state, budget = self.state, self.context.budget
        random, lookups = np.random.default_rng(state.seed), []
        state.seed = int(random.integers(2**63))
        has_steps = budget.is_automatic or budget.most_steps - budget.steps > tuned.LOOKUP_STEPS
        if has_steps and budget.seconds - budget.elapsed > tuned.LOOKUP_SECONDS:
            lookups = state.schedule.draw(self.data.problem, state.fronts, state.steps, random)
        if not lookups:
            return self._run_restarts(random)
        for scored in self.context.executor.map(look_up, self.data, lookups):
            state.absorb(scored)
        return self._charge(sum(lookup.edits for lookup in lookups))

    def _run_restarts(self, random: np.random.Generator) -> None:
        state, (executor, budget, _, _), count = self.state, self.context, self.context.chains
        restarts = [each for each in state.restarts if each.is_alive]
        is_exact = bool(state.best and state.best.is_exact)
        while len(restarts) < count:
            restarts.append(Restart.draw(self.data.runners[0], state.fronts, is_exact, random))
        # One round may not take much more than the least share of a limit.
        steps = min(tuned.FIRST_STEPS + state.steps / count, tuned.MOST_STEPS)
        steps = steps if budget.is_automatic else min(steps, budget.most_steps / 20 / count)
        allowance = Work(steps, math.inf, budget.seconds / 10 / math.ceil(count / executor.size))
        jobs, state.restarts = [(restart, allowance) for restart in restarts], []
        for restart, scored, done in executor.map(run_epoch, self.data, jobs):
            state.restarts.append(restart)
            state.absorb(scored)
            self._charge(done.steps)

    def _charge(self, steps: float) -> None:
        budget = self.context.budget
        self.state.steps += steps
        if budget.is_automatic and self.state.steps > tuned.LEAST_SHARE * budget.most_steps:
            budget.free_steps += steps
        else:
            budget.steps += steps

    def run(self, starts: Sequence[Formula]) -> Law | None:
        _, budget, checkpoint, progress = self.context
        problem, grammar = self.data.problem, self.constraints.grammar
        products = filter(grammar.allows, map(grammar.respelled, power_laws(problem)))
        programs = map(problem.program, [*products, *map(self.data.rescaling.rescaled, starts)])
        self.state.absorb(self.data.scored(list(programs)))
        for formula in polynomial_laws(problem):
            self._refine(formula, False)
        self._refine_leaders()
        self.state.is_over = self.is_settled
        state = self.state = checkpoint.begin(self.state, budget)
        while not (state.is_over or budget.is_exhausted()):
            self._round()
            share = state.steps / budget.most_steps if budget.is_automatic else budget.spent
            is_spent = share > (tuned.MOST_EXTRA if budget.is_automatic else tuned.MOST_SHARE)
            state.is_over = is_spent or (share > tuned.LEAST_SHARE and not self._is_promising())
            if self._error < tuned.PLAUSIBLE_ERROR:
                self._refine_leaders()
            state.is_over |= self.is_settled
            checkpoint.keep(state, budget)
            progress(budget.spent)
        return state.best


def _inliers(problem: Problem, formula: Formula) -> Problem:
    residuals = problem.y - problem.values(formula)
    limit = tuned.OUTLYING * robust_deviation(residuals) + 1e-5 * np.median(np.abs(problem.y))
    return problem.rows(np.abs(residuals) <= limit)


def find_law(
    problem: Problem,
    constraints: Constraints,
    guesses: Sequence[Formula],
    pilot: SearchResult,
    context: RunContext,
    random: np.random.Generator,
) -> LawResult | None:
    """The best candidate, from the user's guesses and from what an ordinary search has found."""
    loss, problem = problem.loss, replace(problem, loss=Loss())
    if loss.is_robust:
        problem = _inliers(problem, pilot.formulas[pilot.chosen])
    is_suitable = len(problem.names) <= tuned.MOST_COLUMNS and len(problem.y) >= tuned.FEWEST_ROWS
    if not (is_suitable and loss.is_in_target_units and loss.tilt == 0.5 and np.ptp(problem.y)):
        return None
    sample = problem.rows(random.permutation(len(problem.y))[: tuned.ROWS])
    data = LawContext(sample, constraints, context.budget, random)
    search = LawSearch(data, constraints, context, _State(int(random.integers(2**63))))
    if (law := search.run([*guesses, *pilot.formulas])) is None:
        return None
    formula, error = law.formula, error_share(law.formula, problem)
    if law.is_relative and not law.is_exact:
        with np.errstate(all="ignore"):
            shares = problem.values(formula) / problem.y - 1
        error = error if np.median(np.abs(shares)) < tuned.RELATIVE_ERROR else math.inf
    leaves_noise = law.is_exact or residuals_are_independent(
        formula, data.originals[law.is_relative]
    )
    is_confirmed = error < tuned.CONFIRMED_ERROR and leaves_noise
    is_close = len(sample.y) < TESTABLE_ROWS and error < tuned.UNTESTED_ERROR
    models = [problem, relatively(problem)] if law.is_relative else [problem]
    return LawResult(law, models, is_confirmed, is_close, is_confirmed and search.is_settled)
