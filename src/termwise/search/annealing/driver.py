"""The default search from start to end: a scout, then a panel where one helps, then the flock."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.search.annealing import ensemble
from termwise.search.annealing.chain import MOST_ROWS, ChainRunner
from termwise.search.annealing.distillation import taught
from termwise.search.annealing.front import Front
from termwise.search.annealing.hyperparameters import HYPERPARAMETERS, Hyperparameters
from termwise.search.annealing.migration import Islands
from termwise.search.annealing.stages import RunContext, Schedule, run_stage
from termwise.search.annealing.worker import Setup
from termwise.search.domain import Domain
from termwise.search.grammar import Grammar
from termwise.search.settings import Settings

_START_SIZE = 5
_SCOUT_SHARE, _SCOUT_SECONDS, _SCOUT_SIZE = 0.05, 0.15, 40


class Task(NamedTuple):
    problem: Problem
    groups: np.ndarray | None
    safe: np.ndarray
    """Every formula must be defined and finite while each column stays between these ends."""
    ranges: np.ndarray
    """The ends of each column in the whole table."""
    max_size: int
    grammar: Grammar
    signs: np.ndarray
    guesses: Sequence[Formula] = ()
    hyperparameters: Hyperparameters = HYPERPARAMETERS
    device: str = "cpu"


class SearchResult(NamedTuple):
    formulas: list[Formula]
    """The front, smallest first."""
    chosen: int
    """Which of them should do best on new rows."""


class Search:
    def __init__(self, task: Task, means: RunContext, seed: int) -> None:
        self.task, self.means = task, means
        self.random = np.random.default_rng(seed)
        order = self.random.permutation(rows := len(task.problem.y))
        self.problem = task.problem.rows(order)
        self.groups = None if task.groups is None else task.groups[order]
        domain = Domain.round(self.problem, task.safe, task.ranges, self.random)
        self.setup = Setup(domain, task.max_size, task.hyperparameters, task.grammar, task.signs)
        self.guesses = [self.problem.program(guess) for guess in task.guesses]
        # A node must earn one nat, and more on a handful of rows, where chance fits are common.
        self.parsimony = 2 * (1 + 3 / rows) / min(rows, MOST_ROWS)
        self.pilot, self.is_exact = Front(), False
        self.lesson: Problem | None = None
        """Rows to which the constants must stay fitted, in place of the real ones."""

    def _stage(
        self,
        problems: Sequence[Problem],
        chains: int,
        schedule: Schedule,
        seeds: Sequence[np.ndarray] = (),
    ) -> list[Front]:
        """Each problem's front. Half of the chains start from the best of the guesses."""
        runners = [ChainRunner(problem, self.setup, self.means.budget) for problem in problems]
        flocks = [Islands.on(runner, chains, self.random) for runner in runners]
        for runner, flock in zip(runners, flocks, strict=True):
            flock.seed_with(runner, self.guesses)
            start = flock.front.best(4 * self.parsimony)
            for chain in flock.chains[::2]:
                chain.program = flock.front.program(start)
            schedule = schedule._replace(sizes=(max(start, schedule.sizes[0]), schedule.sizes[1]))
            flock.seed_with(runner, seeds)
        if not self.is_exact:
            helper = None
            if self.task.device == "cuda" and chains > 2:
                from termwise.search.annealing.gpu_proposals import GpuProposer

                helper = GpuProposer(runners[0])
            flocks, self.is_exact = run_stage(runners, flocks, schedule, self.means, helper)
        return [flock.front for flock in flocks]

    def _schedule(self, share: float, climb: float) -> Schedule:
        """For that share of what is left of the budget."""
        spent = self.means.budget.spent
        return Schedule(spent + share * (1 - spent), (_START_SIZE, self.task.max_size), climb)

    def _outcome(self, front: Front, parsimony: float, limit: float = math.inf) -> SearchResult:
        sizes = front.improving()
        formulas = [self.problem.formula(front.program(size)) for size in sizes]
        return SearchResult(formulas, sizes.index(front.best(parsimony, limit)))

    def pilot_run(self) -> SearchResult:
        """A short search, which shows how well an ordinary formula does.

        Ctrl-C does not end it, so that there is a formula to keep, and one for every class.
        """
        budget = self.means.budget
        share = min(
            _SCOUT_SHARE, _SCOUT_SECONDS / budget.seconds or 1, 4000 / budget.most_steps or 1
        )
        sizes = _START_SIZE, min(_SCOUT_SIZE, self.task.max_size)
        schedule = Schedule(budget.spent + share, sizes, 0.6, 12)
        with budget.deferring_interrupt():
            (self.pilot,) = self._stage([self.problem], 2, schedule)
        return self._outcome(self.pilot, self.parsimony)

    def _has_budget(self) -> bool:
        """If a panel leaves none, it was cut short or never ran, and must decide nothing."""
        return self.means.budget.spent < 1 and not self.means.budget.is_stopped

    def run(self) -> SearchResult:
        problem, rows = self.problem, len(self.problem.y)
        parsimony, limit, chains = self.parsimony, self.task.max_size, self.means.chains
        fronts: list[Front] = []
        is_small = (
            ensemble.FEWEST_ROWS <= rows <= self.task.hyperparameters.panel_rows
            and not self.is_exact
        )
        if self.groups is not None and not self.is_exact:
            unseen = ensemble.hold_out_groups(self.groups, self.random)
            seen = [problem.rows(~held) for held in unseen]
            fronts = self._stage(seen, 1, self._schedule(0.5, 0.3))
            if self._has_budget():
                trials = list(zip(fronts, unseen, strict=True))
                limit = ensemble.one_standard_error_size(problem, self.groups, trials)
        elif is_small and problem.loss.family == "logistic":
            unseen = ensemble.hold_out_groups(np.arange(rows), self.random)
            fronts = self._stage(
                [problem.rows(~held) for held in unseen], 1, self._schedule(0.4, 0.3)
            )
            if self._has_budget():
                trials = list(zip(fronts, unseen, strict=True))
                problem = self.lesson = taught(problem, trials, self.random)
                parsimony, chains = parsimony / 8, chains // 2
        elif is_small:
            problem = ensemble.robust_if_outliers(problem)
            fronts = self._stage([problem] * ensemble.SIZE, 1, self._schedule(0.5, 0.3))
            goes_on = self._has_budget() and not self.is_exact
            if goes_on and (both := ensemble.with_consensus(problem, fronts, self.random)):
                problem, parsimony, chains = both, parsimony / 4, chains // 2
                limit = ensemble.size_limit(fronts, rows)
        seeds = [
            front.program(size)
            for front in [*fronts, self.pilot]
            if front.members
            for size in sorted(
                {front.best(parsimony * 4**k) for k in range(8 if self.is_exact else 4)}
            )
        ]
        (front,) = self._stage([problem], chains, self._schedule(1.0, 0.6), seeds)
        return self._outcome(front, parsimony, limit)


@cache
def compile_search() -> None:
    """Compile the kernel, or load it from the cache, so that no time limit has to cover that."""
    problem = Problem(("x",), np.eye(1, 3), np.arange(3.0), np.ones(3))
    domain = Domain.round(problem, np.eye(1, 2, 1), np.eye(1, 2, 1), np.random.default_rng(0))
    setup = Setup(domain, 1, HYPERPARAMETERS, Settings().grammar, np.zeros((0, 2), np.int64))
    runner = ChainRunner(problem, setup, Budget(Settings(), 3))
    runner.score(runner.constant)
