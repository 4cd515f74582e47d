"""Each thread's working memory, and the way from Python into the compiled chain."""

import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from termwise.engine.autodiff import Batch, Tape
from termwise.engine.cholesky import System
from termwise.engine.programs import NODE, Population, operator_node
from termwise.engine.randomness import new_stream
from termwise.engine.simd import aligned
from termwise.engine.user_operators import Calls
from termwise.search.annealing.compiled.kernel import CURRENT, BatchSpec, State, anneal
from termwise.search.annealing.compiled.moves import MoveBuffers
from termwise.search.annealing.compiled.mutation import MutationBuffers
from termwise.search.annealing.compiled.reparameterise import ABSORPTION
from termwise.search.annealing.compiled.term_search import POOL, new_pool
from termwise.search.annealing.compiled.workspace import TERM_ROOM, FitBuffers
from termwise.search.annealing.front import Front
from termwise.search.annealing.hyperparameters import Hyperparameters
from termwise.search.domain import Domain
from termwise.search.grammar import FOR_LAWS, USUAL, Grammar


@dataclass(frozen=True)
class Setup:
    """What all the chains of a search have in common."""

    domain: Domain
    max_size: int
    hyperparameters: Hyperparameters
    grammar: Grammar
    signs: np.ndarray
    """A row for each monotonic column: its position, and 1 to rise or -1 to fall."""
    _threads: threading.local = field(default_factory=threading.local, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, (self.domain, self.max_size, self.hyperparameters, self.grammar, self.signs)

    def anneal(
        self, program: np.ndarray, sample: Batch, batch_spec: BatchSpec, seed: int = 0
    ) -> tuple[np.ndarray, Front, tuple[float, float]]:
        """The program that the chain ends on, the best that it saw, and its prices."""
        if not hasattr(self._threads, "worker"):
            self._threads.worker = _Worker(self)
        state, buffers, mover = self._threads.worker.equipped(sample)
        models, archive = state.models, state.archive
        models.nodes[CURRENT, : len(program)], models.lengths[CURRENT] = program, len(program)
        archive.losses[:] = np.inf
        mover.mutator.stream[0] = seed
        parsimonies = anneal(state, buffers, mover, batch_spec, self.hyperparameters)
        return models.program(CURRENT), Front.of(archive), parsimonies


class _Worker:
    """Nothing carries over from one call to the next, so any worker may serve any chain."""

    def __init__(self, setup: Setup) -> None:
        domain, grammar, size = setup.domain, setup.grammar, setup.max_size
        self.hyperparameters, self.signs = setup.hyperparameters, setup.signs
        models = Population.empty(2, size + 2 * TERM_ROOM)
        self.room = room = models.room
        archive, notes = Population.empty(size + 1, size), np.zeros(room, ABSORPTION)
        weights = grammar.weights(USUAL if self.hyperparameters.guarded else FOR_LAWS)
        self.state = State(models, archive, notes, domain, grammar.nesting, "mul" in weights)
        self.boxes, self.tape = (
            domain.boxes.copy(),
            Tape.sized(room, Calls.sized(room, grammar.calls)),
        )
        nodes = np.array([operator_node(name, grammar.calls) for name in weights], NODE)
        self.operators = np.repeat(nodes, list(weights.values()))
        self.by_length: dict[int, tuple[FitBuffers, MoveBuffers]] = {}

    def _equip(self, sample: Batch) -> tuple[FitBuffers, MoveBuffers]:
        room, length, hyperparameters, calls = (
            self.room,
            len(sample.y),
            self.hyperparameters,
            self.tape.calls,
        )
        system = System.sized(room // 2 + 8, length)
        intervals = np.zeros((len(calls.expanded), 4), np.float32)
        values = aligned(max(length, self.state.domain.probes.shape[1]))
        mutator = MutationBuffers(
            self.operators,
            sample.columns,
            calls,
            values,
            new_stream(),
            hyperparameters.constant_free_share,
        )
        moves = np.repeat(range(len(hyperparameters.moves)), hyperparameters.moves)
        shapes, gram, shifted = np.zeros(POOL, np.int64), system.gram.copy(), np.zeros(room, NODE)
        return (
            FitBuffers(
                sample,
                self.boxes,
                self.tape,
                system,
                intervals,
                np.zeros(room),
                self.signs,
                hyperparameters.guarded,
                hyperparameters.max_periods,
            ),
            MoveBuffers(mutator, new_pool(), shapes, moves, hyperparameters.at_root, gram, shifted),
        )

    def equipped(self, sample: Batch) -> tuple[State, FitBuffers, MoveBuffers]:
        if len(sample.y) not in self.by_length:
            self.by_length[len(sample.y)] = self._equip(sample)
        buffers, mover = self.by_length[len(sample.y)]
        mutator = mover.mutator._replace(columns=sample.columns)
        return self.state, buffers._replace(sample=sample), mover._replace(mutator=mutator)
