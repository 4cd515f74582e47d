"""One chain's work between two rounds: turns of edits, each on a fresh sample of the rows."""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from termwise.engine.gradients import Sample
from termwise.engine.losses import FAMILIES
from termwise.engine.programs import CONSTANT, NODE
from termwise.search.default.annealing import Plan
from termwise.search.default.budget import Budget, Work, step_effort
from termwise.search.default.front import Front
from termwise.search.default.worker import Setup
from termwise.search.journal import recorded
from termwise.search.problem import Problem

MOST_ROWS = 16_384
"""The largest sample that a chain works on, and the one on which the front is compared."""
_NODE_NATS = 3.0
"""A chain's sample is large enough for a node's price to be worth this much evidence."""
_TURN_EFFORT, _TURN_STEPS = 1e7, 100
"""About 10 ms of work, after which a chain draws new rows and the clock is read."""


@recorded
@dataclass
class Chain:
    program: np.ndarray
    seed: int
    rows: int
    """The size of its sample."""
    price: float = 0.05
    typical_price: float = 0.05


class Leg(NamedTuple):
    allowance: Work
    sizes: tuple[float, float]
    """The size to hover around, at the start and at the end."""
    temperature: float
    scale: float
    """The loss's scale."""


@dataclass(frozen=True)
class Ground:
    """The rows that chains work on. They are in random order, so that any run is a sample."""

    problem: Problem
    setup: Setup
    budget: Budget

    @cached_property
    def _judges(self) -> Sample:
        return self.problem.rows(slice(MOST_ROWS)).sample()

    @cached_property
    def exact(self) -> float:
        """A mean squared error that float32 cannot tell from zero."""
        problem = self.problem.rows(slice(MOST_ROWS))
        return 1e-12 * float(np.mean(problem.weights * problem.y**2)) + 1e-30

    @property
    def constant(self) -> np.ndarray:
        problem = self.problem.rows(slice(MOST_ROWS))
        is_robust = problem.loss.family == "huber"
        mean = np.average(problem.y, weights=problem.weights)
        centre = np.quantile(problem.y, problem.loss.tilt) if is_robust else mean
        return np.array([(CONSTANT, 0, FAMILIES[problem.loss.family].link(centre))], NODE)

    def plan(self, steps: int, size: float, temperature: float, price: float) -> Plan:
        column_price = 3 * max(math.log(len(self.problem.names) / 10), 0) / len(self.problem.y)
        return Plan(steps, round(size), temperature, price, column_price, self.exact)

    def judge(self, program: np.ndarray, scale: float = 1.0) -> Front:
        """The program, refitted to the rows on which the front is compared."""
        if len(program) > self.setup.max_size:
            return Front()
        sample = self._judges._replace(scale=scale)
        return self.setup.advance(program, sample, self.plan(0, 0, 0.0, 1.0))[1]

    def _rows(self, chain: Chain) -> int:
        """The cheaper a node, the more rows it takes to judge one."""
        wanted = 2 ** math.ceil(math.log2(2 * _NODE_NATS / chain.typical_price))
        least = max(chain.rows // 2, self.setup.recipe.fewest_rows)
        rows = 2 ** round(math.log2(min(max(min(wanted, 2 * chain.rows), least), MOST_ROWS)))
        total = len(self.problem.y)
        return total if total <= min(1.5 * rows, MOST_ROWS) else rows

    def run(self, chain: Chain, leg: Leg) -> tuple[Chain, Front, Work]:
        """The chain after the leg, the best that it found, and the work that it did."""
        chain, random = replace(chain), np.random.default_rng(chain.seed)
        found, sampled, done, start = Front(), Front(), Work(0, 0, 0), time.perf_counter()
        while (share := done.share_of(leg.allowance)) < 1 and not self.budget.is_late():
            chain.rows = self._rows(chain)
            effort = step_effort(chain.rows, len(chain.program))
            most = min(leg.allowance.steps - done.steps, _TURN_STEPS)
            steps = math.ceil(min(max(_TURN_EFFORT // effort, 12), most))
            spare = len(self.problem.y) - chain.rows
            first = int(random.integers(spare + 1))
            sample = self.problem.rows(slice(first, first + chain.rows)).sample()
            size = leg.sizes[0] + share * (leg.sizes[1] - leg.sizes[0])
            chain.program, seen, (chain.price, chain.typical_price) = self.setup.advance(
                chain.program,
                sample._replace(scale=leg.scale),
                self.plan(steps, size, leg.temperature, chain.price),
                int(random.integers(2**63)),
            )
            sampled = seen if spare else Front()
            found.absorb(Front() if spare else seen)
            seconds = time.perf_counter() - start
            done = Work(done.steps + steps, done.effort + steps * effort, seconds)
        prices = chain.typical_price * np.array([0.5, 4.0]) if sampled.members else ()
        for size in sorted({sampled.best(price) for price in prices}):
            found.absorb(self.judge(sampled.program(size), leg.scale))
        chain.seed = int(random.integers(2**63))
        return chain, found, done
