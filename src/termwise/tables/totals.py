"""Finds the rows that only add up other rows, by their sums and not by any word."""

import warnings
from itertools import islice
from typing import NamedTuple

import numpy as np

from termwise.errors import DataWarning
from termwise.tables.table import Table

_MOST_ROWS, _MOST_COLUMNS = 2**20, 32
"""No spreadsheet has more rows. Only the first columns of numbers are added up."""
_FEWEST_ROWS, _FOOTER_ROWS, _GROUP_ROWS = 4, 3, 5000
"""The least that a total adds up; the most from it to the end; the most that a subtotal adds."""
_MOST_ROUNDING = 0.01
"""The share by which a total may differ from the sum of its rounded parts."""


class _Sums(NamedTuple):
    """Of some rows, for each column."""

    total: np.ndarray
    largest: np.ndarray
    rows: np.ndarray | int

    @classmethod
    def of(cls, values: np.ndarray) -> "_Sums":
        return cls(values.sum(axis=1), np.abs(values).max(axis=1, initial=0), values.shape[1])

    def plus(self, other: "_Sums") -> "_Sums":
        largest = np.maximum(self.largest, other.largest)
        return _Sums(self.total + other.total, largest, self.rows + other.rows)

    def match(self, row: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Whether the row holds these sums, in a way that chance would not."""
        size = np.abs(row)
        rounding = np.minimum(steps * np.sqrt(self.rows), _MOST_ROUNDING * size)
        # In 1, 2, 4, 8 and so on, each value is about the sum of those before it.
        doubles = (np.abs(2 * self.largest - size) <= _MOST_ROUNDING * size) & (self.rows > 2)
        agrees = (np.abs(row - self.total) <= rounding + 1e-9 * size) & (size > 0)
        evidence = (agrees & ~doubles) * (1 * (size > self.largest) + (size > 2.2 * self.largest))
        return (evidence.sum(axis=-1) >= 2) & (
            4 * agrees.sum(axis=-1) >= np.count_nonzero(row, axis=-1)
        )


def _steps(values: np.ndarray) -> np.ndarray:
    """The last digit to which each column is written."""
    scales = 10.0 ** np.arange(7)
    scaled = values[:, -50:, None] * scales
    is_whole = (np.abs(scaled - np.round(scaled)) < 1e-6).all(axis=1)
    return np.where(is_whole.any(axis=1), 1 / scales[is_whole.argmax(axis=1)], 0)


def _subtotals(values: np.ndarray, steps: np.ndarray) -> list[int]:
    """The last rows of groups that fill the table, if each adds up its own group."""
    found, last = [], values.shape[1] - 1
    while last > 0:
        above = values[:, max(last - _GROUP_ROWS, 0) : last][:, ::-1].T
        rows = np.arange(1, len(above) + 1)[:, None]
        sums = _Sums(above.cumsum(axis=0), np.maximum.accumulate(np.abs(above)), rows)
        if not (matches := sums.match(values[:, last], steps)).any():
            return []
        found.append(last)
        misfits = np.abs(sums.total - values[:, last]).sum(axis=1)
        last -= 2 + int(np.where(matches, misfits, np.inf).argmin())
    return found if last < 0 and len(found) > 1 else []


class Totals:
    """Is given a table's blocks in order."""

    def __init__(self) -> None:
        self._rows = 0
        self._positions: list[int] = []
        self._above: _Sums | None = None

    def _values(self, block: Table) -> np.ndarray:
        if self._above is None:
            opening = block.take(slice(100))
            starts = (opening.numbers_if_any(k) for k in range(len(block.names)))
            numeric = (k for k, v in enumerate(starts) if v is not None and np.isfinite(v).any())
            self._positions = list(islice(numeric, _MOST_COLUMNS))
        values = np.zeros((len(self._positions), block.rows))
        for column, position in zip(values, self._positions, strict=True):
            if (numbers := block.numbers_if_any(position)) is not None:
                np.copyto(column, numbers, where=np.isfinite(numbers))
        return values

    def _found(self, values: np.ndarray) -> list[int]:
        rows, steps = values.shape[1], _steps(values)
        is_first, start = self._above is None, max(rows - _FOOTER_ROWS, 0)
        above = _Sums.of(values[:, :start])
        above = above if self._above is None else above.plus(self._above)
        sums = [above.plus(_Sums.of(values[:, start:end])) for end in range(start, rows + 1)]
        self._above = sums[-1]
        for end in range(rows, start - 1, -1):
            footer, body = values[:, end:].T, sums[end - start]
            if body.rows < _FEWEST_ROWS:
                break
            if body.match(footer, steps).any():
                return list(range(end, rows))
            # A grand total is half of what stands above it.
            halves = body._replace(total=body.total / 2, largest=body.largest / 2)
            may_be_grouped = is_first and (end == rows or halves.match(footer, steps).any())
            if may_be_grouped and (subtotals := _subtotals(values[:, :end], steps)):
                return [*subtotals, *range(end, rows)]
        if is_first and rows > _FEWEST_ROWS and _Sums.of(values[:, 1:]).match(values[:, 0], steps):
            return [0]
        return []

    def rows(self, block: Table) -> np.ndarray:
        """True for its subtotals, and for a total and the rows beside it at the table's end."""
        unwanted = np.zeros(block.rows, bool)
        self._rows += block.rows
        if block.rows and self._rows <= _MOST_ROWS:
            with np.errstate(all="ignore"):
                unwanted[self._found(self._values(block))] = True
        if unwanted.any():
            message = f"set aside the totals in {block.places(np.flatnonzero(unwanted))}"
            warnings.warn(message, DataWarning, stacklevel=2)
        return unwanted
