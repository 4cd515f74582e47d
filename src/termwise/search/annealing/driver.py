"""The default search: a pilot run; then an ensemble, where one helps; then the islands."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.model import Column
from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.runtime.context import RunContext
from termwise.search.annealing import distillation, ensemble
from termwise.search.annealing.chain import MOST_ROWS, ChainRunner
from termwise.search.annealing.compiled.hyperparameters import Hyperparameters
from termwise.search.annealing.front import Front
from termwise.search.annealing.migration import Islands
from termwise.search.annealing.space import SearchSpace
from termwise.search.annealing.stages import Schedule, run_stage
from termwise.search.constraints import Constraints
from termwise.search.linear_path import LinearFormulas
from termwise.search.plain import centring_nodes
from termwise.search.rescaling import Rescaling
from termwise.search.settings import Settings
from termwise.selection.description_length import node_price

_START_SIZE = 5
_ALWAYS_NOISY_ROWS, _NOISY_SHARE = 500, 0.3
"""A larger table is noisy if the pilot run leaves that share of its variance."""
_LEAST_FORM_WEIGHT = 0.2
_PILOT_SHARE, _PILOT_SECONDS, _PILOT_STEPS = 0.05, 0.15, 4000
"""The pilot run ends at the first of these."""
_PILOT_CHAINS, _PILOT_SIZE, _PILOT_MIGRATIONS = 2, 40, 12
_ENSEMBLE_SHARE, _ENSEMBLE_CLIMB = 0.5, 0.3
"""Its share of what is left of the budget, and the share of that in which sizes climb."""
_LADDER, _RUNGS, _EXACT_RUNGS = 4, 4, 8
"""An earlier front gives seeds at prices of a node that rise by this factor, so many times."""
_FEW_ROWS = 3
"""Chance fits are common on a handful of rows, so there a node costs more: twice on this many."""


class SearchResult(NamedTuple):
    """In the user's units."""

    formulas: list[Formula]
    """The front, smallest first."""
    chosen: int
    """Which of them has the least description length."""
    soft_targets: Problem | None = None
    """Rows to which the constants must stay fitted, in place of the real ones."""


class Annealer:
    def __init__(
        self,
        problem: Problem,
        constraints: Constraints,
        guesses: Sequence[Formula],
        context: RunContext,
        random: np.random.Generator,
        hyperparameters: Hyperparameters,
    ) -> None:
        """Half of the chains of each stage start from the best of the `guesses`."""
        self.context, self.random, self.rescaling = context, random, Rescaling.of(problem)
        self.order = random.permutation(rows := len(problem.y))
        self.problem = self.rescaling.problem(problem).rows(self.order)
        self.guesses = self._programs(guesses)
        # Given more nodes than rows, the search would find a formula for any target.
        size = min(constraints.max_size, max([rows + 2, *(guess.size for guess in guesses)]))
        if hyperparameters.term_size and not guesses:
            size -= min(centring_nodes(self.problem.columns[:, :MOST_ROWS]), 2 * (size // 25))
        constraints = replace(constraints, max_size=size)
        self.space = SearchSpace.of(
            self.problem, constraints, self.rescaling, hyperparameters, random
        )
        self.pilot, self.is_exact = Front(), False

    def _programs(self, formulas: Sequence[Formula]) -> list[np.ndarray]:
        return [self.problem.program(self.rescaling.rescaled(formula)) for formula in formulas]

    @staticmethod
    def _price(problem: Problem) -> float:
        return node_price(min(len(problem.y), MOST_ROWS)) * (1 + _FEW_ROWS / len(problem.y))

    def _stage(
        self,
        problems: Sequence[Problem],
        chains: int,
        schedule: Schedule,
        seeds: Sequence[np.ndarray] = (),
    ) -> list[Front]:
        """Each problem's front."""
        runners = [ChainRunner(problem, self.space, self.context.budget) for problem in problems]
        groups = [Islands.on(runner, chains, self.random) for runner in runners]
        for runner, islands in zip(runners, groups, strict=True):
            islands.seed_with(runner, self.guesses)
            start = islands.front.best(_LADDER * self._price(self.problem))
            for chain in islands.chains[::2]:
                chain.program = islands.front.program(start)
            schedule = schedule._replace(sizes=(max(start, schedule.sizes[0]), schedule.sizes[1]))
            islands.seed_with(runner, seeds)
        if not self.is_exact:
            groups, self.is_exact = run_stage(runners, groups, schedule, self.context)
        return [islands.front for islands in groups]

    def _schedule(self, share: float = 1.0) -> Schedule:
        """For that share of what is left of the budget."""
        spent = self.context.budget.spent
        return Schedule(spent + share * (1 - spent), (_START_SIZE, self.space.max_size))

    def _result(self, front: Front, problem: Problem, limit: float = math.inf) -> SearchResult:
        sizes = front.improving()
        formulas = [self.rescaling.restore(problem.formula(front.program(k))) for k in sizes]
        return SearchResult(formulas, sizes.index(front.best(self._price(problem), limit)))

    def pilot_run(self) -> SearchResult:
        """A short search, which shows how well an ordinary formula does.

        Ctrl-C does not end it, so that there is a formula to keep, and one for every class.
        """
        budget = self.context.budget
        shares = _PILOT_SHARE, _PILOT_SECONDS / budget.seconds, _PILOT_STEPS / budget.most_steps
        sizes = _START_SIZE, min(_PILOT_SIZE, self.space.max_size)
        schedule = Schedule(budget.spent + min(filter(None, shares)), sizes, _PILOT_MIGRATIONS)
        with budget.deferring_interrupt():
            (self.pilot,) = self._stage([self.problem], _PILOT_CHAINS, schedule)
        return self._result(self.pilot, self.problem)

    def _ensemble(self, problem: Problem, groups: np.ndarray) -> list[ensemble.Member]:
        """Independent chains, each without some of the groups."""
        unseen = ensemble.folds(groups, self.random)
        schedule = self._schedule(_ENSEMBLE_SHARE)._replace(climb=_ENSEMBLE_CLIMB)
        fronts = self._stage([problem.rows(~held) for held in unseen], 1, schedule)
        return list(map(ensemble.Member, fronts, unseen))

    def _seeds(self, fronts: Sequence[Front]) -> list[np.ndarray]:
        rungs = range(_EXACT_RUNGS if self.is_exact else _RUNGS)
        prices = [self._price(self.problem) * _LADDER ** (k - 1) for k in rungs]
        return [front.program(size) for front in fronts for size in front.best_at(prices)]

    def _is_noisy(self) -> bool:
        """Whether chance, and not the search, will limit the formula."""
        problem, most = self.problem, self.space.hyperparameters.ensemble_rows
        if not ensemble.FEWEST_ROWS <= len(problem.y) <= most:
            return False
        if len(problem.y) <= _ALWAYS_NOISY_ROWS or problem.loss.is_binary:
            return True
        return self._unexplained > _NOISY_SHARE

    @property
    def _unexplained(self) -> float:
        """The share of the loss that the pilot run left."""
        losses = [self.pilot.loss(size) for size in self.pilot.improving()]
        return losses[-1] / losses[0] if losses else 1.0

    def _price_forms(self) -> None:
        """By the real rows, since synthetic ones cannot show that a form is needed; and less where
        there is little noise for a form to fit by chance."""
        tuning, rows = self.space.hyperparameters, len(self.problem.y)
        weight = np.clip(self._unexplained / _NOISY_SHARE, _LEAST_FORM_WEIGHT, 1)
        nat = float(weight * max(tuning.form_nat, node_price(rows)))
        self.space = replace(self.space, hyperparameters=tuning._replace(form_nat=nat))

    def run(
        self, groups: np.ndarray | None, seeds: Sequence[Formula] = (), share: float = 1.0
    ) -> SearchResult:
        """With that share of what is left. Rows of one group are repeated measurements."""
        self._price_forms()
        problem, limit, chains = self.problem, math.inf, self.context.chains
        rows, budget, members = len(problem.y), self.context.budget, []
        if groups is not None:
            members = self._ensemble(problem, groups := groups[self.order])
        elif self._is_noisy():
            problem = ensemble.robust_if_outliers(problem)
            members = self._ensemble(problem, np.arange(rows))
        elif not self.is_exact:
            budget.double()
        linear, unseen = LinearFormulas.of(self.problem, self.space.max_size), None
        # An ensemble that was cut short must decide nothing.
        if members and budget.spent < 1 and not (budget.is_stopped or self.is_exact):
            unseen = ensemble.out_of_fold(self.problem, members)
            if groups is not None:
                limit = ensemble.one_standard_error_size(problem, groups, members)
            elif taught := distillation.with_soft_targets(problem, members, self.random):
                problem, chains = taught, chains // 2
                # Where ridge does as well as the members, many weak effects are real.
                if not (problem.loss.is_binary or linear.rivals(unseen)):
                    limit = ensemble.size_limit(members, rows)

        programs = self._seeds([*(member.front for member in members), self.pilot])
        lines = filter(self.space.grammar.allows, linear.seeds)
        programs += [*self._programs(seeds), *map(problem.program, lines)]
        (front,) = self._stage([problem], chains, self._schedule(share), programs)

        result = self._result(front, problem, limit)
        chosen = problem.formula(front.program(front.improving()[result.chosen]))
        may_be_linear = groups is None and not self.space.signs.size
        if may_be_linear and (line := linear.better_than(chosen, unseen)):
            path = map(self.rescaling.restore, linear.path[: linear.path.index(line) + 1])
            formulas, soft = [result.formulas[0], *path], linear.soft_targets(line)
            return SearchResult(formulas, len(formulas) - 1, self.rescaling.original(soft))
        if len(problem.y) > rows:
            soft = replace(problem, loss=self.problem.loss)
            return result._replace(soft_targets=self.rescaling.original(soft))
        return result

    def refine_guess(self) -> SearchResult:
        """With what is left of the budget, a chain from the guess and a fresh one."""
        (front,) = self._stage([self.problem], _PILOT_CHAINS, self._schedule())
        return self._result(front, self.problem)


@cache
def compile_search() -> None:
    """Compile the kernel, or load it from the cache, so that no time limit has to cover that."""
    problem = Problem(("x",), np.eye(1, 3), np.arange(3.0), np.ones(3))
    constraints = Constraints(1, Settings().grammar, {}, [Column("x")], problem.names)
    random = np.random.default_rng(0)
    space = SearchSpace.of(problem, constraints, Rescaling.of(problem), Hyperparameters(), random)
    runner = ChainRunner(problem, space, Budget())
    runner.score(runner.constant)
