"""One external iteration of SGP-DT: a fresh population, evolved by mutation towards a target."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from termwise.engine.evaluation import Machine, evaluate, pack
from termwise.engine.jit import kernel
from termwise.engine.programs import CODES, Population, copy_nodes
from termwise.engine.randomness import new_stream, restart
from termwise.engine.scoring import Scorer, Target, score
from termwise.engine.selection import lexicase, tournament
from termwise.engine.simd import aligned
from termwise.engine.variation import Mutation, PrimitiveSet, initialise, mutate
from termwise.problem import Problem
from termwise.runtime.executors import ThreadExecutor
from termwise.search.sgpdt.settings import Settings

_SHARE = 5_000_000
"""The nodes x rows in a generation that repay waking one more thread."""
_BREEDING_ROWS = 600
"""Breeding and assembling a node takes as long as evaluating it on this many rows."""
_CONSTANT_CHANCE, _LEAF_CHANCE = 0.4, 0.7
"""The paper gives neither; these keep trees near the sizes that its Table 3 implies."""


class _Breeding(NamedTuple):
    mutation: Mutation
    tournament_size: int
    ranking: np.ndarray
    """The elite, best first."""
    chosen: np.ndarray
    """Each child's parent, or nothing if tournaments are to choose."""
    seed: int


@kernel
def _breed(
    parents: Population,
    children: Population,
    first: int,
    last: int,
    how: _Breeding,
    stream: np.ndarray,
) -> None:
    for child in range(first, last):
        nodes = children.nodes[child]
        if child < len(how.ranking):
            parent = how.ranking[child]
            length = copy_nodes(parents.nodes[parent], 0, parents.lengths[parent], nodes, 0)
        else:
            restart(stream, how.seed, child)
            if len(how.chosen):
                parent = how.chosen[child]
            else:
                parent = tournament(parents.losses, how.tournament_size, stream)
            source = parents.nodes[parent]
            length = mutate(source, parents.lengths[parent], nodes, how.mutation, stream)
        children.lengths[child] = length


class Evolution:
    """The working memory and threads for all the external iterations of one fit."""

    def __init__(
        self,
        train: Problem,
        settings: Settings,
        executor: ThreadExecutor,
        device: str = "cpu",
    ) -> None:
        self.train, self.settings, self.executor = train, settings, executor
        self.columns = pack(train.columns)
        self.device = None
        if device == "cuda":
            from termwise.engine.cuda.scoring import DeviceScorer

            self.device = DeviceScorer(self.columns)
        operators = np.array([CODES[name] for name in settings.operators])
        grammar = PrimitiveSet(operators, len(train.names), _CONSTANT_CHANCE, _LEAF_CHANCE)
        self.mutation = Mutation(grammar, settings.mutation_depth, float(settings.leaf_bias))
        self.streams = [new_stream() for _ in range(executor.size)]
        self._allocate(2**settings.init_depth + 2**settings.mutation_depth + 64)

    def _allocate(self, room: int) -> None:
        self.current = Population.empty(self.settings.population_size, room)
        self.spare = Population.empty(self.settings.population_size, room)
        self.scorers = [Scorer.sized(self.current) for _ in range(self.executor.size)]

    def _make_room_for_children(self) -> None:
        """Programs have no size limit, so their rows widen as they grow."""
        old = self.current
        if old.lengths.max() + 2**self.settings.mutation_depth > old.room:
            self._allocate(2 * old.room)
            self.current.nodes[:, : old.room] = old.nodes
            self.current.lengths[:], self.current.losses[:] = old.lengths, old.losses

    def _errors(self, residual: np.ndarray) -> np.ndarray:
        """Each member's absolute error on each row, after linear scaling."""
        values = aligned(len(self.current.lengths), self.columns.shape[1])
        evaluate(self.current, self.columns, Machine.sized(self.current.room), values)
        values = values[:, : len(residual)]
        shares = (self.train.weights / self.train.weights.sum()).astype(np.float32)
        wanted = (residual - np.sum(shares * residual)).astype(np.float32)
        with np.errstate(all="ignore"):
            values -= np.einsum("ij,j->i", values, shares)[:, None]
            variances = np.einsum("ij,ij,j->i", values, values, shares)
            slopes = np.einsum("ij,j->i", values, shares * wanted) / variances
            values *= np.where(self.current.losses < 1, slopes, 0)[:, None]
            values -= wanted
        return np.abs(values, out=values)

    def _next_breeding(self, residual: np.ndarray, seeds: np.ndarray) -> _Breeding:
        settings, losses = self.settings, self.current.losses
        if settings.elitism == 1:
            elite = losses.argmin(axis=0, keepdims=True)
        else:
            elite = np.argsort(losses, kind="stable")[: settings.elitism]
        by_cases = settings.selection == "lexicase"
        chosen = lexicase(self._errors(residual), seeds[1]) if by_cases else elite[:0]
        return _Breeding(self.mutation, settings.tournament_size, elite, chosen, seeds[0])

    def _advance(self, target: Target, breeding: _Breeding | None, nodes: int) -> None:
        """Breed the next generation, unless this is the first, and score it."""
        if breeding:
            self._make_room_for_children()
            self.current, self.spare = self.spare, self.current
        work = nodes * (self.columns.shape[1] + _BREEDING_ROWS)
        shares = 1 if self.device else min(self.executor.size, 1 + work // _SHARE)
        members = self.settings.population_size

        def task(share: int) -> None:
            first, last = members * share // shares, members * (share + 1) // shares
            if breeding:
                _breed(self.spare, self.current, first, last, breeding, self.streams[share])
            if self.device:
                self.device.score(self.current, target)
            else:
                score(self.current, first, last, self.columns, target, self.scorers[share])

        self.executor.run(task, shares)

    def champions(
        self, residual: np.ndarray, random: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, int]]:
        """Each generation's best program against `residual`, and its population's node count."""
        settings = self.settings
        seeds = random.integers(2**63, size=(settings.n_internal, 2))
        target = Target.of(residual, self.train.weights)
        grammar = self.mutation.grammar
        initialise(self.current, grammar, settings.init_depth, seeds[0, 0], self.streams[0])
        nodes = int(self.current.lengths.sum())
        for generation in range(settings.n_internal):
            breeding = self._next_breeding(residual, seeds[generation]) if generation else None
            self._advance(target, breeding, nodes)
            nodes = int(self.current.lengths.sum())
            yield self.current.program(int(self.current.losses.argmin())), nodes
