"""What a model knows of each input column, and how it reads one from a table."""

import warnings
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from termwise.errors import DataWarning, ExtrapolationWarning, InputError
from termwise.model.file import field, items
from termwise.tables.table import Table, listed

FAR = 0.5
"""How many ranges beyond a column's training range count as far outside it."""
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

    @property
    def near(self) -> tuple[float, float]:
        reach = FAR * (self.high - self.low)
        return self.low - reach, self.high + reach

    def read(self, table: Table) -> np.ndarray:
        """Text for a category, and otherwise numbers that may be NaN or infinite."""
        if isinstance(table, Inputs):
            return table.cells(self.name)
        if self.levels:
            return table.labels(self.name, self.levels)
        if self.origin:
            return table.days(self.name) - (date.fromisoformat(self.origin) - EPOCH).days
        return table.unchecked(self.name)

    def strange(self, values: np.ndarray) -> np.ndarray:
        """Which values lie far outside the training range, or are categories not seen in it."""
        if self.levels:
            known = frozenset(self.levels)
            return ~np.fromiter(map(known.__contains__, values.tolist()), bool, len(values))
        low, high = self.near
        return (values < low) | (values > high)

    def __str__(self) -> str:
        if self.levels:
            return f"a category: {listed(self.levels)}"
        unit = f"in days since {self.origin}, " if self.origin else ""
        return f"{unit}fitted from {self.low:.6g} to {self.high:.6g}"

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


def read_target(table: Table, target: Column) -> tuple[np.ndarray, np.ndarray | slice]:
    """The target's values, and the rows that have one. Only a file's rows may lack it."""
    if target.levels:
        y = table.labels(target.name, target.levels)
        unknown = y == ""
    else:
        y = table.finite(target.name, table.unchecked(target.name, gaps=False), gaps=True)
        unknown = np.isnan(y)
    if not unknown.any():
        return y, slice(None)
    if not table.is_file:
        raise table.fault(target.name, int(unknown.argmax()), "the value is missing (NaN)")
    message = f"set aside what has no {target.name!r}: {table.places(np.flatnonzero(unknown))}"
    warnings.warn(message, DataWarning, stacklevel=2)
    return y[~unknown], np.flatnonzero(~unknown)


def warn_if_strange(
    table: Table, columns: Sequence[Column], values: Mapping[str, np.ndarray]
) -> None:
    """Refuse infinite values, and name the rows on which the formula is untested."""
    far = {}
    for column in columns:
        name, strange = column.name, column.strange(values[column.name])
        if not strange.any():
            continue
        if column.levels:
            new = list(dict.fromkeys(values[name][strange]))
            message = (
                f"column {name!r} has categories not seen in training, for which every test is "
                f"false: {listed(new)}, in {table.places(np.flatnonzero(strange))}"
            )
            warnings.warn(message, ExtrapolationWarning, stacklevel=4)
        else:
            table.finite(name, values[name], gaps=True)
            far[name] = strange
    if far:
        rows = np.flatnonzero(np.logical_or.reduce(list(far.values())))
        message = (
            f"{len(rows):,} of {table.rows:,} rows lie far outside the training range of "
            f"{listed(list(far))}, where the formula is untested: {table.places(rows)}"
        )
        warnings.warn(message, ExtrapolationWarning, stacklevel=4)
