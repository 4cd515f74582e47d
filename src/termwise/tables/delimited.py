"""Reads CSV and TSV files as people and spreadsheets save them."""

import gzip
import re
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from termwise.errors import InputError
from termwise.tables.layout import Layout, find_layout, is_remark
from termwise.tables.table import Table

MAX_UNPACKED = 512 * 2**20

_MISSING = r"(?i)^(|na|n/a|#n/a|nan|null|none|missing|\?|-+|\.)$"
_SPACES = " '\u00a0\u202f\u2019"
_GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
"""For each decimal mark, what may stand between groups of digits."""


def _number_pattern(mark: str) -> str:
    point, gap = re.escape(mark), f"[{_GROUPING[mark]}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({gap}\d\d)*({gap}\d\d\d)+)"
    return rf"(?i)^[-+]?(({whole}({point}\d*)?|{point}\d+)(e[-+]?\d+)?|inf|infinity)$"


def _tidy(cells: Any) -> Any:
    """The cells with the usual spellings of "missing" made null, and one kind of minus sign."""
    cells = pc.replace_substring(cells, "\u2212", "-")
    return pc.if_else(pc.match_substring_regex(cells, _MISSING), None, cells)


def _misfits(cells: Any) -> dict[str, np.ndarray]:
    """For each decimal mark, the rows that are not numbers under it."""
    fits = {mark: pc.match_substring_regex(cells, _number_pattern(mark)) for mark in _GROUPING}
    return {mark: np.flatnonzero(~fit.fill_null(True).to_numpy()) for mark, fit in fits.items()}


def _convert(cells: Any, mark: str) -> np.ndarray:
    cells = pc.replace_substring_regex(cells, f"[{_GROUPING[mark]}]", "")
    return pc.replace_substring(cells, mark, ".").cast(pa.float64()).to_numpy()


class DelimitedTable(Table):
    def __init__(self, text: str, decimal: str | None) -> None:
        layout = find_layout(text)
        columns, row_numbers = _read_body(text, layout)
        filled = [pc.not_equal(column, "").to_numpy() for column in columns]
        kept = np.logical_or.reduce(filled)
        wanted = [k for k, name in enumerate(layout.names) if name or filled[k].any()]
        self._columns = [columns[k] if kept.all() else columns[k].filter(kept) for k in wanted]
        self._row_numbers = row_numbers[kept]
        self._decimal = decimal
        self._point_is_usual = layout.separator != ";"
        self._comma_separated = layout.separator == ","
        super().__init__([layout.names[k] for k in wanted], len(self._row_numbers))

    def _labels(self, rows: np.ndarray) -> tuple[np.ndarray, str]:
        return self._row_numbers[rows], ""

    def cells(self, name: str) -> np.ndarray:
        return self._columns[self.position(name)].to_numpy()

    @cached_property
    def _evident_marks(self) -> set[str]:
        """The decimal marks of the columns that can be read in only one way."""
        fitting = [
            {mark for mark, rows in _misfits(_tidy(column[:10_000])).items() if not len(rows)}
            for column in self._columns
        ]
        return set().union(*(marks for marks in fitting if len(marks) == 1))

    def _numbers(self, position: int) -> np.ndarray:
        name, cells = self.names[position], self._columns[position]
        # "1.250" is a thousand and more in a file whose other numbers have decimal commas.
        if self._decimal == "." or (self._comma_separated and not self._decimal):
            try:
                return cells.cast(pa.float64()).to_numpy()
            except pa.ArrowInvalid:
                pass
        cells = _tidy(cells)
        misfits = _misfits(cells)
        allowed = self._decimal or "".join(_GROUPING)
        readings = {mark: _convert(cells, mark) for mark in allowed if not len(misfits[mark])}
        if not readings:
            row = min((misfits[mark] for mark in allowed), key=len)[0]
            raise self._refuse(name, row, f"{cells[row].as_py()[:40]!r} is not a number")
        if len(readings) == 1 or np.array_equal(readings["."], readings[","], equal_nan=True):
            return next(iter(readings.values()))
        if len(self._evident_marks) == 1:
            return readings[next(iter(self._evident_marks))]
        row = int(np.argmax(np.abs(readings["."] - readings[","]) > 0))
        cell = cells[row].as_py()
        if self._point_is_usual and "." in cell:
            return readings["."]
        raise self._refuse(
            name, row, f"{cell!r} can be read in two ways; give --decimal . or --decimal ,"
        )


def _read_body(text: str, layout: Layout) -> tuple[list[Any], np.ndarray]:
    """The cells below the header as trimmed text, and each row's number in the file."""
    skipped: list[int] = []
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        if is_remark(row.text.replace(layout.separator, " ")):
            skipped.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    keys = [str(k) for k in range(len(layout.names))]
    try:
        body = pyarrow.csv.read_csv(
            pa.BufferReader((text[layout.body_start :] or "\n").encode()),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"it is not a table: {error}") from None
        row = ragged[0]
        raise InputError(
            f"row {layout.header_row + row.number} has {row.actual_columns} cells, "
            f"where the other rows have {row.expected_columns}: {row.text[:60]!r}"
        ) from None
    numbers = np.setdiff1d(np.arange(1, len(body) + len(skipped) + 1), skipped, assume_unique=True)
    return [pc.utf8_trim_whitespace(column) for column in body.columns], numbers + layout.header_row


def read_text(path: Path) -> str:
    """A file's text, in UTF-8, Windows-1252 or any encoding with a byte-order mark; or gzipped."""
    if path.suffix == ".gz":
        try:
            with gzip.open(path) as file:
                data = file.read(MAX_UNPACKED + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"it is a damaged gzip file ({error})") from None
        if len(data) > MAX_UNPACKED:
            raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED // 2**20} MiB")
    else:
        data = path.read_bytes()
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError("it is not a CSV, TSV or other text file")
    return text


def read_table(path: Path, decimal: str | None = None) -> Table:
    """Read a delimited text file. `decimal` settles numbers such as "1,250"."""
    if decimal not in (None, *_GROUPING):
        raise InputError(f"the decimal mark must be . or , and not {decimal!r}")
    try:
        return DelimitedTable(read_text(path), decimal)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None
