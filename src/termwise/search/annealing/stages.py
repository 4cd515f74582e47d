"""A stage of the default search: rounds of work, on a schedule of sizes and temperatures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from termwise.runtime.budget import Work
from termwise.runtime.checkpoint import checkpointable
from termwise.runtime.context import RunContext
from termwise.search.annealing.chain import Chain, ChainRunner, EpochSpec
from termwise.search.annealing.front import Front
from termwise.search.annealing.migration import Islands

_HOT, _COLD = 0.3, 0.1
"""The temperatures at the start and at the end of a stage."""
_DESCENT = 0.08
"""The last share of a stage, in which sizes fall to fill the front."""
_PATIENCE = 4000
"""Edits spent trying to shorten an exact formula before the search stops."""
_ROUND = Work(40_000, 4e9, 0.8)
"""The most in one round, so that progress is shown and kept about every second."""


class Schedule(NamedTuple):
    until: float
    """The share of the budget at which the stage ends."""
    sizes: tuple[int, int]
    migrations: int = 30
    climb: float = 0.6
    """The share of the stage in which the wanted size climbs from the one to the other."""

    def size(self, share: float) -> float:
        """It climbs to the limit, stays, and falls at the end to fill the front."""
        start, most = self.sizes
        if share > 1 - _DESCENT:
            return most * max(1 - share, 0) / _DESCENT
        return min(start + (most - start) * (share / self.climb) ** 2, most)


@checkpointable
@dataclass
class _Stage:
    groups: list[Islands]
    begin: float
    finds: list[list[Front]]
    """What each chain of each islands has found since the last migration."""
    migrations: int = 0
    exact: float = math.inf
    give_up: float = math.inf
    is_over: bool = False


def _round_of(whole: Work, part: float, is_exact: bool) -> Work:
    """That part of each of the budget's limits, cut to one round."""
    pairs = zip(whole, _ROUND, strict=True)
    work = Work(*(min(part * limit, most) if limit < math.inf else limit for limit, most in pairs))
    return work._replace(steps=min(work.steps, _PATIENCE / 2)) if is_exact else work


def _run(
    runners: Sequence[ChainRunner], job: tuple[int, Chain, EpochSpec]
) -> tuple[Chain, Front, Work]:
    return runners[job[0]].run(*job[1:])


def run_stage(
    runners: Sequence[ChainRunner],
    groups: list[Islands],
    schedule: Schedule,
    context: RunContext,
) -> tuple[list[Islands], bool]:
    """The groups at the end of the stage, and whether one of them became exact."""
    executor, budget, checkpoint, progress = context
    finds = [[Front() for _ in islands.chains] for islands in groups]
    stage = _Stage(groups, budget.spent, finds, is_over=budget.spent >= schedule.until)
    stage = checkpoint.begin(stage, budget)
    places = [(f, c) for f, islands in enumerate(groups) for c in range(len(islands.chains))]
    span, whole = schedule.until - stage.begin, budget.whole
    sharers = Work(len(places), len(places), math.ceil(len(places) / executor.size))
    while not (stage.is_over or budget.is_stopped):
        now = min((budget.spent - stage.begin) / span, 1)
        then = min((stage.migrations + 1) / schedule.migrations, 1)
        part = span * max(then - now, 0.1 / schedule.migrations)
        amounts = _round_of(whole, part, stage.exact < math.inf)
        allowance = Work(*(amount / count for amount, count in zip(amounts, sharers, strict=True)))
        then = now + min(a / b for a, b in zip(amounts, whole, strict=True) if b < math.inf) / span
        first, last = (min(schedule.size(share), stage.exact - 1) for share in (now, then))
        epoch = EpochSpec(allowance, (first, last), _HOT * (_COLD / _HOT) ** now, 1.0)
        jobs = [
            (f, stage.groups[f].chains[c], epoch._replace(scale=stage.groups[f].scale))
            for f, c in places
        ]
        for (f, c), (chain, found, done) in zip(
            places, executor.map(_run, runners, jobs), strict=True
        ):
            stage.groups[f].chains[c] = chain
            stage.groups[f].front.absorb(found)
            stage.finds[f][c].absorb(found)
            budget.steps += done.steps
            budget.effort += done.effort

        reached = (budget.spent - stage.begin) / span * schedule.migrations + 1e-6
        if reached >= stage.migrations + 1 or stage.exact < math.inf:
            stage.migrations = int(reached)
            for f, (runner, islands) in enumerate(zip(runners, stage.groups, strict=True)):
                islands.migrate(runner, stage.finds[f], last)
                stage.finds[f] = [Front() for _ in islands.chains]
        pairs = zip(runners, stage.groups, strict=True)
        if (
            shortest := min(islands.front.least(1.01 * g.exact) for g, islands in pairs)
        ) < stage.exact:
            stage.exact, stage.give_up = shortest, budget.steps + _PATIENCE
        stage.is_over = reached >= schedule.migrations or budget.steps >= stage.give_up
        checkpoint.keep(stage, budget)
        progress(min(budget.spent, schedule.until))
    return stage.groups, stage.exact < math.inf
