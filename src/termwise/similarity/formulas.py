"""The two formulas of a similarity model, and the rule for which applies."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.model import Model
from termwise.similarity.words import Splitter, split


class Formulas(NamedTuple):
    main: Model
    """Its limits are the scale of the scores."""
    fallback: Formula
    """For pairs on which the main formula has no value, as when a term is unknown."""
    split: Splitter = split
    """How texts were cut into words for the fit, and so must be for a prediction."""

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.main.formula.variables + self.fallback.variables))

    @property
    def limits(self) -> tuple[float, float]:
        return self.main.limits or (-np.inf, np.inf)

    def main_applies(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """For each pair, whether every measure, and then the main formula, has a value."""
        complete = np.isfinite(list(values.values())).all(axis=0)
        return complete & np.isfinite(self.main.formula.evaluate(values))

    def scores(self, values: Mapping[str, np.ndarray], identical: np.ndarray) -> np.ndarray:
        """Identical texts get the top of the scale, and no score leaves the scale."""
        main, fallback = self.main.formula.evaluate(values), self.fallback.evaluate(values)
        scores = np.where(self.main_applies(values), main, fallback)
        low, high = self.limits
        return np.where(identical, high, np.clip(np.nan_to_num(scores, nan=low), low, high))
