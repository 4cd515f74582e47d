"""Chains that work on the same rows, and take up the best of one another's models."""

import math
from dataclasses import dataclass, field

import numpy as np

from termwise.engine.gradients import Sample
from termwise.engine.programs import CONSTANT, NODE
from termwise.search.default.annealing import Plan
from termwise.search.default.budget import step_effort
from termwise.search.default.front import Front
from termwise.search.default.worker import Worker
from termwise.search.problem import Problem

MOST_ROWS = 16_384
"""The largest sample that a chain works on, and the one on which the front is compared."""
_NODE_NATS = 3.0
"""A chain's sample is large enough for a node's price to be worth this much evidence."""
_TURN_EFFORT = 1e7
"""About 10 ms of work, after which a chain draws new rows and the clock is read."""


@dataclass
class Chain:
    program: np.ndarray
    random: np.random.Generator
    rows: int
    """The size of its sample."""
    price: float = 0.05
    typical_price: float = 0.05
    seen: Front = field(default_factory=Front)
    """What it found since the last meeting; on a sample, only in its last turn."""
    judged: bool = True


def _sample(problem: Problem, start: int, rows: int) -> Sample:
    window = slice(start, start + rows)
    return Sample.of(problem.columns[:, window], problem.y[window], problem.weights[window])


class Flock:
    def __init__(
        self, problem: Problem, chains: int, worker: Worker, random: np.random.Generator
    ) -> None:
        """The problem's rows must be in random order, so that any run of them is a sample."""
        self.problem, self.recipe = problem, worker.recipe
        self.judges = _sample(problem, 0, min(len(problem.y), MOST_ROWS))
        self.column_price = 3 * max(math.log(len(problem.names) / 10), 0) / len(problem.y)
        self.exact = 1e-12 * float(np.mean(problem.y**2)) + 1e-30
        """A mean squared error that float32 cannot tell from zero."""
        constant = np.array([(CONSTANT, 0, problem.y.mean())], NODE)
        self.chains = [
            Chain(constant, stream, self.recipe.fewest_rows) for stream in random.spawn(chains)
        ]
        self.front = self.judge(constant, worker)

    @property
    def exact_size(self) -> float:
        """The size of the shortest formula that fits exactly, if there is one."""
        exact = (size for size in self.front.members if self.front.loss(size) <= 1.01 * self.exact)
        return min(exact, default=math.inf)

    def judge(self, program: np.ndarray, worker: Worker) -> Front:
        """The program, refitted to the rows on which the front is compared."""
        return worker.advance(
            program, self.judges, Plan(0, 0, 0.0, 1.0, self.column_price, self.exact)
        )[1]

    def plan_turn(self, chain: Chain, size: int, temperature: float, most: int) -> Plan:
        """Choose the chain's sample: the cheaper a node, the more rows it takes to judge one."""
        wanted = 2 ** math.ceil(math.log2(2 * _NODE_NATS / chain.typical_price))
        rows = min(
            max(min(wanted, 2 * chain.rows), chain.rows // 2, self.recipe.fewest_rows), MOST_ROWS
        )
        rows, total = 2 ** round(math.log2(rows)), len(self.problem.y)
        chain.rows = total if total <= min(1.5 * rows, MOST_ROWS) else rows
        steps = _TURN_EFFORT // step_effort(chain.rows, len(chain.program))
        steps = min(max(int(steps), 12), most)
        return Plan(steps, size, temperature, chain.price, self.column_price, self.exact)

    def take_turn(self, chain: Chain, plan: Plan, worker: Worker) -> None:
        spare = len(self.problem.y) - chain.rows
        sample = _sample(self.problem, int(chain.random.integers(spare + 1)), chain.rows)
        seed = int(chain.random.integers(2**63))
        chain.program, seen, prices = worker.advance(chain.program, sample, plan, seed)
        chain.price, chain.typical_price = prices
        if spare or not chain.judged:
            chain.seen = Front()
        chain.seen.absorb(seen)
        chain.judged = not spare

    def review(self, chain: Chain, worker: Worker) -> None:
        """Judge the best that the chain found on a sample."""
        if not chain.judged:
            seen, chain.seen, chain.judged = chain.seen, Front(), True
            prices = chain.typical_price * np.array([0.5, 4.0]) if seen.members else ()
            for size in sorted({seen.best(price) for price in prices}):
                chain.seen.absorb(self.judge(seen.program(size), worker))

    def meet(self, size: int) -> None:
        """Add the reviewed chains' finds to the front, and restart the worse half from its best."""
        price = math.exp(np.mean([math.log(chain.typical_price) for chain in self.chains]))
        costs = []
        for chain in self.chains:
            seen, chain.seen = chain.seen, Front()
            costs.append(seen.cost(seen.best(price), price) if seen.members else math.inf)
            self.front.absorb(seen)
        best = self.front.program(self.front.best(price, size + 10))
        for worse in np.argsort(costs, kind="stable")[
            math.ceil(len(costs) * self.recipe.survivors) :
        ]:
            self.chains[worse].program = best
