"""What all of a hunt's jobs share: the rows, in the user's units and in the search's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.search.annealing.chain import ChainRunner
from termwise.search.annealing.front import Front
from termwise.search.annealing.hyperparameters import LAW_HYPERPARAMETERS
from termwise.search.annealing.worker import Setup
from termwise.search.laws.meet_in_the_middle import ExpressionIndex
from termwise.search.laws.transforms import relatively
from termwise.search.rescaling import Rescaling

_MOST_SIZE, _MOST_INDEXES = 76, 3


class LawContext:
    """`originals` and `runners` each hold the rows with absolute, then with relative errors."""

    def __init__(
        self, original: Problem, rescaling: Rescaling, setup: Setup, budget: Budget
    ) -> None:
        # Here each constant counts as several nodes.
        size = min(_MOST_SIZE, 2 * setup.max_size + 2)
        setup = Setup(setup.domain, size, LAW_HYPERPARAMETERS, setup.grammar, setup.signs)
        self.rescaling, self.problem = rescaling, rescaling.problem(original)
        self.originals = original, relatively(original)
        problems = (replace(self.problem, weights=each.weights) for each in self.originals)
        self.runners = [ChainRunner(problem, setup, budget) for problem in problems]
        self._indexes: dict[tuple, ExpressionIndex] = {}

    def scored(self, programs: Sequence[np.ndarray]) -> list[Front]:
        """The best of these on each of the grounds."""
        fronts = [Front() for _ in self.runners]
        for front, runner in zip(fronts, self.runners, strict=True):
            for program in programs:
                front.absorb(runner.score(program))
        return fronts

    def index(self, problem: Problem) -> ExpressionIndex:
        """That of the problem's columns. The latest few are kept, for any thread."""
        key = problem.names, problem.columns.tobytes()
        found = self._indexes.pop(key, None) or ExpressionIndex(
            problem, self.runners[0].setup.grammar
        )
        self._indexes[key] = found
        for old in list(self._indexes)[:-_MOST_INDEXES]:
            self._indexes.pop(old, None)
        return found
