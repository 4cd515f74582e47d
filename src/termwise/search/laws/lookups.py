"""When to look up the target, or parts of the best formulas so far, in an expression index."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from termwise.engine.programs import shape_of
from termwise.problem import Problem
from termwise.runtime.checkpoint import checkpointable
from termwise.search.annealing import Front
from termwise.search.laws.context import LawContext
from termwise.search.laws.decomposition import Subproblem, draw_subproblem
from termwise.search.laws.restarts import leader

_FEWEST_ROWS, _MOST_COLUMNS, _PART_COLUMNS = 50, 10, 2
_FIRST, _GAP, _DRAWS = 40_000, 20_000, 6
"""The edits before the first lookups and between two rounds of them, and the parts drawn."""
_INVERSIONS_PER_EDIT = 10


class Lookup(NamedTuple):
    subproblem: Subproblem | None
    seed: int
    inversions: int = 20_000
    tolerance: float = 3e-3
    """A part is known only as well as the formula that it comes from."""

    @property
    def edits(self) -> float:
        """As many as take about the same time."""
        return self.inversions / _INVERSIONS_PER_EDIT


@checkpointable
@dataclass
class LookupSchedule:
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
            subproblem = draw_subproblem(whole, leader(front, 0.7, random), random, _PART_COLUMNS)
            if subproblem and shape_of(subproblem.part) not in self.asked:
                self.asked.add(shape_of(subproblem.part))
                lookups.append(Lookup(subproblem, int(random.integers(2**63))))
        self.due = edits + _GAP + 2 * sum(lookup.edits for lookup in lookups)
        return lookups


def look_up(context: LawContext, lookup: Lookup) -> list[Front]:
    """The matches, as scored. The target is inverted in the user's units, where a law is short."""
    subproblem, seed, inversions, tolerance = lookup
    problem = subproblem.problem(context.problem) if subproblem else context.originals[0]
    with np.errstate(all="ignore"):
        matches = context.index(problem).matches(problem.y, tolerance, inversions, seed)
        if subproblem:
            return context.scored(
                [subproblem.substituted(problem.program(match)) for match in matches]
            )
        return context.scored([problem.program(context.rescaling.rescaled(m)) for m in matches])
