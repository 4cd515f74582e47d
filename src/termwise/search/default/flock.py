"""Chains that work on the same rows, and take up the best of one another's models."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from termwise.search.default.chain import Chain, Ground
from termwise.search.default.front import Front
from termwise.search.journal import recorded

_SCALE_ROWS = 4096


@recorded
@dataclass
class Flock:
    chains: list[Chain]
    front: Front
    scale: float
    """The loss's scale, under which the front was judged."""

    @classmethod
    def on(cls, ground: Ground, chains: int, random: np.random.Generator) -> "Flock":
        constant, problem = ground.constant, ground.problem
        scale = problem.loss.following(problem.y, 0.0).scale
        seeds = random.integers(2**63, size=chains).tolist()
        members = [Chain(constant, seed, ground.setup.recipe.fewest_rows) for seed in seeds]
        return cls(members, ground.judge(constant, scale), scale)

    def offer(self, ground: Ground, programs: Iterable[np.ndarray]) -> None:
        for program in programs:
            self.front.absorb(ground.judge(program, self.scale))

    def meet(self, ground: Ground, finds: list[Front], size: float) -> None:
        """Restart the chains with the worse finds from the best formula of about this size."""
        price = math.exp(np.mean([math.log(chain.typical_price) for chain in self.chains]))
        costs = [seen.cost(seen.best(price), price) if seen.members else math.inf for seen in finds]
        best = self.front.program(self.front.best(price, size + 10))
        survivors = math.ceil(len(costs) * ground.setup.recipe.survivors)
        for worse in np.argsort(costs, kind="stable")[survivors:]:
            self.chains[worse].program = best
        if ground.problem.loss.family == "huber":
            rows = ground.problem.rows(slice(_SCALE_ROWS))
            scale = rows.loss.following(rows.y, rows.values(rows.formula(best))).scale
            if scale < 0.7 * self.scale:
                old, self.front, self.scale = self.front, Front(), scale
                self.offer(ground, map(old.program, old.improving()))
