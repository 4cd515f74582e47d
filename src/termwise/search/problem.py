"""What every search is given: float64 columns that are safe to round to float32."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from termwise.engine.programs import decode
from termwise.formula import Formula
from termwise.formula.readings import Key

Progress = Callable[[float], None]
"""Told, now and then, what share of the search is done."""


@dataclass(frozen=True)
class Problem:
    names: tuple[Key, ...]
    columns: np.ndarray
    """One column to a row of the array."""
    y: np.ndarray
    weights: np.ndarray
    """Positive, with a mean of about 1."""

    def rows(self, chosen: np.ndarray) -> "Problem":
        columns = np.ascontiguousarray(self.columns[:, chosen])
        return replace(self, columns=columns, y=self.y[chosen], weights=self.weights[chosen])

    @cached_property
    def by_name(self) -> dict[Any, np.ndarray]:
        return dict(zip(self.names, self.columns, strict=True))

    def formula(self, program: np.ndarray) -> Formula:
        return Formula(decode(program, self.names))
