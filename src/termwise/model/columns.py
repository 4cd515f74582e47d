"""What a model knows of each input column, and how it reads one from a table."""

import re
import warnings
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from termwise.errors import DataWarning, InputError
from termwise.model.figures import figure
from termwise.model.file import field, items
from termwise.tables.dialect import NO_PRECEDENT, Conventions, Precedent
from termwise.tables.table import Table, format_names

EPOCH = date(1970, 1, 1)


class Inputs(Table):
    """Columns that have been read already: dates are days since their origins."""

    @classmethod
    def of(cls, values: Mapping[str, np.ndarray], rows: int) -> "Inputs":
        return cls(list(values), list(values.values()), rows)

    @classmethod
    def joined(cls, parts: Sequence["Inputs"]) -> "Inputs":
        columns = zip(*(part.columns for part in parts), strict=True)
        return cls(parts[0].names, list(map(np.concatenate, columns)), sum(p.rows for p in parts))


class Column(NamedTuple):
    """An input column, and its range and median in the training data."""

    name: str
    low: float = 0.0
    high: float = 0.0
    median: float = 0.0
    origin: str = ""
    """For a date: the day, in ISO form, from which it counts days."""
    levels: tuple[str, ...] = ()
    """For a category: those seen in training, the commonest first."""

    @property
    def usual(self) -> Any:
        return self.levels[0] if self.levels else self.median

    def around(self, margin: float) -> tuple[float, float]:
        """Its range, and that many ranges beyond each end."""
        reach = margin * (self.high - self.low)
        return self.low - reach, self.high + reach

    def read(self, table: Table, conventions: Conventions | None = None) -> np.ndarray:
        """Text for a category, and otherwise numbers that may be NaN or infinite.

        Once it has been fitted, the training table's `conventions` settle a doubtful spelling.
        """
        if isinstance(table, Inputs):
            return table.cells(self.name)
        if self.levels:
            return table.labels(self.name, () if conventions is None else self.levels)
        start = (date.fromisoformat(self.origin) - EPOCH).days if self.origin else 0
        precedent = NO_PRECEDENT
        if conventions is not None:
            precedent = Precedent(conventions, *(start + end for end in self.around(1)))
        if self.origin:
            return table.days(self.name, precedent) - start
        return table.unchecked(self.name, precedent=precedent)

    def __str__(self) -> str:
        if self.levels:
            return f"a category: {format_names(self.levels)}"
        unit = f"in days since {self.origin}, " if self.origin else ""
        return f"{unit}fitted from {figure(self.low, 6)} to {figure(self.high, 6)}"

    def to_record(self) -> dict[str, Any]:
        if self.levels:
            return {"name": self.name, "levels": list(self.levels)}
        return {key: value for key, value in self._asdict().items() if value not in ("", ())} | {
            "name": self.name
        }

    @classmethod
    def from_record(cls, record: Any) -> "Column":
        name = field(record, "name", str)
        if "levels" in record and (levels := items(record, "levels", str)):
            return cls(name, levels=tuple(levels))
        low, high, median = (field(record, key, float) for key in ("low", "high", "median"))
        try:
            day = "origin" in record and date.fromisoformat(field(record, "origin", str))
        except ValueError:
            raise InputError("it is damaged: an 'origin' is not a date") from None
        return cls(name, low, high, median, day.isoformat() if day else "")


def _classes(table: Table, target: Column) -> np.ndarray:
    """In a text file NA is a missing class, unless it stands among codes such as EU."""
    known = [level for level in target.levels if level]
    labels = table.labels(target.name, known)
    if known or table.dialect.has_types:
        return labels
    from termwise.tables.cells import means_missing

    gaps = set(filter(means_missing, distinct := set(labels.tolist())))
    codes = distinct - gaps
    if codes - {"YES", "NO"} and all(re.fullmatch("[A-Z]{2,5}", code) for code in codes):
        gaps.discard("NA")
    return np.array(["" if label in gaps else label for label in labels.tolist()], object)


def read_target(
    table: Table, target: Column, precedent: Precedent = NO_PRECEDENT
) -> tuple[np.ndarray, np.ndarray | slice]:
    """The target's values, and the rows that have one. Only a file's rows may lack it."""
    if target.levels:
        y = _classes(table, target)
        unknown = y == ""
    else:
        y = table.finite(target.name, table.unchecked(target.name, False, precedent), gaps=True)
        unknown = np.isnan(y)
    if not unknown.any():
        return y, slice(None)
    if not table.is_file:
        raise table.fault(target.name, int(unknown.argmax()), "the value is missing (NaN)")
    message = f"set aside what has no {target.name!r}: {table.places(np.flatnonzero(unknown))}"
    warnings.warn(message, DataWarning, stacklevel=2)
    return y[~unknown], np.flatnonzero(~unknown)
