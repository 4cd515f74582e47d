"""What the user asks of every formula: its size, its operators, and the way that it runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.formula.calculus import slope_bounds
from termwise.formula.features import Key, Variable
from termwise.formula.tree import subdivided
from termwise.model import Column
from termwise.model.domain import MARGIN, span
from termwise.search.grammar import Grammar
from termwise.search.plain import is_plain
from termwise.tables.table import Table


def monotonic_signs(wanted: Any, columns: Sequence[Column]) -> dict[str, int]:
    """From a mapping by name or, as in scikit-learn, a list with an entry for each column."""
    if wanted is None:
        return {}
    names = Table([column.name for column in columns], (), 0)
    if not isinstance(wanted, Mapping):
        if np.shape(wanted) != (len(columns),):
            raise InputError(
                f"monotonic_cst must be a dict by name, or list all {len(columns)} columns"
            )
        wanted = dict(zip(names.names, wanted, strict=True))
    signs: dict[str, int] = {}
    for name, sign in wanted.items():
        column = columns[names.position(str(name))]
        if sign not in (-1, 0, 1):
            raise InputError(f"monotonic_cst must be 1, 0 or -1 for {name!r}, not {sign!r}")
        if sign and column.levels:
            raise InputError(f"{name!r} is a category, so nothing can rise or fall with it")
        if signs.setdefault(column.name, int(sign)) != sign:
            raise InputError(f"the formula is asked both to rise and to fall with {name!r}")
    return {name: sign for name, sign in signs.items() if sign}


@dataclass(frozen=True)
class Constraints:
    """In the user's units. `SearchSpace` gives the compiled search the same in its own."""

    max_size: int
    grammar: Grammar
    monotonic: Mapping[str, int]
    columns: Sequence[Column]
    variables: Sequence[Key]
    is_plain: bool = False

    @cached_property
    def signs(self) -> dict[Key, int]:
        leaves = (x for x in map(Variable.of, self.variables) if not x.is_test)
        return {x.key: self.monotonic[x.name] for x in leaves if x.name in self.monotonic}

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def ranges(self, leaves: Sequence[Variable], margin: float) -> dict[Key, tuple[float, float]]:
        """Each one's training range, `margin` ranges wider."""
        return {x.key: x.interval({x.name: self._span(x.name, margin)}) for x in leaves}

    def _span(self, name: str, margin: float) -> tuple[float, float]:
        """A plain formula takes a zero wherever the margin would reach one."""
        low, high = span(column := self._by_name[name], margin)
        reach = column.around(margin)
        return (
            (min(low, 0), max(high, 0))
            if self.is_plain and reach[0] <= 0 <= reach[1]
            else (low, high)
        )

    def _runs_as_asked(self, formula: Formula, ranges: Mapping[Any, Any]) -> bool:
        pairs = (
            (slope_bounds(formula.tree, ranges, key), sign) for key, sign in self.signs.items()
        )
        return all(low >= 0 if sign > 0 else high <= 0 for (low, high), sign in pairs)

    def is_monotonic(self, formula: Formula) -> bool:
        if not self.signs:
            return True
        if "greater" in formula.tree:  # A step has no slope from which to prove its direction.
            return False
        box = self.ranges(formula.leaves, 0)
        return self._runs_as_asked(formula, box) or self._runs_as_asked(
            formula, subdivided(formula.tree, box)
        )

    def is_safe(self, formula: Formula) -> bool:
        """Whether it is monotonic as asked, and finite within the margin."""
        is_finite = all(map(math.isfinite, formula.bounds(self.ranges(formula.leaves, MARGIN))))
        return is_finite and self.is_monotonic(formula)

    def fits(self, formula: Formula) -> bool:
        return self.is_within_limits(formula) and (not self.is_plain or is_plain(formula))

    def is_within_limits(self, formula: Formula) -> bool:
        return formula.size <= self.max_size and self.grammar.allows(formula)

    def allows_law(self, formula: Formula) -> bool:
        """A law needs no margin, and need not be plain."""
        return self.is_within_limits(formula) and self.is_monotonic(formula)
