"""What all of a hunt's jobs share: the rows, in the user's units and in the search's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from termwise.search.default.budget import Budget
from termwise.search.default.chain import Ground
from termwise.search.default.front import Front
from termwise.search.default.recipe import LAW_RECIPE
from termwise.search.default.worker import Setup
from termwise.search.laws.lexicon import Lexicon
from termwise.search.laws.views import relatively
from termwise.search.problem import Problem
from termwise.search.rescaling import Rescaling

_MOST_SIZE, _MOST_LEXICONS = 76, 3


class Terrain:
    """`originals` and `grounds` each hold the rows with absolute, then with relative errors."""

    def __init__(
        self, original: Problem, rescaling: Rescaling, setup: Setup, budget: Budget
    ) -> None:
        # Here each constant counts as several nodes.
        size = min(_MOST_SIZE, 2 * setup.max_size + 2)
        setup = Setup(setup.region, size, LAW_RECIPE, setup.grammar, setup.signs)
        self.rescaling, self.problem = rescaling, rescaling.problem(original)
        self.originals = original, relatively(original)
        problems = (replace(self.problem, weights=each.weights) for each in self.originals)
        self.grounds = [Ground(problem, setup, budget) for problem in problems]
        self._lexicons: dict[tuple, Lexicon] = {}

    def judged(self, programs: Sequence[np.ndarray]) -> list[Front]:
        """The best of these on each of the grounds."""
        fronts = [Front() for _ in self.grounds]
        for front, ground in zip(fronts, self.grounds, strict=True):
            for program in programs:
                front.absorb(ground.judge(program))
        return fronts

    def lexicon(self, problem: Problem) -> Lexicon:
        """That of the problem's columns. The latest few are kept, for any thread."""
        key = problem.names, problem.columns.tobytes()
        found = self._lexicons.pop(key, None) or Lexicon(problem, self.grounds[0].setup.grammar)
        self._lexicons[key] = found
        for old in list(self._lexicons)[:-_MOST_LEXICONS]:
            self._lexicons.pop(old, None)
        return found
