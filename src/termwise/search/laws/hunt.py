"""Runs lineages of short chains until a law is exact, only noise remains, or none is likely."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.search.default.budget import Work
from termwise.search.default.chain import Chain, Ground, Leg
from termwise.search.default.front import Front
from termwise.search.default.recipe import LAW_RECIPE
from termwise.search.default.stages import Means
from termwise.search.default.worker import Setup
from termwise.search.journal import recorded
from termwise.search.laws.powers import power_laws
from termwise.search.laws.refining import NODE_NATS, Law, leaves_only_noise, refine
from termwise.search.laws.splitting import Split, draw_split
from termwise.search.laws.views import draw_view, relatively
from termwise.search.problem import Problem

ROWS, MOST_SIZE = 2048, 76
_LINEAGES = 8
_FIRST_STEPS, _STEPS = 190, 1000
"""The edits in a leg: few at first, since most tables hold no law."""
_PRICE = 0.2
"""What a node must earn, in the logarithm of the error, for a lineage to count as improving."""
_STALE, _TEMPERATURE = 2, 0.45
_HEIRS, _SPLITS, _CAPPED = 0.25, 0.35, 0.3
"""The chances that a new lineage inherits a formula, takes a part of one, and stays small."""
_MOST_SHARE, _MOST_EXTRA = 0.9, 6
"""The share of a budget that a likely law may take, or the multiple of an automatic one."""


@recorded
@dataclass
class _Lineage:
    view: int
    """The seed of its view; 0 and 1 are the whole data, with absolute and relative errors."""
    chain: Chain
    front: Front = field(default_factory=Front)
    stale: int = 0
    split: Split | None = None
    """The part of a formula whose values it views, in place of the target."""


@recorded
@dataclass
class _State:
    seed: int
    fronts: tuple[Front, Front] = field(default_factory=lambda: (Front(), Front()))
    lineages: list[_Lineage] = field(default_factory=list)
    best: Law | None = None
    refined: set[bytes] = field(default_factory=set)
    leaders: list[bytes] = field(default_factory=list)
    steps: float = 0
    found_at: float = 0
    review: tuple[float, float] = (0, math.inf)
    """The steps and the error when it was last asked whether to go on."""
    is_over: bool = False
    is_settled: bool = False
    is_spent: bool = False


class Verdict(NamedTuple):
    law: Law | None
    is_settled: bool
    """Whether there is nothing left to find."""
    is_spent: bool
    """Whether it took all the budget that it may."""


def _cost(front: Front) -> float:
    return front.cost(front.best(_PRICE), _PRICE) if front.members else math.inf


def _cap(lineage: _Lineage) -> float:
    """Some lineages stay small, since an approximation needs more nodes than a short law does."""
    is_capped = lineage.view > 1 and lineage.view % 100 < 100 * _CAPPED
    return 8 + lineage.view // 100 % 11 if is_capped else math.inf


def _leg(
    grounds: Sequence[Ground], job: tuple[_Lineage, Work]
) -> tuple[_Lineage, list[Front], Work]:
    """Grow the lineage's formula and shrink it again; judge its best on the whole data."""
    (lineage, allowance), whole = job, grounds[0]
    split = lineage.split
    problem = split.problem(whole.problem) if split else whole.problem
    view = draw_view(problem, whole.setup.grammar, lineage.view) if lineage.view > 1 else None
    ground = replace(whole, problem=view.problem) if view else grounds[lineage.view]
    chain, front, random = lineage.chain, Front(), np.random.default_rng(lineage.chain.seed + 1)
    front.absorb(lineage.front)
    if front.members:
        chain = replace(chain, program=front.program(front.best(_PRICE * random.lognormal(0, 0.8))))
    start, exact = len(chain.program), front.least(10 * ground.exact)
    top = min(start + random.uniform(6, 24), whole.setup.max_size - 4, exact + 8, _cap(lineage))
    done = np.zeros(3)
    for sizes, share in (((min(start + 4, top), top), 0.65), ((top, 0.6 * top), 0.35)):
        leg = Leg(Work(*(share * amount for amount in allowance)), sizes, _TEMPERATURE, 1.0)
        chain, found, work = ground.run(chain, leg)
        front.absorb(found)
        done += work
    prices = (0.6, _PRICE, 0.05, 2 * NODE_NATS / len(ground.problem.y)) if front.members else ()
    judged = [Front(), Front()]
    for size in sorted({front.best(price) for price in prices}):
        if size not in lineage.front.members or front.loss(size) < 0.999 * lineage.front.loss(size):
            program = view.restored(front.program(size)) if view else front.program(size)
            program = split.grafted(program) if split else program
            for verdicts, judge in zip(judged, grounds, strict=True):
                verdicts.absorb(judge.judge(program))
    stale = 0 if _cost(front) < _cost(lineage.front) - 0.1 else lineage.stale + 1
    return _Lineage(lineage.view, chain, front, stale, split), judged, Work(*done.tolist())


class Hunt:
    def __init__(
        self,
        problem: Problem,
        original: Problem,
        restore: Callable[[Formula], Formula],
        is_allowed: Callable[[Formula], bool],
        setup: Setup,
        means: Means,
    ) -> None:
        """`restore` carries a formula for the rescaled `problem` over to the `original` rows."""
        self.restore, self.is_allowed, self.means = restore, is_allowed, means
        # Here each constant counts as several nodes.
        size = min(MOST_SIZE, 2 * setup.max_size + 2)
        setup = Setup(setup.region, size, LAW_RECIPE, setup.grammar, setup.signs)
        self.originals = original, relatively(original)
        rescaled = problem, replace(problem, weights=self.originals[1].weights)
        self.grounds = [Ground(each, setup, means.budget) for each in rescaled]
        self.variance = float(np.cov(problem.y, aweights=problem.weights, bias=True))

    def _offer(self, state: _State, formula: Formula) -> None:
        for front, ground in zip(state.fronts, self.grounds, strict=True):
            front.absorb(ground.judge(ground.problem.program(formula)))

    def _newborn(self, state: _State, random: np.random.Generator) -> _Lineage:
        """It inherits one of the best formulas so far, or starts afresh in a new view."""
        whole, seed = self.grounds[0], int(random.integers(2**62))
        kind = int(random.integers(2))
        front, is_exact = state.fronts[kind], bool(state.best and state.best.is_exact)
        if front.members and (random.random() < _HEIRS or (is_exact and random.random() < 0.4)):
            price = _PRICE * random.lognormal(-0.5, 1)
            return _Lineage(kind, Chain(front.program(front.best(price)), seed, 256, _PRICE))
        view = int(random.integers(2, 2**62))
        if front.members and random.random() < _SPLITS:
            leader = front.program(front.best(_PRICE * random.lognormal(-0.5, 0.5)))
            if split := draw_split(whole.problem, leader, random):
                return _Lineage(view, Chain(whole.constant, seed, 256, _PRICE), split=split)
        problem = draw_view(whole.problem, whole.setup.grammar, view).problem
        seeds = power_laws(problem)[:2] if random.random() < 0.4 else []
        start = replace(whole, problem=problem).constant
        if (
            seeds
            and (seed_law := seeds[random.integers(len(seeds))]).size < whole.setup.max_size / 2
        ):
            start = problem.program(seed_law) if whole.setup.grammar.allows(seed_law) else start
        return _Lineage(view, Chain(start, seed, 256, _PRICE))

    def _refine(self, state: _State, formula: Formula, kind: int) -> None:
        law = refine(self.restore(formula), self.originals[kind], bool(kind), self.is_allowed)
        if law and (state.best is None or law.rank() < state.best.rank()):
            if state.best is None or law.rank() < state.best.rank(1.0):
                state.found_at = state.steps
            state.best = law

    def _refine_leaders(self, state: _State, at_end: bool) -> None:
        """Refining is slow, so it waits until a formula looks exact or has led for a round."""
        before, state.leaders = state.leaders, []
        for kind, (front, ground) in enumerate(zip(state.fronts, self.grounds, strict=True)):
            if not front.members:
                continue
            price = 2 * NODE_NATS / len(ground.problem.y)
            for size in sorted({front.best(p) for p in (0.6, _PRICE, 3 * price, price)}):
                program = front.program(size)
                shape = bytes([kind]) + program["op"].tobytes() + program["column"].tobytes()
                is_close = front.loss(size) < 300 * ground.exact
                state.leaders += [shape] * (is_noisy := size <= front.best(3 * price))
                is_due = is_close or at_end or (shape in before and is_noisy)
                if is_due and shape not in state.refined:
                    state.refined.add(shape)
                    self._refine(state, ground.problem.formula(program), kind)

    def error(self, state: _State) -> float:
        """The least so far, as a share of the target's deviation."""
        losses = (state.fronts[0].loss(size) for size in state.fronts[0].members)
        return math.sqrt(min(losses, default=math.inf) / self.variance)

    def _is_settled(self, state: _State) -> bool:
        """The longer a law, the longer a shorter one is sought."""
        law, waited = state.best, state.steps - state.found_at
        if law is None:
            return False
        formula = law.formula
        if law.is_exact:
            return waited >= 400 * max(formula.size - 2 * len(formula.leaves) - 1, 0) ** 2
        return (
            waited >= 50 * law.nats**2
            and state.refined.issuperset(state.leaders)
            and self.error(state) < 0.3
            and leaves_only_noise(formula, self.originals[law.is_relative])
        )

    def _is_promising(self, state: _State) -> bool:
        """Asked at each doubling of the work: is the error tiny, or small and falling fast?"""
        (steps, before), error = state.review, self.error(state)
        if state.steps < 2 * steps:
            return True
        state.review = state.steps, error
        return error < 0.025 or (error < 0.12 and error < 0.8 * before)

    def run(self, seed: int, starts: Sequence[Formula], sure_share: float) -> Verdict:
        """It has `sure_share` of the budget whatever it finds."""
        crew, budget, journal, progress = self.means
        state, whole = _State(seed), self.grounds[0]
        powers = power_laws(whole.problem)
        for formula in [*powers, *starts]:
            self._offer(state, formula)
        self._refine_leaders(state, at_end=False)
        state.is_over = state.is_settled = self._is_settled(state)
        state = journal.begin(state, budget)
        automatic_steps = budget.most_steps
        while not (state.is_over or budget.is_late()):
            random = np.random.default_rng(state.seed)
            state.seed = int(random.integers(2**63))
            count = max(_LINEAGES, crew.size * (budget.seconds < math.inf))
            state.lineages = [each for each in state.lineages if each.stale < _STALE]
            state.lineages += [
                self._newborn(state, random) for _ in range(count - len(state.lineages))
            ]
            steps = min(_FIRST_STEPS + state.steps / count, _STEPS, budget.most_steps / 20 / count)
            steps = (
                min(_FIRST_STEPS + state.steps / count, _STEPS) if budget.is_automatic else steps
            )
            allowance = Work(steps, math.inf, budget.seconds / 10 / math.ceil(count / crew.size))
            jobs = [(lineage, allowance) for lineage in state.lineages]
            state.lineages = []
            for lineage, judged, done in crew.map(_leg, self.grounds, jobs):
                state.lineages.append(lineage)
                for front, found in zip(state.fronts, judged, strict=True):
                    front.absorb(found)
                state.steps += done.steps
                if budget.is_automatic and state.steps > sure_share * automatic_steps:
                    budget.free_steps += done.steps
                else:
                    budget.steps += done.steps
            share = state.steps / automatic_steps if budget.is_automatic else budget.spent
            state.is_spent = share > (_MOST_EXTRA if budget.is_automatic else _MOST_SHARE)
            is_hopeless = share > sure_share and not self._is_promising(state)
            state.is_over = state.is_spent or is_hopeless
            if self.error(state) < 0.3:
                self._refine_leaders(state, state.is_over)
            state.is_settled = self._is_settled(state)
            state.is_over |= state.is_settled
            journal.keep(state, budget)
            progress(budget.spent)
        return Verdict(state.best, state.is_settled, state.is_spent)
