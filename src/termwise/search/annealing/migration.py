"""Chains that work on the same rows, and take up the best of one another's models."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from termwise.runtime.checkpoint import checkpointable
from termwise.search.annealing.chain import Chain, ChainRunner
from termwise.search.annealing.front import Front

_SCALE_ROWS, _RESCALE_SHARE = 4096, 0.7
"""A robust loss follows the residuals of these rows, once they have shrunk to that share."""
_SIZE_SLACK = 10
"""The nodes by which a migrant may exceed the wanted size."""


@checkpointable
@dataclass
class Islands:
    chains: list[Chain]
    front: Front
    scale: float
    """The loss's scale, under which the front was scored."""

    @classmethod
    def on(cls, runner: ChainRunner, chains: int, random: np.random.Generator) -> "Islands":
        constant, problem = runner.constant, runner.problem
        scale = problem.loss.rescaled_to(problem.y, 0.0).scale
        seeds = random.integers(2**63, size=chains).tolist()
        members = [
            Chain(constant, seed, runner.space.hyperparameters.fewest_rows) for seed in seeds
        ]
        return cls(members, runner.score(constant, scale), scale)

    def seed_with(self, runner: ChainRunner, programs: Iterable[np.ndarray]) -> None:
        for program in programs:
            self.front.absorb(runner.score(program, self.scale))

    def migrate(self, runner: ChainRunner, finds: list[Front], size: float) -> None:
        """Restart the chains with the worse finds from the best formula of about this size."""
        parsimony = math.exp(np.mean([math.log(chain.typical_parsimony) for chain in self.chains]))
        costs = [
            seen.cost(seen.best(parsimony), parsimony) if seen.members else math.inf
            for seen in finds
        ]
        best = self.front.program(self.front.best(parsimony, size + _SIZE_SLACK))
        survivors = math.ceil(len(costs) * runner.space.hyperparameters.survivors)
        for worse in np.argsort(costs, kind="stable")[survivors:]:
            self.chains[worse].program = best
        if runner.problem.loss.is_robust:
            rows = runner.problem.rows(slice(_SCALE_ROWS))
            scale = rows.loss.rescaled_to(rows.y, rows.values(rows.formula(best))).scale
            if scale < _RESCALE_SHARE * self.scale:
                old, self.front, self.scale = self.front, Front(), scale
                self.seed_with(runner, map(old.program, old.improving()))
