"""A lineage: one chain with its own view of the data, which lives as long as it improves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from termwise.runtime.budget import Work
from termwise.runtime.checkpoint import checkpointable
from termwise.search.annealing.chain import Chain, ChainRunner, EpochSpec
from termwise.search.annealing.front import Front
from termwise.search.annealing.hyperparameters import LAW_HYPERPARAMETERS
from termwise.search.laws.context import LawContext
from termwise.search.laws.decomposition import Subproblem, draw_subproblem
from termwise.search.laws.linear_seeds import power_laws
from termwise.search.laws.refinement import NODE_NATS
from termwise.search.laws.transforms import TargetTransform, draw_transform

PARSIMONY = 0.2
"""What a node must earn, in the logarithm of the error, for a lineage to count as improving."""
_STALE, _TEMPERATURE = 2, 0.45
_HEIRS, _SPLITS, _POWERS, _CAPPED = 0.25, 0.35, 0.4, 0.3
"""The chances that a new lineage inherits a formula, takes a part of one, starts from a product
of powers, and stays small."""


def _cost(front: Front) -> float:
    return front.cost(front.best(PARSIMONY), PARSIMONY) if front.members else math.inf


def leader(front: Front, spread: float, random: np.random.Generator) -> np.ndarray:
    """The best program at a random price of a node."""
    return front.program(front.best(PARSIMONY * random.lognormal(-0.5, spread)))


@checkpointable
@dataclass
class Restart:
    view: int
    """The seed of its view; 0 and 1 are the whole data, with absolute and relative errors."""
    chain: Chain
    subproblem: Subproblem | None = None
    """The part of a formula whose values it views, in place of the target."""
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
        """`fronts` are the best so far in views 0 and 1. An exact law has more heirs."""
        seed, kind = int(random.integers(2**62)), int(random.integers(2))
        front, grammar = fronts[kind], whole.setup.grammar

        def chain(program: np.ndarray) -> Chain:
            return Chain(program, seed, LAW_HYPERPARAMETERS.fewest_rows, PARSIMONY)

        if front.members and (random.random() < _HEIRS or (is_exact and random.random() < 0.4)):
            return cls(kind, chain(leader(front, 1.0, random)))
        view = int(random.integers(2, 2**62))
        is_splitting = front.members and random.random() < _SPLITS
        if is_splitting and (
            subproblem := draw_subproblem(whole.problem, leader(front, 0.5, random), random)
        ):
            return cls(view, chain(whole.constant), subproblem)
        problem = draw_transform(whole.problem, grammar, view).problem
        if random.random() < _POWERS and (products := power_laws(problem)[:2]):
            product = products[random.integers(len(products))]
            if product.size < whole.setup.max_size / 2 and grammar.allows(product):
                return cls(view, chain(problem.program(product)))
        return cls(view, chain(replace(whole, problem=problem).constant))

    @property
    def is_alive(self) -> bool:
        return self.stale < _STALE

    @property
    def cap(self) -> float:
        """Some stay small, since an approximation needs more nodes than a short law does."""
        is_capped = self.view > 1 and self.view % 100 < 100 * _CAPPED
        return 8 + self.view // 100 % 11 if is_capped else math.inf

    def grown(self, runner: ChainRunner, allowance: Work) -> tuple["Restart", Work]:
        """After growing one of its best formulas, and shrinking it again."""
        chain, front, random = self.chain, Front(), np.random.default_rng(self.chain.seed + 1)
        front.absorb(self.front)
        if front.members:
            parsimony = PARSIMONY * random.lognormal(0, 0.8)
            chain = replace(chain, program=front.program(front.best(parsimony)))
        start, exact, done = len(chain.program), front.least(10 * runner.exact), np.zeros(3)
        top = min(start + random.uniform(6, 24), runner.setup.max_size - 4, exact + 8, self.cap)
        for sizes, share in (((min(start + 4, top), top), 0.65), ((top, 0.6 * top), 0.35)):
            epoch = EpochSpec(
                Work(*(share * amount for amount in allowance)), sizes, _TEMPERATURE, 1.0
            )
            chain, found, work = runner.run(chain, epoch)
            front.absorb(found)
            done += work
        stale = 0 if _cost(front) < _cost(self.front) - 0.1 else self.stale + 1
        return replace(self, chain=chain, front=front, stale=stale), Work(*done.tolist())


def _runner_of(
    view: TargetTransform, subproblem: Subproblem | None, whole: ChainRunner
) -> ChainRunner:
    """It has no monotonic constraints: a part of the target, or a function of it, may run the
    other way. They are checked when its finds are judged as whole formulas."""
    setup = whole.setup
    domain = setup.domain.only(subproblem.columns) if subproblem else setup.domain
    return ChainRunner(
        view.problem, replace(setup, domain=domain, signs=setup.signs[:0]), whole.budget
    )


def run_epoch(context: LawContext, job: tuple[Restart, Work]) -> tuple[Restart, list[Front], Work]:
    """The lineage after a leg, its new finds as judged on each of the grounds, and its work."""
    (before, allowance), whole = job, context.runners[0]
    problem = before.subproblem.problem(whole.problem) if before.subproblem else whole.problem
    view = draw_transform(problem, whole.setup.grammar, before.view) if before.view > 1 else None
    runner = _runner_of(view, before.subproblem, whole) if view else context.runners[before.view]
    after, done = before.grown(runner, allowance)
    front, finds = after.front, []
    parsimonies = (
        (0.6, PARSIMONY, 0.05, 2 * NODE_NATS / len(runner.problem.y)) if front.members else ()
    )
    for size in sorted({front.best(parsimony) for parsimony in parsimonies}):
        if size not in before.front.members or front.loss(size) < 0.999 * before.front.loss(size):
            program = view.restored(front.program(size)) if view else front.program(size)
            finds.append(before.subproblem.substituted(program) if before.subproblem else program)
    return after, context.scored(finds), done
