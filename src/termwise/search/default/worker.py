"""Each thread's working memory, and the way from Python into the compiled chain."""

import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from termwise.engine.algebra import System
from termwise.engine.calls import Calls
from termwise.engine.gradients import Sample, Tape
from termwise.engine.lanes import aligned
from termwise.engine.programs import NODE, Population, operator_node
from termwise.engine.randomness import new_stream
from termwise.search.default.annealing import CURRENT, Plan, State, advance
from termwise.search.default.front import Front
from termwise.search.default.gauge import NOTE
from termwise.search.default.grammar import FOR_LAWS, USUAL, Grammar
from termwise.search.default.moves import Editor
from termwise.search.default.mutation import Kit
from termwise.search.default.recipe import Recipe
from termwise.search.default.region import Region
from termwise.search.default.terms import POOL, new_nursery
from termwise.search.default.workspace import TERM_ROOM, Fitter


@dataclass(frozen=True)
class Setup:
    """What all the chains of a search have in common."""

    region: Region
    max_size: int
    recipe: Recipe
    grammar: Grammar
    signs: np.ndarray
    """A row for each monotonic column: its position, and 1 to rise or -1 to fall."""
    _threads: threading.local = field(default_factory=threading.local, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, (self.region, self.max_size, self.recipe, self.grammar, self.signs)

    def advance(
        self, program: np.ndarray, sample: Sample, plan: Plan, seed: int = 0
    ) -> tuple[np.ndarray, Front, tuple[float, float]]:
        """The program that the chain ends on, the best that it saw, and its prices."""
        if not hasattr(self._threads, "worker"):
            self._threads.worker = _Worker(self)
        state, fitter, editor = self._threads.worker.equipped(sample)
        models, archive = state.models, state.archive
        models.nodes[CURRENT, : len(program)], models.lengths[CURRENT] = program, len(program)
        archive.losses[:] = np.inf
        editor.kit.stream[0] = seed
        prices = advance(state, fitter, editor, plan, self.recipe)
        return models.program(CURRENT), Front.of(archive), prices


class _Worker:
    """Nothing carries over from one call to the next, so any worker may serve any chain."""

    def __init__(self, setup: Setup) -> None:
        region, grammar, size = setup.region, setup.grammar, setup.max_size
        self.recipe, self.signs = setup.recipe, setup.signs
        models = Population.empty(2, size + 2 * TERM_ROOM)
        self.room = room = models.room
        archive, notes = Population.empty(size + 1, size), np.zeros(room, NOTE)
        weights = grammar.weights(USUAL if self.recipe.guarded else FOR_LAWS)
        self.state = State(models, archive, notes, region, grammar.nesting, "mul" in weights)
        self.boxes, self.tape = (
            region.boxes.copy(),
            Tape.sized(room, Calls.sized(room, grammar.calls)),
        )
        nodes = np.array([operator_node(name, grammar.calls) for name in weights], NODE)
        self.operators = np.repeat(nodes, list(weights.values()))
        self.by_length: dict[int, tuple[Fitter, Editor]] = {}

    def _equip(self, sample: Sample) -> tuple[Fitter, Editor]:
        room, length, recipe, calls = self.room, len(sample.y), self.recipe, self.tape.calls
        system = System.sized(room // 2 + 8, length)
        intervals = np.zeros((len(calls.expanded), 4), np.float32)
        values = aligned(max(length, self.state.region.probes.shape[1]))
        kit = Kit(self.operators, sample.columns, calls, values, new_stream(), recipe.plain)
        moves = np.repeat(range(len(recipe.moves)), recipe.moves)
        shapes, gram, shifted = np.zeros(POOL, np.int64), system.gram.copy(), np.zeros(room, NODE)
        return (
            Fitter(
                sample,
                self.boxes,
                self.tape,
                system,
                intervals,
                np.zeros(room),
                self.signs,
                recipe.guarded,
                recipe.turns,
            ),
            Editor(kit, new_nursery(), shapes, moves, recipe.at_root, gram, shifted),
        )

    def equipped(self, sample: Sample) -> tuple[State, Fitter, Editor]:
        if len(sample.y) not in self.by_length:
            self.by_length[len(sample.y)] = self._equip(sample)
        fitter, editor = self.by_length[len(sample.y)]
        kit = editor.kit._replace(columns=sample.columns)
        return self.state, fitter._replace(sample=sample), editor._replace(kit=kit)
