"""A restart: one chain on its own transform of the data, which lives as long as it improves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from termwise.runtime.budget import Work
from termwise.runtime.checkpoint import checkpointable
from termwise.search.annealing import Chain, ChainRunner, EpochSpec, Front
from termwise.search.laws import hyperparameters as tuned
from termwise.search.laws.context import LawContext
from termwise.search.laws.decomposition import Subproblem, draw_subproblem
from termwise.search.laws.hyperparameters import PARSIMONY
from termwise.search.laws.linear_seeds import power_laws
from termwise.search.laws.transforms import draw_transform
from termwise.selection.description_length import node_price

_GROWING, _SHRUNK = 0.65, 0.6
"""The share of an epoch in which a formula grows, and the share of its size that it ends with."""


def _cost(front: Front) -> float:
    return front.cost(front.best(PARSIMONY), PARSIMONY) if front.members else math.inf


def leader(
    front: Front, scatter: float, random: np.random.Generator, shift: float = -0.5
) -> np.ndarray:
    """The best program at a random parsimony."""
    return front.program(front.best(PARSIMONY * random.lognormal(shift, scatter)))


@checkpointable
@dataclass
class Restart:
    chain: Chain
    transform: int | None = None
    """The seed of its transform. Without one it works on the target itself."""
    is_relative: bool = False
    """In that case, whether it weighs errors relatively."""
    subproblem: Subproblem | None = None
    """The part of a formula whose values it fits, in place of the target."""
    max_size: float = math.inf
    """Some stay small, since an approximation needs more nodes than a short law does."""
    front: Front = field(default_factory=Front)
    stale: int = 0

    @classmethod
    def draw(
        cls,
        whole: ChainRunner,
        fronts: Sequence[Front],
        is_exact: bool,
        random: np.random.Generator,
    ) -> "Restart":
        """`fronts` are the best so far, by absolute and by relative errors."""
        seed, transform = random.integers(2**62, size=2).tolist()
        front, grammar = fronts[is_relative := bool(random.integers(2))], whole.space.grammar
        chain = Chain(whole.constant, seed, tuned.CHAINS.fewest_rows, PARSIMONY)
        warm_share = tuned.EXACT_WARM_SHARE if is_exact else tuned.WARM_SHARE
        if front.members and random.random() < warm_share:
            return cls(replace(chain, program=leader(front, 1.0, random)), None, is_relative)
        restart = cls(chain, transform)
        if random.random() < tuned.SMALL_SHARE:
            restart.max_size = int(random.integers(*tuned.SMALL_SIZES))
        if front.members and random.random() < tuned.SUBPROBLEM_SHARE:
            restart.subproblem = draw_subproblem(whole.problem, leader(front, 0.5, random), random)
        if not restart.subproblem:
            problem = draw_transform(whole.problem, grammar, transform).problem
            chain.program = replace(whole, problem=problem).constant
            if random.random() < tuned.POWER_SHARE and (products := power_laws(problem)[:2]):
                product = products[random.integers(len(products))]
                if product.size < whole.space.max_size / 2 and grammar.allows(product):
                    chain.program = problem.program(product)
        return restart

    @property
    def is_alive(self) -> bool:
        return self.stale < tuned.STALE_EPOCHS

    def grown(self, runner: ChainRunner, allowance: Work) -> tuple["Restart", Work]:
        """After growing one of its best formulas, and shrinking it again."""
        chain, front, random = self.chain, Front(), np.random.default_rng(self.chain.seed + 1)
        front.absorb(self.front)
        if front.members:
            chain = replace(chain, program=leader(front, 0.8, random, shift=0))
        start, exact, done = len(chain.program), front.least(10 * runner.exact), np.zeros(3)
        top = start + random.uniform(*tuned.GROWTH)
        top = min(top, runner.space.max_size - 4, exact + 8, self.max_size)
        phases = {(min(start + 4, top), top): _GROWING, (top, _SHRUNK * top): 1 - _GROWING}
        for sizes, share in phases.items():
            work = Work(*(share * amount for amount in allowance))
            chain, found, work = runner.run(chain, EpochSpec(work, sizes, tuned.TEMPERATURE, 1.0))
            front.absorb(found)
            done += work
        stale = 0 if _cost(front) < _cost(self.front) - tuned.LEAST_GAIN else self.stale + 1
        return replace(self, chain=chain, front=front, stale=stale), Work(*done.tolist())


def run_epoch(context: LawContext, job: tuple[Restart, Work]) -> tuple[Restart, list[Front], Work]:
    """The restart after an epoch, its new finds as whole formulas, and its work."""
    before, allowance = job
    runner, part, transform = context.runners[before.is_relative], before.subproblem, None
    if before.transform is not None:
        problem, space = part.problem(runner.problem) if part else runner.problem, runner.space
        transform = draw_transform(problem, space.grammar, before.transform)
        # A part or a function of the target may run against a monotonic constraint on the whole.
        domain = space.domain.only(part.columns) if part else space.domain
        space = replace(space, domain=domain, signs=space.signs[:0])
        runner = ChainRunner(transform.problem, space, runner.budget)
    after, done = before.grown(runner, allowance)
    front, finds = after.front, []
    for size in front.best_at([*tuned.SIZE_LADDER, 2 * node_price(len(runner.problem.y))]):
        if size not in before.front.members or front.loss(size) < 0.999 * before.front.loss(size):
            program = transform.restored(front.program(size)) if transform else front.program(size)
            finds.append(part.substituted(program) if part else program)
    return after, context.scored(finds), done
