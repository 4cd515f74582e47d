"""One chain's work between two rounds: edits in minibatches, each a fresh sample of the rows."""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from termwise.engine.autodiff import Batch
from termwise.engine.programs import CONSTANT, NODE
from termwise.problem import Problem
from termwise.runtime.budget import Budget, Work, step_effort
from termwise.runtime.checkpoint import checkpointable
from termwise.search.annealing.compiled.kernel import BatchSpec
from termwise.search.annealing.front import Front
from termwise.search.annealing.space import SearchSpace

MOST_ROWS = 16_384
"""The largest sample that a chain works on, and the one on which the front is compared."""
_NODE_NATS = 3.0
"""A chain's sample is large enough for a node's parsimony to be worth this much evidence."""
_BATCH_EFFORT, _BATCH_STEPS = 1e7, 100
"""About 10 ms of work, after which a chain draws new rows and the clock is read."""
_FEWEST_STEPS = 12
_RACED = (0.5, 4.0)
"""The finds that are best at these multiples of the parsimony are scored for the front."""


@checkpointable
@dataclass
class Chain:
    program: np.ndarray
    seed: int
    rows: int
    """The size of its sample."""
    parsimony: float = 0.05
    typical_parsimony: float = 0.05


class EpochSpec(NamedTuple):
    allowance: Work
    sizes: tuple[float, float]
    """The size to hover around, at the start and at the end."""
    temperature: float
    scale: float
    """The loss's scale."""


@dataclass(frozen=True)
class ChainRunner:
    """The rows that chains work on. They are in random order, so that any run is a sample."""

    problem: Problem
    space: SearchSpace
    budget: Budget

    @cached_property
    def _scoring_batch(self) -> Batch:
        return self.problem.rows(slice(MOST_ROWS)).sample()

    @cached_property
    def exact(self) -> float:
        """A mean squared error that float32 cannot tell from zero."""
        problem = self.problem.rows(slice(MOST_ROWS))
        return 1e-12 * float(np.mean(problem.weights * problem.y**2)) + 1e-30

    @property
    def constant(self) -> np.ndarray:
        problem = self.problem.rows(slice(MOST_ROWS))
        mean = np.average(problem.y, weights=problem.weights)
        centre = np.quantile(problem.y, problem.loss.tilt) if problem.loss.is_robust else mean
        return np.array([(CONSTANT, 0, problem.loss.link(centre))], NODE)

    def score(self, program: np.ndarray, scale: float = 1.0) -> Front:
        """The program, refitted to the rows on which the front is compared."""
        if len(program) > self.space.max_size:
            return Front()
        sample = self._scoring_batch._replace(scale=scale)
        return self.space.anneal(program, sample, BatchSpec(0, 0, 0.0, 1.0, self.exact))[1]

    def _rows(self, chain: Chain) -> int:
        """The cheaper a node, the more rows it takes to judge one."""
        wanted = 2 ** math.ceil(math.log2(2 * _NODE_NATS / chain.typical_parsimony))
        least = max(chain.rows // 2, self.space.hyperparameters.fewest_rows)
        rows = 2 ** round(math.log2(min(max(min(wanted, 2 * chain.rows), least), MOST_ROWS)))
        total = len(self.problem.y)
        return total if total <= min(1.5 * rows, MOST_ROWS) else rows

    def run(self, chain: Chain, epoch: EpochSpec) -> tuple[Chain, Front, Work]:
        """The chain after the epoch, the best that it found, and the work that it did."""
        chain, random = replace(chain), np.random.default_rng(chain.seed)
        found, sampled, done, start = Front(), Front(), Work(0, 0, 0), time.perf_counter()
        while (share := done.share_of(epoch.allowance)) < 1 and not self.budget.is_exhausted():
            chain.rows = self._rows(chain)
            effort = step_effort(chain.rows, len(chain.program))
            most = min(epoch.allowance.steps - done.steps, _BATCH_STEPS)
            steps = math.ceil(min(max(_BATCH_EFFORT // effort, _FEWEST_STEPS), most))
            spare = len(self.problem.y) - chain.rows
            first = int(random.integers(spare + 1))
            sample = self.problem.rows(slice(first, first + chain.rows)).sample()
            size = epoch.sizes[0] + share * (epoch.sizes[1] - epoch.sizes[0])
            chain.program, seen, (chain.parsimony, chain.typical_parsimony) = self.space.anneal(
                chain.program,
                sample._replace(scale=epoch.scale),
                BatchSpec(steps, round(size), epoch.temperature, chain.parsimony, self.exact),
                int(random.integers(2**63)),
            )
            sampled = seen if spare else Front()
            found.absorb(Front() if spare else seen)
            seconds = time.perf_counter() - start
            done = Work(done.steps + steps, done.effort + steps * effort, seconds)
        for size in sampled.best_at(chain.typical_parsimony * k for k in _RACED):
            found.absorb(self.score(sampled.program(size), epoch.scale))
        chain.seed = int(random.integers(2**63))
        return chain, found, done
