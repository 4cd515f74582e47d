"""Runs lineages of short chains until a law is exact, only noise remains, or none is likely."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from termwise.engine.programs import shape_of
from termwise.formula import Formula
from termwise.runtime.budget import Work
from termwise.runtime.checkpoint import checkpointable
from termwise.search.annealing.front import Front
from termwise.search.annealing.stages import RunContext
from termwise.search.laws.context import LawContext
from termwise.search.laws.linear_seeds import power_laws
from termwise.search.laws.lookups import LookupSchedule, look_up
from termwise.search.laws.polynomials import polynomial_laws
from termwise.search.laws.refinement import (
    NODE_NATS,
    TESTABLE_ROWS,
    Law,
    refine,
    residuals_are_independent,
)
from termwise.search.laws.restarts import PARSIMONY, Restart, run_epoch

ROWS = 2048
_FIRST_STEPS, _STEPS = 190, 1000
"""The edits in a leg: few at first, since most tables hold no law."""
_LOOKUP_SECONDS, _LOOKUP_STEPS = 2.0, 80_000
"""Lookups cannot be cut short, so none starts this near a limit that the user set."""
_MOST_SHARE, _MOST_EXTRA = 0.9, 7
"""The share of a budget that a likely law may take, or the multiple of an automatic one."""


@checkpointable
@dataclass
class _State:
    seed: int
    fronts: tuple[Front, Front] = field(default_factory=lambda: (Front(), Front()))
    restarts: list[Restart] = field(default_factory=list)
    best: Law | None = None
    refined: set[bytes] = field(default_factory=set)
    leaders: list[bytes] = field(default_factory=list)
    steps: float = 0
    found_at: float = 0
    review: tuple[float, float] = (0, math.inf)
    """The steps and the error when it was last asked whether to go on."""
    is_over: bool = False
    is_settled: bool = False
    is_spent: bool = False
    schedule: LookupSchedule = field(default_factory=LookupSchedule)

    def absorb(self, scored: Sequence[Front]) -> None:
        for front, found in zip(self.fronts, scored, strict=True):
            front.absorb(found)


class LawResult(NamedTuple):
    law: Law | None
    is_settled: bool
    """Whether there is nothing left to find."""
    is_spent: bool
    """Whether it took all the budget that it may."""


class LawSearch:
    def __init__(
        self,
        context: LawContext,
        is_allowed: Callable[[Formula], bool],
        means: RunContext,
        sure_share: float,
    ) -> None:
        """It has `sure_share` of the budget whatever it finds."""
        self.context, self.is_allowed, self.means = context, is_allowed, means
        self.sure_share, self.runners, problem = sure_share, context.runners, context.problem
        self.variance = float(np.cov(problem.y, aweights=problem.weights, bias=True))

    def _refine(self, state: _State, formula: Formula, kind: int) -> None:
        restored = self.context.rescaling.restore(formula)
        law = refine(restored, self.context.originals[kind], bool(kind), self.is_allowed)
        if law and (state.best is None or law.rank() < state.best.rank()):
            if state.best is None or law.rank() < state.best.rank(1.0):
                state.found_at = state.steps
            state.best = law

    def _refine_leaders(self, state: _State, at_end: bool) -> None:
        """Refining is slow, so it waits until a formula looks exact or has led for a round."""
        before, state.leaders = state.leaders, []
        for kind, (front, runner) in enumerate(zip(state.fronts, self.runners, strict=True)):
            if not front.members:
                continue
            parsimony = 2 * NODE_NATS / len(runner.problem.y)
            for size in sorted({front.best(p) for p in (0.6, PARSIMONY, 3 * parsimony, parsimony)}):
                program = front.program(size)
                shape = bytes([kind]) + shape_of(program)
                is_close = front.loss(size) < 300 * runner.exact
                if is_leader := size <= front.best(3 * parsimony):
                    state.leaders.append(shape)
                is_due = is_close or at_end or (is_leader and shape in before)
                if is_due and shape not in state.refined:
                    state.refined.add(shape)
                    self._refine(state, runner.problem.formula(program), kind)

    def error(self, state: _State) -> float:
        """The least so far, as a share of the target's deviation."""
        losses = (state.fronts[0].loss(size) for size in state.fronts[0].members)
        return math.sqrt(min(losses, default=math.inf) / self.variance)

    def _is_settled(self, state: _State) -> bool:
        """The longer a law, the longer a shorter one is sought."""
        law, waited = state.best, state.steps - state.found_at
        if law is None:
            return False
        formula, problem = law.formula, self.context.originals[law.is_relative]
        if law.is_exact:
            return waited >= 400 * max(formula.size - 2 * len(formula.leaves) - 1, 0) ** 2
        return (
            waited >= 50 * law.nats**2
            and state.refined.issuperset(state.leaders)
            and self.error(state) < 0.3
            and (len(problem.y) < TESTABLE_ROWS or residuals_are_independent(formula, problem))
        )

    def _is_promising(self, state: _State) -> bool:
        """Asked at each doubling of the work: is the error tiny, or small and falling fast?"""
        (steps, before), error = state.review, self.error(state)
        if state.steps < 2 * steps:
            return True
        state.review = state.steps, error
        return error < 0.025 or (error < 0.12 and error < 0.8 * before)

    def _round(self, state: _State) -> None:
        """The lookups that are due, or else a leg of each lineage."""
        budget, random, lookups = self.means.budget, np.random.default_rng(state.seed), []
        state.seed = int(random.integers(2**63))
        has_steps = budget.is_automatic or budget.most_steps - budget.steps > _LOOKUP_STEPS
        if has_steps and budget.seconds - budget.elapsed > _LOOKUP_SECONDS:
            lookups = state.schedule.draw(self.context.problem, state.fronts, state.steps, random)
        if not lookups:
            return self._run_restarts(state, random)
        for scored in self.means.executor.map(look_up, self.context, lookups):
            state.absorb(scored)
        return self._charge(state, sum(lookup.edits for lookup in lookups))

    def _run_restarts(self, state: _State, random: np.random.Generator) -> None:
        executor, budget, count = self.means.executor, self.means.budget, self.means.chains
        restarts = [each for each in state.restarts if each.is_alive]
        is_exact = bool(state.best and state.best.is_exact)
        while len(restarts) < count:
            restarts.append(Restart.draw(self.runners[0], state.fronts, is_exact, random))
        steps = min(_FIRST_STEPS + state.steps / count, _STEPS)
        steps = steps if budget.is_automatic else min(steps, budget.most_steps / 20 / count)
        allowance = Work(steps, math.inf, budget.seconds / 10 / math.ceil(count / executor.size))
        jobs, state.restarts = [(restart, allowance) for restart in restarts], []
        for restart, scored, done in executor.map(run_epoch, self.context, jobs):
            state.restarts.append(restart)
            state.absorb(scored)
            self._charge(state, done.steps)

    def _charge(self, state: _State, steps: float) -> None:
        budget = self.means.budget
        state.steps += steps
        if budget.is_automatic and state.steps > self.sure_share * budget.most_steps:
            budget.free_steps += steps
        else:
            budget.steps += steps

    def run(self, seed: int, starts: Sequence[Formula]) -> LawResult:
        _, budget, checkpoint, progress = self.means
        state = _State(seed)
        problem, grammar = self.context.problem, self.runners[0].setup.grammar
        products = filter(grammar.allows, map(grammar.respelled, power_laws(problem)))
        state.absorb(self.context.scored([*map(problem.program, [*products, *starts])]))
        for formula in polynomial_laws(problem):
            self._refine(state, formula, 0)
        self._refine_leaders(state, at_end=False)
        state.is_over = state.is_settled = self._is_settled(state)
        state = checkpoint.begin(state, budget)
        while not (state.is_over or budget.is_exhausted()):
            self._round(state)
            share = state.steps / budget.most_steps if budget.is_automatic else budget.spent
            state.is_spent = share > (_MOST_EXTRA if budget.is_automatic else _MOST_SHARE)
            is_hopeless = share > self.sure_share and not self._is_promising(state)
            state.is_over = state.is_spent or is_hopeless
            if self.error(state) < 0.3:
                self._refine_leaders(state, state.is_over)
            state.is_settled = self._is_settled(state)
            state.is_over |= state.is_settled
            checkpoint.keep(state, budget)
            progress(budget.spent)
        return LawResult(state.best, state.is_settled, state.is_spent)
