"""The ways in which a formula reads a column: as it is, by a category test, or with its gaps."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Reading(NamedTuple):
    text: str
    """Its spelling, where `{a}` is the column and `{b}` the argument."""
    size: int
    value: Callable[[np.ndarray, Any], np.ndarray]
    interval: Callable[[Any, Any], tuple[Any, Any]] | None = None
    """Bounds, from the column's range and the argument. Without this it is a test: 0 or 1."""


READINGS = {
    "": Reading("{a}", 1, lambda a, b: a, lambda a, b: a),
    "equals": Reading("({a} == {b})", 3, lambda a, b: np.asarray(a == b, np.float64)),
    "missing": Reading("missing({a})", 2, lambda a, b: np.asarray(np.isnan(a), np.float64)),
    "fill": Reading(
        "fill({a}, {b})",
        3,
        lambda a, b: np.where(np.isnan(a), b, a),
        lambda a, b: (np.minimum(a[0], b), np.maximum(a[1], b)),
    ),
}
_as_text = np.frompyfunc(lambda cell: cell if isinstance(cell, str) else "", 1, 1)
"""None and NaN are the missing category."""


class Variable(NamedTuple):
    """A leaf that reads a column."""

    name: str
    reading: str = ""
    argument: Any = None
    """The category that is tested for, or the number that fills a gap."""

    @classmethod
    def of(cls, key: "Key") -> "Variable":
        return cls(key) if isinstance(key, str) else key

    @property
    def key(self) -> "Key":
        """What its numbers are filed under, once they have been read."""
        return self if self.reading else self.name

    @property
    def size(self) -> int:
        return READINGS[self.reading].size

    @property
    def is_test(self) -> bool:
        return READINGS[self.reading].interval is None

    def read(self, columns: Any) -> np.ndarray:
        """Its numbers, from a mapping that holds either them or the column."""
        if self.reading and self in columns:
            return columns[self]
        if self.reading != "equals":
            column = np.asarray(columns[self.name], np.float64)
        else:
            column = np.asarray(_as_text(np.asarray(columns[self.name], object)))
        return READINGS[self.reading].value(column, self.argument)

    def interval(self, ranges: Any) -> tuple[Any, Any]:
        """Its bounds, from a mapping that holds either them or the column's range."""
        if self.key in ranges:
            return ranges[self.key]
        rule = READINGS[self.reading].interval
        return rule(ranges[self.name], self.argument) if rule else (0.0, 1.0)


Key = str | Variable
