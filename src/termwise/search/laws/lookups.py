"""When to look up the target, or parts of the best formulas so far, in a lexicon."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from termwise.engine.programs import shape_of
from termwise.search.default.front import Front
from termwise.search.journal import recorded
from termwise.search.laws.lineage import leader
from termwise.search.laws.splitting import Split, draw_split
from termwise.search.laws.terrain import Terrain
from termwise.search.problem import Problem

_FEWEST_ROWS, _MOST_COLUMNS, _PART_COLUMNS = 50, 10, 2
_FIRST, _GAP, _DRAWS = 40_000, 20_000, 6
"""The edits before the first lookups and between two rounds of them, and the parts drawn."""
_PEELS_PER_EDIT = 10


class Lookup(NamedTuple):
    split: Split | None
    seed: int
    peels: int = 20_000
    tolerance: float = 3e-3
    """A part is known only as well as the formula that it comes from."""

    @property
    def edits(self) -> float:
        """As many as take about the same time."""
        return self.peels / _PEELS_PER_EDIT


@recorded
@dataclass
class Agenda:
    due: float = _FIRST
    whole_due: float = 0
    """The edits after which parts, and the target itself, are next looked up."""
    asked: set[bytes] = field(default_factory=set)

    def draw(
        self, whole: Problem, fronts: Sequence[Front], edits: float, random: np.random.Generator
    ) -> list[Lookup]:
        """The lookups that are due after so many edits."""
        if edits < self.due or len(whole.y) < _FEWEST_ROWS:
            return []
        lookups = []
        if edits > self.whole_due and len(whole.names) <= _MOST_COLUMNS:
            self.whole_due = 2 * edits
            lookups.append(Lookup(None, int(random.integers(2**63)), 320_000, 1e-4))
        for front in [front for front in fronts if front.members] * _DRAWS:
            split = draw_split(whole, leader(front, 0.7, random), random, _PART_COLUMNS)
            if split and shape_of(split.part) not in self.asked:
                self.asked.add(shape_of(split.part))
                lookups.append(Lookup(split, int(random.integers(2**63))))
        self.due = edits + _GAP + 2 * sum(lookup.edits for lookup in lookups)
        return lookups


def look_up(terrain: Terrain, lookup: Lookup) -> list[Front]:
    """The matches, as judged. The target is peeled in the user's units, in which a law is short."""
    split, seed, peels, tolerance = lookup
    problem = split.problem(terrain.problem) if split else terrain.originals[0]
    with np.errstate(all="ignore"):
        matches = terrain.lexicon(problem).matches(problem.y, tolerance, peels, seed)
        if split:
            return terrain.judged([split.grafted(problem.program(match)) for match in matches])
        return terrain.judged([problem.program(terrain.rescaling.rescaled(m)) for m in matches])
