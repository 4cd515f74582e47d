"""Named columns, whatever they came from."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from termwise.errors import DataWarning, InputError
from termwise.tables.dialect import NO_PRECEDENT, CellError, Precedent, TableDialect, normalise_name

if TYPE_CHECKING:
    from termwise.tables.cells import Cells

MAX_COLUMNS = 50_000
_FEW_ROWS = 2000
_WITNESSES = 200
"""The columns that are searched for evidence of the decimal mark."""


def format_names(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


class Table:
    """Columns are converted only when asked for, so those that nobody needs may hold anything."""

    has_names = True
    """False for an array, whose columns were given names."""

    def __init__(
        self,
        names: Sequence[str],
        columns: Sequence[Any],
        rows: int,
        dialect: TableDialect | None = None,
        row_numbers: np.ndarray | None = None,
    ) -> None:
        """A file has `dialect`, and `row_numbers` as a spreadsheet would show them."""
        self.names, self.columns, self.rows = tuple(names), columns, rows
        self.is_file, self.dialect = dialect is not None, dialect or TableDialect()
        self.row_numbers: Any = range(rows) if row_numbers is None else row_numbers
        self._converted: dict[int, Cells] = {}

    def take(self, rows: slice | np.ndarray) -> Self:
        part = copy(self)
        part._converted = {}
        part.columns = [
            column.take(rows)
            if self.is_file and not isinstance(rows, slice)
            else getattr(column, "iloc", column)[rows]
            for column in self.columns
        ]
        numbers: Any = self.row_numbers
        if isinstance(numbers, range) and not isinstance(rows, slice):
            numbers = np.arange(numbers.start, numbers.stop, numbers.step)
        part.row_numbers = numbers[rows]
        part.rows = len(part.row_numbers)
        return part

    def places(self, rows: Sequence[int] | np.ndarray, most: int = 10) -> str:
        """Where the user finds these rows."""
        labels = ", ".join(str(self.row_numbers[row]) for row in rows[:most])
        more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
        return (
            f"row{'s' * (len(rows) > 1)} {labels}{more}{' (counting from 0)' * (not self.is_file)}"
        )

    @cached_property
    def _positions(self) -> dict[str, int]:
        counts = Counter(self.names)
        return {name: at for at, name in enumerate(self.names) if counts[name] == 1}

    def has(self, name: str) -> bool:
        return any(normalise_name(own) == normalise_name(name) for own in self.names)

    def position(self, name: str) -> int:
        """The column with this name or, failing that, the only one that differs just in case."""
        if name in self._positions:
            return self._positions[name]
        alike = [
            at for at, own in enumerate(self.names) if normalise_name(own) == normalise_name(name)
        ]
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise InputError(f"{len(alike)} columns are named {name!r}; give each its own name")
        close = get_close_matches(name, self.names, 1)
        hint = (
            f"did you mean {close[0]!r}?"
            if close
            else f"the columns are {format_names(self.names)}"
        )
        raise InputError(f"there is no column {name!r}; {hint}")

    def fault(self, name: str, row: int, problem: str) -> InputError:
        return InputError(f"column {name!r}, {self.places([row])}: {problem}")

    @contextmanager
    def _placed(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise self.fault(name, error.row, error.problem) from None

    def _plain(self, name: str) -> np.ndarray | None:
        """The column, if it is an array of real numbers or holds one."""
        column = self.columns[self.position(name)]
        if self.is_file or not isinstance(getattr(column, "dtype", None), np.dtype):
            return None
        if (array := np.asarray(column)).shape != (self.rows,):
            raise InputError(f"{name!r} has the shape {array.shape}, not ({self.rows},)")
        if array.dtype.kind == "c":
            raise InputError(f"Complex data not supported: column {name!r} is {array.dtype}")
        return array if array.dtype.kind in "biuf" else None

    def cells_at(self, position: int) -> "Cells":
        from termwise.tables.cells import Cells

        column = self.columns[position]
        if len(column) != self.rows:
            raise InputError(f"{self.names[position]!r} has {len(column)} rows, not {self.rows}")
        if not self.is_file:  # A frame outlives its fit, and a block of a file does not.
            return Cells(column, self.dialect, False)
        if position not in self._converted:
            self._converted[position] = Cells(column, self.dialect, True)
        return self._converted[position]

    def _cells(self, name: str) -> "Cells":
        cells = self.cells_at(self.position(name))
        with self._placed(name):
            cells.check_calculated()
        return cells

    def _evident_marks(self) -> set[str]:
        if self.dialect.evident_marks is None:
            marks = (
                self.cells_at(k).evident_marks() for k in range(min(len(self.names), _WITNESSES))
            )
            self.dialect.evident_marks = set().union(*marks)
        return self.dialect.evident_marks

    def _checked(self, name: str, values: np.ndarray, stray: Any, gaps: bool) -> np.ndarray:
        """A stray word among numbers counts as a gap, where those are allowed."""
        if stray:
            fault = self.fault(name, stray.row, stray.problem)
            if not gaps or np.isnan(values).all():
                raise fault
            warnings.warn(f"{fault}; read as missing", DataWarning, stacklevel=2)
        return values

    def kind(self, name: str) -> str:
        """What the column holds: "number", "date" or "category"."""
        return self._cells(name).kind() if self._plain(name) is None else "number"

    def cells(self, name: str) -> np.ndarray:
        """The column as it was given, or a file's as text."""
        at = self.position(name)
        return np.asarray(self.cells_at(at).text if self.is_file else self.columns[at])

    def labels(self, name: str, known: Collection[str] = ()) -> np.ndarray:
        """The column as text, with "" for an empty cell. See `Cells.labels`."""
        return self._cells(name).labels(known)

    def days(self, name: str, precedent: Precedent = NO_PRECEDENT) -> np.ndarray:
        """The column's dates as days since 1970 began, with NaN for missing values."""
        with self._placed(name):
            return self._checked(name, *self._cells(name).days(name, precedent), gaps=True)

    def unchecked(
        self, name: str, gaps: bool = True, precedent: Precedent = NO_PRECEDENT
    ) -> np.ndarray:
        """The column as float64s, which may be NaN or infinite. It is not copied needlessly."""
        if (plain := self._plain(name)) is not None:
            return np.asarray(plain, np.float64)
        with self._placed(name):
            cells = self._cells(name)
            return self._checked(name, *cells.numbers(self._evident_marks, precedent), gaps)

    def numbers_if_any(self, position: int) -> np.ndarray | None:
        """The column's numbers, with NaN for other cells and no complaint about them."""
        column = self.columns[position]
        if isinstance(kind := getattr(column, "dtype", None), np.dtype) and kind.kind in "iuf":
            return np.asarray(column, np.float64) if column.shape == (self.rows,) else None
        try:
            return self.cells_at(position).numbers(self._evident_marks, NO_PRECEDENT)[0]
        except CellError:
            return None

    def finite(self, name: str, values: np.ndarray, gaps: bool) -> np.ndarray:
        """Refuse the column's values if one is infinite, or NaN where no `gaps` are allowed."""
        bad = np.isinf(values) if gaps else ~np.isfinite(values)
        if bad.any():
            row = int(bad.argmax())
            problem = "missing (NaN)" if np.isnan(values[row]) else "infinite"
            raise self.fault(name, row, f"the value is {problem}")
        return values

    def numbers(self, name: str, *, gaps: bool = False) -> np.ndarray:
        """The column as finite float64s, with NaN for missing values if `gaps` are allowed."""
        return self.finite(name, np.ascontiguousarray(self.unchecked(name, gaps)), gaps)


def is_partitioned(data: Any) -> bool:
    """Whether it is a Dask DataFrame or Series."""
    return hasattr(type(data), "npartitions") and hasattr(data, "map_partitions")


def as_column(values: Any) -> Any:
    """A series as it is, since NumPy would lose its categories; anything else as an array."""
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "iloc"):
        return values
    array = np.atleast_1d(np.asarray(values))
    return np.atleast_1d(np.asarray(values, object)) if array.dtype.kind in "SU" else array


def _frame_columns(frame: Any) -> tuple[list[Any], list[Any]]:
    """The labels and the columns. In a small pandas frame, making a Series is the main cost."""
    if not hasattr(frame, "iloc"):
        labels = list(getattr(frame, "column_names", frame.columns))
        return labels, [frame[label] for label in labels]
    is_plain = len(frame) <= _FEW_ROWS and set(frame.dtypes.tolist()) == {np.dtype(float)}
    columns = frame.to_numpy().T if is_plain else (column for _, column in frame.items())
    return frame.columns.tolist(), list(columns)


def as_table(data: Any, names: Sequence[str] | None = None) -> Table:
    """A table from a frame or a mapping of columns, or from rows whose columns are `names`."""
    if isinstance(data, Table):
        return data
    if hasattr(data, "toarray"):
        raise InputError("sparse input is not supported; pass X.toarray()")
    if hasattr(type(data), "collect_schema") and hasattr(type(data), "collect"):  # Polars, lazy.
        data = data.collect()
    if isinstance(data, Mapping):
        columns = [as_column(column) for column in data.values()]
        return Table(list(map(str, data)), columns, max(map(len, columns), default=0))
    if hasattr(data, "columns"):
        labels, columns = _frame_columns(data)
        rows = len(data)
        if any(isinstance(label, str) for label in labels):
            return Table(list(map(str, labels)), columns, rows)
    else:
        try:
            array = np.asarray(data)
        except ValueError:
            raise InputError("the rows of X differ in length") from None
        if array.ndim != 2:
            raise InputError(
                f"X must be a table of rows and columns, but its shape is {array.shape}. "
                "Reshape your data: X.reshape(-1, 1) is one column, X.reshape(1, -1) one row"
            )
        array = np.asarray(data, object) if array.dtype.kind in "SU" else array
        columns, rows = list(array.T), len(array)
    if names is not None and len(columns) != len(names):
        raise InputError(f"X has {len(columns)} columns, but the model was fitted on {len(names)}")
    table = Table(names or [f"x{k}" for k in range(len(columns))], columns, rows)
    table.has_names = False
    return table
