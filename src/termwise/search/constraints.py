"""What the user asks of every formula: its size, its operators, and the way that it runs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from termwise.data.dataset import Dataset
from termwise.errors import InputError
from termwise.formula import Formula
from termwise.formula.calculus import slope_bounds
from termwise.formula.features import Key, Variable
from termwise.formula.tree import subdivided
from termwise.model.domain import MARGIN
from termwise.search.settings import Settings
from termwise.tables.table import Table


def _signs(wanted: Any, data: Dataset) -> dict[str, int]:
    """From a mapping by name or, as in scikit-learn, a list with an entry for each column."""
    if wanted is None:
        return {}
    if not isinstance(wanted, Mapping):
        if np.shape(wanted) != (len(data.names),):
            raise InputError(
                f"monotonic_cst must be a dict by name, or list all {len(data.names)} columns"
            )
        wanted = dict(zip(data.names, wanted, strict=True))
    signs: dict[str, int] = {}
    names = Table(data.names, (), 0)
    for name, sign in wanted.items():
        column = data.columns[names.position(str(name))]
        if sign not in (-1, 0, 1):
            raise InputError(f"monotonic_cst must be 1, 0 or -1 for {name!r}, not {sign!r}")
        if sign and column.levels:
            raise InputError(f"{name!r} is a category, so nothing can rise or fall with it")
        if signs.setdefault(column.name, int(sign)) != sign:
            raise InputError(f"the formula is asked both to rise and to fall with {name!r}")
    if any(signs.values()) and len(data.classes) > 2:
        raise InputError("monotonic_cst needs two classes or a regression")
    return {name: sign for name, sign in signs.items() if sign}


@dataclass(frozen=True)
class Constraints:
    data: Dataset
    settings: Settings

    @cached_property
    def monotonic(self) -> dict[str, int]:
        return _signs(self.settings.monotonic_cst, self.data)

    @cached_property
    def signs(self) -> dict[Key, int]:
        leaves = map(Variable.of, self.data.problem.names)
        return {
            x.key: self.monotonic[x.name]
            for x in leaves
            if x.name in self.monotonic and not x.is_test
        }

    @cached_property
    def _boxes(self) -> tuple[dict, dict]:
        return self.data.ranges(0), self.data.ranges(MARGIN)

    def _runs_as_asked(self, formula: Formula, ranges: Mapping[Any, Any]) -> bool:
        pairs = (
            (slope_bounds(formula.tree, ranges, key), sign) for key, sign in self.signs.items()
        )
        return all(low >= 0 if sign > 0 else high <= 0 for (low, high), sign in pairs)

    def is_monotonic(self, formula: Formula) -> bool:
        box = self._boxes[0]
        return self._runs_as_asked(formula, box) or self._runs_as_asked(
            formula, subdivided(formula.tree, box)
        )

    def is_safe(self, formula: Formula) -> bool:
        """Whether it is monotonic as asked, and finite within the margin."""
        is_finite = all(map(math.isfinite, formula.bounds(self._boxes[1])))
        return is_finite and self.is_monotonic(formula)

    def fits(self, formula: Formula) -> bool:
        return formula.size <= self.settings.max_size and self.settings.grammar.allows(formula)
