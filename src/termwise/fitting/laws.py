"""Decides between a law and the ordinary search's formulas, by their description lengths."""

from collections.abc import Sequence
from typing import NamedTuple

from termwise.fitting.postprocess import Postprocessor
from termwise.formula import Formula
from termwise.optimise.least_squares import ConstantOptimiser
from termwise.optimise.rounding import round_constants
from termwise.problem import Problem
from termwise.search.constraints import Constraints
from termwise.search.laws import LawResult, refine
from termwise.search.plain import waves_repeat
from termwise.selection.closed_forms import in_closed_form, is_closed_form
from termwise.selection.description_length import description_length


class Candidate(NamedTuple):
    """A law that the data bear out, with its constants fitted to every row."""

    formula: Formula
    noise_models: list[Problem]
    """Each formula is measured under the one that suits it best."""
    is_exact: bool
    needs_margin: bool

    def _length(self, formula: Formula, limit: float = float("inf")) -> float:
        return min(sum(description_length(formula, each, limit)) for each in self.noise_models)

    def _shorter(self, rivals: Sequence[Formula]) -> Formula | None:
        own = self._length(self.formula) - 1e-6
        return next((rival for rival in rivals if self._length(rival, own) < own), None)

    def beats(self, rivals: Sequence[Formula]) -> bool:
        return self._shorter(rivals) is None

    def best_of(self, rivals: Sequence[Formula], constraints: Constraints) -> "Candidate | None":
        """None if a rival is shorter, unless that is an exact law too."""
        if (rival := self._shorter(rivals)) is None:
            return self
        law = self.is_exact and refine(rival, self.noise_models[0], False, constraints.allows_law)
        return self._replace(formula=law.formula) if law and law.is_exact else None


def as_law(found: LawResult, constraints: Constraints) -> Candidate | None:
    law, problem = found.law, found.noise_models[-1]
    if not (found.is_confirmed or (found.is_close and constraints.is_safe(law.formula))):
        return None
    optimiser = ConstantOptimiser(law.formula, problem, constraints.is_monotonic, is_closed_form)
    return Candidate(
        optimiser.formula(optimiser.fit()[0]),
        found.noise_models,
        law.is_exact,
        not found.is_confirmed,
    )


def as_seeds(found: LawResult | None, constraints: Constraints) -> list[Formula]:
    """A candidate that is no law may still be a good ordinary formula."""
    if found is None:
        return []
    formula = found.law.formula
    is_usable = not constraints.is_plain or waves_repeat(
        formula, constraints.ranges(formula.leaves, 0)
    )
    return [formula] if is_usable else []


def finished_law(law: Candidate, postprocessor: Postprocessor) -> Formula:
    """Rounded, and spelled as people write it."""
    constraints, problem = postprocessor.constraints, law.noise_models[-1]
    is_allowed = constraints.is_safe if law.needs_margin else constraints.is_monotonic
    formula = round_constants(ConstantOptimiser(law.formula, problem, is_allowed, is_closed_form))
    options = map(postprocessor.ordered, (in_closed_form(formula), formula.simplify()))
    return next((f for f in options if constraints.allows_law(f) and is_allowed(f)), formula)
