"""Each thread's working memory, and the way from Python into the compiled chain."""

import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from termwise.engine.autodiff import Batch, Tape
from termwise.engine.cholesky import System
from termwise.engine.programs import NAMES, NODE, SQUARE, Population, operator_node
from termwise.engine.randomness import new_stream
from termwise.engine.simd import aligned
from termwise.engine.user_operators import Calls
from termwise.formula.features import Variable
from termwise.formula.operators import OPERATORS, Operator
from termwise.model.domain import MARGIN
from termwise.problem import Problem
from termwise.search.annealing.compiled.hyperparameters import Hyperparameters
from termwise.search.annealing.compiled.kernel import CURRENT, BatchSpec, anneal
from termwise.search.annealing.compiled.reparameterise import ABSORPTION
from termwise.search.annealing.compiled.term_search import POOL, new_pool
from termwise.search.annealing.compiled.workspace import (
    TERM_ROOM,
    FitBuffers,
    MoveBuffers,
    MutationBuffers,
    Rules,
    State,
)
from termwise.search.annealing.front import Front
from termwise.search.constraints import Constraints
from termwise.search.domain import Domain
from termwise.search.grammar import Grammar
from termwise.search.rescaling import Rescaling
from termwise.selection.description_length import (
    FUNCTION_IN_FUNCTION_NATS,
    TRANSCENDENTAL,
    column_nats,
)

_MARGIN_SLACK = 1.05
"""The search's margin is a little wider, to leave room for rounding the constants."""
_EXCESS_NATS = np.array([0, 0, *(OPERATORS.get(name, Operator).nats - 1.0 for name in NAMES[2:])])
_EXCESS_NATS[SQUARE] -= 1  # It counts as two nodes.


@dataclass(frozen=True)
class SearchSpace:
    """What all the chains of a search have in common."""

    domain: Domain
    max_size: int
    hyperparameters: Hyperparameters
    grammar: Grammar
    signs: np.ndarray
    """A row for each monotonic column: its position, and 1 to rise or -1 to fall."""
    _threads: threading.local = field(default_factory=threading.local, init=False)

    @classmethod
    def of(
        cls,
        problem: Problem,
        constraints: Constraints,
        rescaling: Rescaling,
        hyperparameters: Hyperparameters,
        random: np.random.Generator,
    ) -> "SearchSpace":
        """The problem has been rescaled, and the constraints have not."""
        leaves = list(map(Variable.of, problem.names))
        safe, ranges = (
            rescaling.apply(np.array(list(constraints.ranges(leaves, margin).values())))
            for margin in (_MARGIN_SLACK * MARGIN, 0)
        )
        signs = [(problem.names.index(key), sign) for key, sign in constraints.signs.items()]
        domain, table = (
            Domain.around(problem, safe, ranges, random),
            np.array(signs, np.int64).reshape(-1, 2),
        )
        return cls(domain, constraints.max_size, hyperparameters, constraints.grammar, table)

    @property
    def rules(self) -> Rules:
        domain, grammar = self.domain, self.grammar
        return Rules(
            self.hyperparameters,
            grammar.nesting,
            "mul" in grammar.weights(self.hyperparameters.operator_weights),
            self.signs,
            _EXCESS_NATS,
            np.array([name in TRANSCENDENTAL for name in NAMES]),
            FUNCTION_IN_FUNCTION_NATS,
            column_nats(len(domain.extra)),
            domain.is_in_target_units,
            domain.sources,
            domain.is_yes_or_no,
            domain.extra,
            domain.probes,
            domain.low,
            domain.high,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return SearchSpace, (
            self.domain,
            self.max_size,
            self.hyperparameters,
            self.grammar,
            self.signs,
        )

    def anneal(
        self, program: np.ndarray, sample: Batch, batch_spec: BatchSpec, seed: int = 0
    ) -> tuple[np.ndarray, Front, tuple[float, float]]:
        """The program that the chain ends on, the best that it saw, and its parsimonies."""
        if not hasattr(self._threads, "worker"):
            self._threads.worker = _Worker(self)
        state, buffers, mover = self._threads.worker.equipped(sample)
        models, archive = state.models, state.archive
        models.nodes[CURRENT, : len(program)], models.lengths[CURRENT] = program, len(program)
        archive.losses[:] = np.inf
        mover.mutator.stream[0] = seed
        parsimonies = anneal(state, buffers, mover, batch_spec)
        return models.program(CURRENT), Front.of(archive), parsimonies


class _Worker:
    """Nothing carries over from one call to the next, so any worker may serve any chain."""

    def __init__(self, space: SearchSpace) -> None:
        grammar, size, self.rules = space.grammar, space.max_size, space.rules
        models = Population.empty(2, size + 2 * TERM_ROOM)
        self.room = room = models.room
        self.state = State(models, Population.empty(size + 1, size), np.zeros(room, ABSORPTION))
        self.boxes = space.domain.boxes.copy()
        self.tape = Tape.sized(room, Calls.sized(room, grammar.calls))
        weights = grammar.weights(space.hyperparameters.operator_weights)
        if len(space.signs):  # A step has no slope from which to prove its direction.
            weights.pop("greater", None)
        nodes = np.array([operator_node(name, grammar.calls) for name in weights], NODE)
        self.operators = np.repeat(nodes, list(weights.values()))
        self.by_length: dict[int, tuple[FitBuffers, MoveBuffers]] = {}

    def _equip(self, sample: Batch) -> tuple[FitBuffers, MoveBuffers]:
        room, rules, calls = self.room, self.rules, self.tape.calls
        system = System.sized(room // 2 + 8, len(sample.y))
        intervals = np.zeros((len(calls.expanded), 4), np.float32)
        values = aligned(max(len(sample.y), rules.probes.shape[1]))
        share, counts = rules.hyperparameters.constant_free_share, rules.hyperparameters.moves
        mutator = MutationBuffers(
            self.operators,
            sample.columns,
            calls,
            values,
            new_stream(),
            share,
            rules.hyperparameters.term_size > 0,
        )
        moves, shapes = np.repeat(range(len(counts)), counts), np.zeros(POOL, np.int64)
        return (
            FitBuffers(rules, sample, self.boxes, self.tape, system, intervals, np.zeros(room)),
            MoveBuffers(
                mutator, new_pool(), shapes, moves, system.gram.copy(), np.zeros(room, NODE)
            ),
        )

    def equipped(self, sample: Batch) -> tuple[State, FitBuffers, MoveBuffers]:
        if len(sample.y) not in self.by_length:
            self.by_length[len(sample.y)] = self._equip(sample)
        buffers, mover = self.by_length[len(sample.y)]
        mutator = mover.mutator._replace(columns=sample.columns)
        return self.state, buffers._replace(sample=sample), mover._replace(mutator=mutator)
