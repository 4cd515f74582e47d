"""One thread's working memory, and the way from Python into the compiled chain."""

import numpy as np

from termwise.engine.algebra import System
from termwise.engine.evaluation import Machine
from termwise.engine.gradients import Sample, Tape
from termwise.engine.lanes import aligned
from termwise.engine.programs import CODES, NODE, Population
from termwise.engine.randomness import new_stream
from termwise.search.default.annealing import CURRENT, Plan, State, advance
from termwise.search.default.front import Front
from termwise.search.default.gauge import NOTE
from termwise.search.default.moves import Editor
from termwise.search.default.mutation import OPERATORS, Kit
from termwise.search.default.recipe import Recipe
from termwise.search.default.region import Region
from termwise.search.default.terms import POOL, new_nursery
from termwise.search.default.workspace import TERM_ROOM, Fitter


class Worker:
    """Nothing carries over from one call to the next, so any worker may serve any chain."""

    def __init__(self, region: Region, max_size: int, recipe: Recipe) -> None:
        models = Population.empty(2, max_size + 2 * TERM_ROOM)
        self.room = room = models.room
        archive = Population.empty(max_size + 1, max_size)
        self.state = State(models, archive, np.zeros(room, NOTE), region)
        self.boxes, self.tape, self.machine = (
            region.boxes.copy(),
            Tape.sized(room),
            Machine.sized(room),
        )
        self.operators = np.repeat([CODES[name] for name in OPERATORS], list(OPERATORS.values()))
        self.recipe, self.moves = recipe, np.repeat(range(len(recipe.moves)), recipe.moves)
        self.by_length: dict[int, tuple[Fitter, Editor]] = {}

    def _equip(self, sample: Sample) -> tuple[Fitter, Editor]:
        room, length = self.room, len(sample.y)
        system = System.sized(room // 2 + 8, length)
        intervals = np.zeros((room, 2), np.float32)
        values = aligned(max(length, self.state.region.probes.shape[1]))
        kit = Kit(self.operators, sample.columns, self.machine, values, new_stream())
        shapes, gram = np.zeros(POOL, np.int64), np.zeros_like(system.gram)
        return (
            Fitter(sample, self.boxes, self.tape, system, intervals, np.zeros(room)),
            Editor(
                kit,
                new_nursery(),
                shapes,
                self.moves,
                self.recipe.at_root,
                gram,
                np.zeros(room, NODE),
            ),
        )

    def advance(
        self, program: np.ndarray, sample: Sample, plan: Plan, seed: int = 0
    ) -> tuple[np.ndarray, Front, tuple[float, float]]:
        """The program that the chain ends on, the best that it saw, and its prices."""
        if len(sample.y) not in self.by_length:
            self.by_length[len(sample.y)] = self._equip(sample)
        fitter, editor = self.by_length[len(sample.y)]
        models, archive = self.state.models, self.state.archive
        models.nodes[CURRENT, : len(program)], models.lengths[CURRENT] = program, len(program)
        archive.losses[:] = np.inf
        editor.kit.stream[0] = seed
        prices = advance(
            self.state,
            fitter._replace(sample=sample),
            editor._replace(kit=editor.kit._replace(columns=sample.columns)),
            plan,
            self.recipe,
        )
        return models.program(CURRENT), Front.of(archive), prices
