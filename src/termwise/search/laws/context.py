"""What all of a law search's jobs share: the rows, in the user's units and in the search's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.search.annealing import ChainRunner, Front, SearchSpace
from termwise.search.constraints import Constraints
from termwise.search.laws.hyperparameters import CHAINS, MOST_SIZE
from termwise.search.laws.meet_in_the_middle import ExpressionIndex
from termwise.search.laws.transforms import relatively
from termwise.search.rescaling import Rescaling

_MOST_INDEXES = 3


class LawContext:
    """`originals` and `runners` each hold the rows with absolute, then with relative errors."""

    def __init__(
        self,
        original: Problem,
        constraints: Constraints,
        budget: Budget,
        random: np.random.Generator,
    ) -> None:
        self.rescaling = Rescaling.of(original)
        self.problem = self.rescaling.problem(original)
        constraints = replace(
            constraints,
            is_plain=False,
            max_size=min(MOST_SIZE, 2 * min(constraints.max_size, len(original.y) + 2) + 2),
        )
        space = SearchSpace.of(self.problem, constraints, self.rescaling, CHAINS, random)
        self.originals = original, relatively(original)
        problems = (replace(self.problem, weights=each.weights) for each in self.originals)
        self.runners = [ChainRunner(problem, space, budget) for problem in problems]
        self._indexes: dict[tuple, ExpressionIndex] = {}

    def scored(self, programs: Sequence[np.ndarray]) -> list[Front]:
        """The best of these by absolute and by relative errors."""
        fronts = [Front() for _ in self.runners]
        for front, runner in zip(fronts, self.runners, strict=True):
            for program in programs:
                front.absorb(runner.score(program))
        return fronts

    def index(self, problem: Problem) -> ExpressionIndex:
        """That of the problem's columns. The latest few are kept, for any thread."""
        key = problem.names, problem.columns.tobytes()
        found = self._indexes.pop(key, None) or ExpressionIndex(
            problem, self.runners[0].space.grammar
        )
        self._indexes[key] = found
        for old in list(self._indexes)[:-_MOST_INDEXES]:
            self._indexes.pop(old, None)
        return found
