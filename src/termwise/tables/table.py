"""Named columns, whatever they came from."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from termwise.errors import InputError


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


def _loosely(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


class Table(ABC):
    """Columns are converted only when asked for, so those that nobody needs may hold anything."""

    def __init__(self, names: Sequence[str], rows: int) -> None:
        self.names, self.rows = tuple(names), rows

    @abstractmethod
    def _numbers(self, position: int) -> np.ndarray: ...

    @abstractmethod
    def cells(self, name: str) -> np.ndarray:
        """The column as it was given, for use as labels."""

    def _labels(self, rows: np.ndarray) -> tuple[np.ndarray, str]:
        """The numbers by which the user knows these rows, and a remark on how they count."""
        return rows, " (counting from 0)"

    def places(self, rows: Sequence[int] | np.ndarray, most: int = 10) -> str:
        """Where the user finds these rows."""
        labels, remark = self._labels(np.asarray(rows[:most]))
        more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
        return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, labels))}{more}{remark}"

    @cached_property
    def _positions(self) -> dict[str, int]:
        counts = Counter(self.names)
        return {name: at for at, name in enumerate(self.names) if counts[name] == 1}

    def has(self, name: str) -> bool:
        return any(_loosely(own) == _loosely(name) for own in self.names)

    def position(self, name: str) -> int:
        """The column with this name or, failing that, the only one that differs just in case."""
        if name in self._positions:
            return self._positions[name]
        alike = [at for at, own in enumerate(self.names) if _loosely(own) == _loosely(name)]
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise InputError(f"{len(alike)} columns are named {name!r}; give each its own name")
        close = get_close_matches(name, self.names, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"the columns are {listed(self.names)}"
        raise InputError(f"there is no column {name!r}; {hint}")

    def _refuse(self, name: str, row: int, problem: str) -> InputError:
        return InputError(f"column {name!r}, {self.places([row])}: {problem}")

    def unchecked(self, name: str) -> np.ndarray:
        """The column as float64s, which may be NaN or infinite. It is not copied needlessly."""
        return self._numbers(self.position(name))

    def numbers(self, name: str, *, gaps: bool = False) -> np.ndarray:
        """The column as finite float64s, with NaN for missing values if `gaps` are allowed."""
        values = np.ascontiguousarray(self.unchecked(name))
        bad = np.isinf(values) if gaps else ~np.isfinite(values)
        if bad.any():
            row = int(bad.argmax())
            problem = "missing (NaN)" if np.isnan(values[row]) else "infinite"
            raise self._refuse(name, row, f"the value is {problem}")
        return values


class MemoryTable(Table):
    def __init__(self, names: Sequence[str], columns: Sequence[Any], rows: int) -> None:
        super().__init__(names, rows)
        self._columns = columns

    def cells(self, name: str) -> np.ndarray:
        return np.asarray(self._columns[self.position(name)])

    def take(self, rows: Sequence[int] | np.ndarray) -> "MemoryTable":
        return MemoryTable(self.names, [np.asarray(c)[rows] for c in self._columns], len(rows))

    def _numbers(self, position: int) -> np.ndarray:
        name, cells = self.names[position], np.asarray(self._columns[position])
        if cells.shape != (self.rows,):
            raise InputError(f"{name!r} has the shape {cells.shape}, not ({self.rows},)")
        if cells.dtype.kind in "biuf":
            return np.asarray(cells, dtype=np.float64)
        if cells.dtype.kind in "cmM":
            raise InputError(f"column {name!r} holds {cells.dtype} values, not real numbers")
        values = np.empty(self.rows)
        for row, cell in enumerate(cells.tolist()):
            try:
                values[row] = np.nan if cell is None or str(cell) == "<NA>" else float(cell)
            except (TypeError, ValueError):
                raise self._refuse(name, row, f"{str(cell)[:40]!r} is not a number") from None
        return values


def as_table(data: Any, names: Sequence[str] | None = None) -> Table:
    """A table from a frame or a mapping of columns, or from rows whose columns are `names`."""
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        columns = [np.atleast_1d(column) for column in data.values()]
        return MemoryTable(list(map(str, data)), columns, max(map(len, columns), default=0))
    labels = list(getattr(data, "columns", ()))
    if any(isinstance(label, str) for label in labels):
        return MemoryTable(list(map(str, labels)), [data[label] for label in labels], len(data))
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError("the rows of X differ in length") from None
    if array.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {array.shape}. "
            "Reshape your data: X.reshape(-1, 1) is one column, X.reshape(1, -1) one row"
        )
    width = array.shape[1]
    if names is not None and width != len(names):
        raise InputError(f"X has {width} columns, but the model was fitted on {len(names)}")
    return MemoryTable(names or [f"x{k}" for k in range(width)], list(array.T), len(array))
