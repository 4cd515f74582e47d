"""A column that is not plain numbers, from a file or a frame, held in Arrow."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termwise.tables import dates, numerals
from termwise.tables.habits import CellError, Habits, loosely

_MISSING = (
    r"(?i)^(|na|n/a|n\.a\.?|<na>|nan|nat|null|none|nil|missing|\?|[-\x{2013}\x{2014}]+|\.|\\N"
    r"|#(n/a|div/0!|value!|ref!|num!|null!|name\?))$"
)
_STRAYS, _MANY = 0.05, 20
"""A column is numeric if at most this share of it is not, or if it has this many numbers."""


def _arrow(column: Any) -> Any:
    if hasattr(column, "__arrow_c_stream__") and not hasattr(column, "iloc"):
        return pa.chunked_array(column).combine_chunks()
    try:
        array = column if isinstance(column, pa.Array) else pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # Its cells are of several types.
        array = pa.array([None if cell is None else str(cell) for cell in column], pa.string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _mostly(fit: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the distinct cells that `fit` marks are the column's nature, and the rest strays."""
    strays, total = counts[~fit].sum(), counts.sum()
    few = strays <= max(_STRAYS * total, 1) and 2 * strays < total
    return bool(few or (fit.sum() >= _MANY and fit.mean() > 0.5))


class Cells:
    def __init__(self, column: Any, habits: Habits, is_typed: bool) -> None:
        """Text in a frame is as its user means it; in a file it `is_typed` by hand."""
        array, self.habits, self.is_typed = _arrow(column), habits, is_typed
        self.is_category = pa.types.is_dictionary(array.type)
        if self.is_category:
            kind = array.type.value_type
            levels = array.dictionary.cast(pa.large_string() if "view" in str(kind) else kind)
            array = levels.take(array.indices)
        self.is_text = "string" in str(array.type)
        self.is_date = pa.types.is_timestamp(array.type) or pa.types.is_date(array.type)
        self.array = array

    @cached_property
    def text(self) -> Any:
        try:
            return pc.utf8_trim_whitespace(self.array.cast(pa.large_string())).fill_null("")
        except pa.ArrowException:
            return pa.array(map(str, self.array.to_pylist()), pa.large_string())

    @cached_property
    def _present(self) -> Any:
        """The text, with null for the usual spellings of "missing"."""
        return pc.if_else(pc.match_substring_regex(self.text, _MISSING), None, self.text)

    @cached_property
    def _exact(self) -> np.ndarray | None:
        """The numbers, if the column needs no interpreting."""
        array, habits = self.array, self.habits
        if pa.types.is_duration(array.type):
            return np.asarray(array) / np.timedelta64(1, "D")
        if self.is_text and (habits.decimal or habits.separator == ",") not in (".", True):
            return None
        try:
            return None if self.is_date else np.asarray(array.cast(pa.float64(), safe=False))
        except pa.ArrowException:
            pass
        try:
            return np.asarray(self._present.cast(pa.float64()))
        except pa.ArrowException:
            return None

    def kind(self) -> str:
        if self.is_date:
            return "date"
        if self.is_category or self._exact is not None:
            return "category" if self.is_category else "number"
        tally = pc.value_counts(self._present.drop_null())
        distinct, counts = tally.field("values"), np.asarray(tally.field("counts"))
        if not len(distinct) or _mostly(numerals.are_numbers(distinct), counts):
            return "number"
        fit = np.array([bool(dates.forms(cell)) for cell in distinct[:50].to_pylist()])
        return "date" if _mostly(fit, counts[:50]) else "category"

    def evident_marks(self) -> set[str]:
        return numerals.evident_marks(self._present[:10_000]) if self.is_text else set()

    def _with_strays(self, values: np.ndarray, kind: str) -> tuple[np.ndarray, CellError | None]:
        strays = np.isnan(values) & np.asarray(self._present.is_valid())
        if not strays.any():
            return values, None
        row, more = int(strays.argmax()), int(strays.sum()) - 1
        problem = f"{self.text[row].as_py()[:40]!r} is not a {kind}"
        return values, CellError(row, problem + f", nor are {more:,} more" * bool(more))

    def numbers(self, others: Callable[[], set[str]]) -> tuple[np.ndarray, CellError | None]:
        """The numbers, and the first cell that is neither one nor missing."""
        if self._exact is not None:
            return self._exact, None
        values = numerals.read_numbers(self._present, self.habits, others)
        return self._with_strays(values, "number")

    def days(self, name: str) -> tuple[np.ndarray, CellError | None]:
        """Likewise, days since 1970 began."""
        if self.is_date:
            return dates.days_of(np.asarray(self.array)), None
        return self._with_strays(dates.read_days(self._present, self.habits, name), "date")

    def labels(self, known: Collection[str]) -> np.ndarray:
        """The text, with "" where it is missing.

        In a file, a label that differs from one known category only in case is that category.
        """
        alike = Counter(map(loosely, known))
        spellings = {loosely(level): level for level in known if alike[loosely(level)] == 1}

        def level(text: str, is_gap: bool) -> str:
            if not self.is_typed or text in known:
                return text
            # "None" is more often a category than a gap.
            blank = is_gap and text.lower() != "none"
            whole = text.removesuffix(".0")  # A code in a column with gaps is often saved so.
            return spellings.get(loosely(text)) or spellings.get(
                whole, "" if blank else normalize("NFC", text)
            )

        coded = self.text.dictionary_encode()
        gaps = np.asarray(pc.match_substring_regex(coded.dictionary, _MISSING))
        levels = list(map(level, coded.dictionary.to_pylist(), gaps))
        return np.array(levels, object)[np.asarray(coded.indices)]


def opens_with_units(columns: list[Any], habits: Habits) -> bool:
    """Whether the first row of text has words, and no number, above several columns of numbers."""
    if len(columns) < 2 or len(columns[0]) < 2:
        return False
    first = Cells(pa.concat_arrays([column[:1] for column in columns]), habits, True)
    # Dates and identifiers have two digits in a row; units such as m/s2 do not.
    has_digits = pc.any(pc.match_substring_regex(first.text, r"\d\d")).as_py()
    if has_digits or numerals.are_numbers(first.text).any():
        return False
    is_numeric = [Cells(column[1:200], habits, True).kind() == "number" for column in columns]
    return sum(is_numeric) > 1 and any(np.asarray(first._present.is_valid())[is_numeric])
