"""Runs the default search: its stages, the schedule of sizes and temperatures, and the threads."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from termwise.engine.threads import Team
from termwise.formula import Formula
from termwise.search.default import panel
from termwise.search.default.annealing import Plan
from termwise.search.default.budget import Budget, step_effort
from termwise.search.default.flock import MOST_ROWS, Chain, Flock
from termwise.search.default.recipe import RECIPE, Recipe
from termwise.search.default.region import Region
from termwise.search.default.worker import Worker
from termwise.search.problem import Problem, Progress

_CHAINS, _MEETINGS = 8, 30
_HOT, _COLD = 0.3, 0.1
_START_SIZE, _DESCENT = 5, 0.08
_PATIENCE = 4000
"""Edits spent trying to shorten an exact formula before the search stops."""


class Task(NamedTuple):
    problem: Problem
    groups: np.ndarray | None
    safe: np.ndarray
    """Every formula must be defined and finite while each column stays between these ends."""
    max_size: int
    recipe: Recipe = RECIPE


class Outcome(NamedTuple):
    formulas: list[Formula]
    """The front, smallest first."""
    chosen: int
    """Which of them should do best on new rows."""


def _wanted_size(share: float, climb: float, most: int) -> int:
    """The size to hover around: it climbs to the limit, stays, and falls to fill the front."""
    if share > 1 - _DESCENT:
        return round(most * (1 - share) / _DESCENT)
    return min(round(_START_SIZE + (most - _START_SIZE) * (share / climb) ** 2), most)


class _Search:
    def __init__(self, task: Task, team: Team, budget: Budget, seed: int, progress: Progress):
        self.task, self.team, self.budget, self.progress = task, team, budget, progress
        self.random = np.random.default_rng(seed)
        order = self.random.permutation(len(task.problem.y))
        self.problem = task.problem.rows(order)
        self.groups = None if task.groups is None else task.groups[order]
        region = Region.round(self.problem, task.safe, self.random)
        self.workers = [Worker(region, task.max_size, task.recipe) for _ in range(team.size)]

    def flock(self, problem: Problem, chains: int) -> Flock:
        return Flock(problem, chains, self.workers[0], self.random)

    def _each(self, do: Callable[..., None], jobs: Sequence[tuple]) -> None:
        """Call `do(*job, worker)` for every job, on whichever thread is free."""
        queue = iter(jobs)

        def work(share: int) -> None:
            for job in queue:
                do(*job, self.workers[share])

        self.team.run(work, min(self.team.size, len(jobs)))

    def _turn(self, flock: Flock, chain: Chain, plan: Plan, worker: Worker) -> None:
        if not self.budget.is_late:
            flock.take_turn(chain, plan, worker)

    def stage(self, flocks: Sequence[Flock], until: float, climb: float) -> bool:
        """Run the flocks until that share of the budget is spent; True if one became exact."""
        budget = self.budget
        pairs = [(flock, chain) for flock in flocks for chain in flock.chains]
        most_steps = math.ceil(min(budget.most_steps / len(pairs) / _MEETINGS, 100))
        begin, meetings, exact, give_up = budget.spent, 0, math.inf, math.inf
        spent, going = begin, begin < until
        while going and not budget.interrupted:
            share = (spent - begin) / (until - begin)
            size = int(min(_wanted_size(share, climb, self.task.max_size), exact - 1))
            temperature = _HOT * (_COLD / _HOT) ** share
            turns = [(f, c, f.plan_turn(c, size, temperature, most_steps)) for f, c in pairs]
            for _, chain, plan in turns:
                budget.steps += plan.steps
                budget.effort += plan.steps * step_effort(chain.rows, len(chain.program))
            self._each(self._turn, turns)
            going = budget.spent < until and budget.steps < give_up
            if share * _MEETINGS >= meetings or not going or budget.interrupted:
                meetings = int(share * _MEETINGS) + 1
                self._each(Flock.review, pairs)
                for flock in flocks:
                    flock.meet(size)
            if (shortest := min(flock.exact_size for flock in flocks)) < exact:
                exact, give_up = shortest, budget.steps + _PATIENCE
            spent = min(budget.spent, until)
            self.progress(spent)
        return exact < math.inf

    def run(self) -> Outcome:
        problem, rows = self.problem, len(self.problem.y)
        chains, limit = max(_CHAINS, self.team.size), self.task.max_size
        # A node must earn one nat, and more on a handful of rows, where chance fits are common.
        price, exact = 2 * (1 + 3 / rows) / min(rows, MOST_ROWS), False
        members: list[Flock] = []
        if self.groups is not None:
            unseen = panel.hold_out_groups(self.groups, self.random)
            members = [self.flock(problem.rows(~held), 1) for held in unseen]
            self.stage(members, 0.5, 0.3)
            trials = [(member.front, held) for member, held in zip(members, unseen, strict=True)]
            limit = panel.validated_size(problem, self.groups, trials)
        elif panel.FEWEST_ROWS <= rows <= self.task.recipe.panel_rows:
            members = [self.flock(problem, 1) for _ in range(panel.SIZE)]
            exact = self.stage(members, 0.5, 0.3)
            fronts = [member.front for member in members]
            if not exact and (both := panel.with_consensus(problem, fronts, self.random)):
                problem, price, chains = both, price / 4, chains // 2
                limit = panel.size_limit(fronts, rows)

        flock = self.flock(problem, chains)
        for member in members:
            for size in sorted({member.front.best(price * factor) for factor in (1, 4, 16, 64)}):
                flock.front.absorb(flock.judge(member.front.program(size), self.workers[0]))
        if not exact:
            self.stage([flock], 1.0, 0.6)
        sizes = flock.front.improving()
        formulas = [problem.formula(flock.front.program(size)) for size in sizes]
        return Outcome(formulas, sizes.index(flock.front.best(price, limit)))


@cache
def compile_search() -> None:
    """Compile the kernel, or load it from the cache, so that no time limit has to cover that."""
    problem = Problem(("x",), np.eye(1, 3), np.arange(3.0), np.ones(3))
    random = np.random.default_rng(0)
    Flock(problem, 0, Worker(Region.round(problem, np.eye(1, 2, 1), random), 1, RECIPE), random)


def search(task: Task, budget: Budget, seed: int, threads: int, progress: Progress) -> Outcome:
    # Without a time limit the number of chains is fixed, so that threads cannot change the result.
    with Team(threads if budget.seconds < math.inf else min(threads, _CHAINS)) as team:
        return _Search(task, team, budget, seed, progress).run()
