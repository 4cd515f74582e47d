"""The default search from start to end: a scout, then a panel where one helps, then the flock."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.search.default import panel
from termwise.search.default.budget import Budget
from termwise.search.default.chain import MOST_ROWS, Ground
from termwise.search.default.flock import Flock
from termwise.search.default.front import Front
from termwise.search.default.grammar import Grammar
from termwise.search.default.recipe import RECIPE, Recipe
from termwise.search.default.region import Region
from termwise.search.default.settings import Settings
from termwise.search.default.stages import Means, Schedule, run_stage
from termwise.search.default.teacher import taught
from termwise.search.default.worker import Setup
from termwise.search.problem import Problem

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
    recipe: Recipe = RECIPE
    device: str = "cpu"


class Outcome(NamedTuple):
    formulas: list[Formula]
    """The front, smallest first."""
    chosen: int
    """Which of them should do best on new rows."""


class Search:
    def __init__(self, task: Task, means: Means, seed: int) -> None:
        self.task, self.means = task, means
        self.random = np.random.default_rng(seed)
        order = self.random.permutation(rows := len(task.problem.y))
        self.problem = task.problem.rows(order)
        self.groups = None if task.groups is None else task.groups[order]
        region = Region.round(self.problem, task.safe, task.ranges, self.random)
        self.setup = Setup(region, task.max_size, task.recipe, task.grammar, task.signs)
        self.guesses = [self.problem.program(guess) for guess in task.guesses]
        # A node must earn one nat, and more on a handful of rows, where chance fits are common.
        self.price = 2 * (1 + 3 / rows) / min(rows, MOST_ROWS)
        self.scouted, self.is_exact = Front(), False
        self.lesson: Problem | None = None
        """Rows to which the constants must stay fitted, in place of the real ones."""

    def _stage(
        self,
        problems: Sequence[Problem],
        chains: int,
        schedule: Schedule,
        offers: Sequence[np.ndarray] = (),
    ) -> list[Front]:
        """Each problem's front. Half of the chains start from the best of the guesses."""
        grounds = [Ground(problem, self.setup, self.means.budget) for problem in problems]
        flocks = [Flock.on(ground, chains, self.random) for ground in grounds]
        for ground, flock in zip(grounds, flocks, strict=True):
            flock.offer(ground, self.guesses)
            start = flock.front.best(4 * self.price)
            for chain in flock.chains[::2]:
                chain.program = flock.front.program(start)
            schedule = schedule._replace(sizes=(max(start, schedule.sizes[0]), schedule.sizes[1]))
            flock.offer(ground, offers)
        if not self.is_exact:
            helper = None
            if self.task.device == "cuda" and chains > 2:
                from termwise.search.default.prospecting import Prospector

                helper = Prospector(grounds[0])
            flocks, self.is_exact = run_stage(grounds, flocks, schedule, self.means, helper)
        return [flock.front for flock in flocks]

    def _schedule(self, share: float, climb: float) -> Schedule:
        """For that share of what is left of the budget."""
        spent = self.means.budget.spent
        return Schedule(spent + share * (1 - spent), (_START_SIZE, self.task.max_size), climb)

    def _outcome(self, front: Front, price: float, limit: float = math.inf) -> Outcome:
        sizes = front.improving()
        formulas = [self.problem.formula(front.program(size)) for size in sizes]
        return Outcome(formulas, sizes.index(front.best(price, limit)))

    def scout(self) -> Outcome:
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
            (self.scouted,) = self._stage([self.problem], 2, schedule)
        return self._outcome(self.scouted, self.price)

    def _has_budget(self) -> bool:
        """If a panel leaves none, it was cut short or never ran, and must decide nothing."""
        return self.means.budget.spent < 1 and not self.means.budget.is_stopped

    def run(self) -> Outcome:
        problem, rows = self.problem, len(self.problem.y)
        price, limit, chains = self.price, self.task.max_size, self.means.chains
        fronts: list[Front] = []
        is_small = panel.FEWEST_ROWS <= rows <= self.task.recipe.panel_rows and not self.is_exact
        if self.groups is not None and not self.is_exact:
            unseen = panel.hold_out_groups(self.groups, self.random)
            seen = [problem.rows(~held) for held in unseen]
            fronts = self._stage(seen, 1, self._schedule(0.5, 0.3))
            if self._has_budget():
                trials = list(zip(fronts, unseen, strict=True))
                limit = panel.validated_size(problem, self.groups, trials)
        elif is_small and problem.loss.family == "logistic":
            unseen = panel.hold_out_groups(np.arange(rows), self.random)
            fronts = self._stage(
                [problem.rows(~held) for held in unseen], 1, self._schedule(0.4, 0.3)
            )
            if self._has_budget():
                trials = list(zip(fronts, unseen, strict=True))
                problem = self.lesson = taught(problem, trials, self.random)
                price, chains = price / 8, chains // 2
        elif is_small:
            problem = panel.shielded(problem)
            fronts = self._stage([problem] * panel.SIZE, 1, self._schedule(0.5, 0.3))
            goes_on = self._has_budget() and not self.is_exact
            if goes_on and (both := panel.with_consensus(problem, fronts, self.random)):
                problem, price, chains = both, price / 4, chains // 2
                limit = panel.size_limit(fronts, rows)
        offers = [
            front.program(size)
            for front in [*fronts, self.scouted]
            if front.members
            for size in sorted({front.best(price * 4**k) for k in range(8 if self.is_exact else 4)})
        ]
        (front,) = self._stage([problem], chains, self._schedule(1.0, 0.6), offers)
        return self._outcome(front, price, limit)


@cache
def compile_search() -> None:
    """Compile the kernel, or load it from the cache, so that no time limit has to cover that."""
    problem = Problem(("x",), np.eye(1, 3), np.arange(3.0), np.ones(3))
    region = Region.round(problem, np.eye(1, 2, 1), np.eye(1, 2, 1), np.random.default_rng(0))
    setup = Setup(region, 1, RECIPE, Settings().grammar, np.zeros((0, 2), np.int64))
    ground = Ground(problem, setup, Budget(Settings(), 3))
    ground.judge(ground.constant)
