"""A column that is not plain numbers, from a file or a frame, held in Arrow."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termwise.tables import arrays, dates, numerals
from termwise.tables.dialect import CellError, Precedent, TableDialect, normalise_name

_MISSING = (
    r"(?i)^(|na|n/a|n\.a\.?|<na>|nan|nat|null|none|nil|missing|\?|[-" "\u2013\u2014" r"]+|\.|\\N"
    r"|#(n/a|div/0!|value!|ref!|num!|null!|name\?))$"
)  # fmt: skip
_STRAYS, _MANY = 0.05, 20
"""A column is numeric if at most this share of it is not, or if it has this many numbers."""
_DAY = np.timedelta64(1, "D")


def means_missing(text: str) -> bool:
    """Whether it is a usual spelling of a gap. "None" is more often a category."""
    return bool(re.match(_MISSING, text)) and text.lower() != "none"


def _mostly(fit: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the distinct cells that `fit` marks are the column's nature, and the rest strays."""
    strays, total = counts[~fit].sum(), counts.sum()
    few = strays <= max(_STRAYS * total, 1) and 2 * strays < total
    return bool(few or (fit.sum() >= _MANY and fit.mean() > 0.5))


def _spelling(label: str) -> str:
    """Also without what a spreadsheet does to a code: leading zeros lost, or ".0" gained."""
    return re.sub(r"^0*(\d+?)(\.0)?$", r"\1", normalise_name(label))


class Cells:
    def __init__(self, column: Any, dialect: TableDialect, is_file: bool) -> None:
        array, is_mixed = arrays.to_arrow(column)
        self.dialect, self.is_file = dialect, is_file
        self.is_category = pa.types.is_dictionary(array.type)
        if self.is_category:
            array = arrays.without_views(array.dictionary).take(array.indices)
        self.stored = None
        """A workbook's own numbers; see `arrays.workbook_column`."""
        if arrays.is_workbook_column(array):
            array, self.stored = array.flatten()
        self.array = arrays.without_views(array)
        self.is_text = pa.types.is_string(self.array.type) or self.array.type == pa.large_string()
        self.is_text_on_purpose = self.is_text and dialect.has_types and not is_mixed
        self.is_date = pa.types.is_timestamp(array.type) or pa.types.is_date(array.type)
        self.pandas_type = getattr(array.type, "extension_name", "").removeprefix("pandas.")

    def check_calculated(self) -> None:
        if self.stored is not None and (row := self.stored.index(arrays.UNCALCULATED).as_py()) >= 0:
            problem = (
                "its formula has no value; recalculate the workbook in a spreadsheet and save it"
            )
            raise CellError(row, problem)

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
    def _numerals(self) -> Any:
        return self._present if self.stored is None else pc.coalesce(self.stored, self._present)

    @cached_property
    def _exact(self) -> np.ndarray | None:
        """The numbers, if they are typed, or are all written as a program would write them."""
        array = self.array
        if pa.types.is_duration(array.type):
            return np.asarray(array) / _DAY
        if pa.types.is_time(array.type):
            return np.asarray(array.cast(pa.time64("ns")).view(pa.duration("ns"))) / _DAY
        if self.is_date:
            return None
        try:
            return np.asarray(array.cast(pa.float64(), safe=False))
        except pa.ArrowException:
            pass
        try:
            return np.asarray(self._numerals.cast(pa.float64()))
        except pa.ArrowException:
            return None

    def _holds_codes(self) -> bool:
        """Digits that were made text on purpose, or that keep their leading zeros."""
        if self.is_text_on_purpose:
            return bool(pc.all(pc.match_substring_regex(self.text, r"^\d*$")).as_py())
        is_padded = pc.match_substring_regex(self.text, r"^\s*0\d+\s*$")
        if not pc.any(is_padded).as_py() or pc.any(pc.match_substring(self._present, ".")).as_py():
            return False
        widths = pc.unique(pc.utf8_length(self._present.drop_null()))
        return len(widths) == 1 or len(pc.unique(self.text.filter(is_padded))) > 1

    def kind(self) -> str:
        if self.is_date or self.pandas_type == "period":
            return "date"
        if self.is_category or (self.is_text and self._holds_codes()):
            return "category"
        if self._exact is not None:
            return "number"
        tally = pc.value_counts(self._numerals.drop_null())
        distinct, counts = tally.field("values"), np.asarray(tally.field("counts"))
        if not len(distinct) or _mostly(numerals.are_numbers(distinct), counts):
            return "number"
        fit = np.array([bool(dates.forms(cell)) for cell in distinct[:50].to_pylist()])
        return "date" if _mostly(fit, counts[:50]) else "category"

    def evident_marks(self) -> set[str]:
        return numerals.evident_marks(self._numerals[:10_000]) if self.is_text else set()

    def _with_strays(self, values: np.ndarray, kind: str) -> tuple[np.ndarray, CellError | None]:
        strays = np.isnan(values) & np.asarray(self._present.is_valid())
        if not strays.any():
            return values, None
        row, more = int(strays.argmax()), int(strays.sum()) - 1
        problem = f"{self.text[row].as_py()[:40]!r} is not a {kind}"
        return values, CellError(row, problem + f", nor are {more:,} more" * bool(more))

    def _is_exact_past_doubt(self) -> bool:
        if not self.is_text or self.dialect.decimal == ".":
            return True
        texts = self.array if self.stored is None else self._numerals
        if not self.dialect.decimal and numerals.shows_points(texts):
            self.dialect.shown.add(".")
            return True
        return not pc.any(pc.match_substring(texts, ".")).as_py()

    @cached_property
    def _readings(self) -> dict[str, np.ndarray]:
        return numerals.readings(self._numerals, self.dialect.decimal)

    def numbers(
        self, evident: Callable[[], set[str]], precedent: Precedent
    ) -> tuple[np.ndarray, CellError | None]:
        """The numbers, and the first cell that is neither one nor missing.

        `evident` gives the decimal marks that the whole table shows.
        """
        if self._exact is not None and self._is_exact_past_doubt():
            return self._exact, None
        found, mark = self._readings, next(iter(self._readings))
        if len(found) > 1 and np.array_equal(found["."], found[","], equal_nan=True):
            return self._with_strays(found[mark], "number")
        # "1.250" is a thousand and more in a file whose other numbers have decimal commas.
        if len(found) > 1 and len(evident()) == 1:
            mark = min(evident())
        elif len(found) > 1:
            mark = numerals.doubtful_mark(self.text, found, self.dialect.separator, precedent)
        self.dialect.shown.add(mark)
        return self._with_strays(found[mark], "number")

    def days(self, name: str, precedent: Precedent) -> tuple[np.ndarray, CellError | None]:
        """Likewise, days since 1970 began."""
        if self.pandas_type == "period":
            return dates.days_of(self.array.to_pandas().dt.start_time.to_numpy()), None
        if self.is_date:
            return dates.days_of(np.asarray(self.array)), None
        days = dates.read_days(self._present, self.dialect, name, precedent)
        return self._with_strays(days, "date")

    def labels(self, known: Collection[str]) -> np.ndarray:
        """The text as it stands, with "" for an empty cell.

        In a file, a new label that is only another spelling of one `known` category is that one.
        """
        alike = Counter(map(_spelling, known))
        spellings = {_spelling(level): level for level in known if alike[_spelling(level)] == 1}
        coded = self.text.dictionary_encode()
        texts, indices = coded.dictionary.to_pylist(), np.asarray(coded.indices)
        names = texts
        if self.pandas_type == "interval":
            firsts = self.array.storage.take(np.unique(indices, return_index=True)[1])
            names = [
                arrays.interval_text(each, self.array.type.closed) for each in firsts.to_pylist()
            ]

        def level(text: str, name: str) -> str:
            if text in known or (self.is_text and not self.is_file):
                return text
            if known and means_missing(name):
                return ""
            return spellings.get(_spelling(name)) or normalize("NFC", name)

        return np.array(list(map(level, texts, names)), object)[indices]
