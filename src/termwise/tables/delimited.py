"""Reads CSV and TSV files as people and spreadsheets save them, a block of rows at a time."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from termwise.errors import InputError
from termwise.tables.dialect import CellError, TableDialect
from termwise.tables.layout import Layout, find_layout, is_remark
from termwise.tables.quoting import whole_rows
from termwise.tables.table import Table

BLOCK = 2**22
"""The characters in a block, and the most in one row."""
_BLOCK_COLUMNS = 2000
"""Each column of each block has a cost of its own, so blocks grow with each this many columns."""
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]
"""The first that can decode a file is taken. The first two need a byte-order mark."""


def open_text(path: Path) -> TextIO:
    """A file in UTF-8 or Windows-1252, or in UTF-16 or UTF-32 with a byte-order mark."""
    with path.open("rb") as file:
        head = file.read(4 * BLOCK)
    # Whole lines of whole characters, in any of the encodings.
    if len(head) == 4 * BLOCK:
        head = head[: head.rfind(b"\n") // 4 * 4 if b"\0" in head else head.rfind(b"\n")]
    # A table is not prose, so the library's measure of a plausible text may not reject or rank.
    matches = from_bytes(head, cp_isolation=_ENCODINGS, threshold=math.inf)
    found = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if found is None or "\0" in str(found):
        raise InputError("it is not a CSV, TSV, xlsx or Parquet file")
    return path.open(encoding=found.encoding)


def _lines(file: TextIO, size: int) -> str:
    """About that many characters, in whole lines."""
    text, end = file.read(size), file.readline(BLOCK)
    if len(end) == BLOCK:
        raise InputError(f"a row is longer than the limit of {BLOCK:,} characters")
    text += end
    return text if text.endswith("\n") or not text else text + "\n"


def _parse(text: str, layout: Layout, above: int) -> tuple[list[Any], np.ndarray, int]:
    """The cells, each row's number in the file, and the last number, given the rows `above`."""
    skipped: list[int] = []
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        if is_remark(row.text.replace(layout.separator, " ")):
            skipped.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    keys = [str(k) for k in range(len(layout.names))]
    if not text:
        return [pa.array([], pa.string())] * len(keys), np.arange(0), above
    try:
        body = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(
                column_names=keys, use_threads=False, block_size=4 * len(text) + 64
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values='"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(keys, pa.string())
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"it is not a table: {error}") from None
        row = ragged[0]
        raise InputError(
            f"row {above + row.number} has {row.actual_columns} cells, "
            f"where the other rows have {row.expected_columns}: {row.text[:60]!r}"
        ) from None
    count = len(body) + len(skipped)
    numbers = np.delete(np.arange(1, count + 1), np.array(skipped, int) - 1) + above
    columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in body.columns]
    return columns, numbers, above + count


def delimited_blocks(path: Path, dialect: TableDialect) -> Iterator[Table]:
    with open_text(path) as file:
        text = _lines(file, BLOCK).removeprefix("\ufeff")
        layout = find_layout(text)
        dialect.separator, dialect.has_types = layout.separator, False
        size = BLOCK * (1 + len(layout.names) // _BLOCK_COLUMNS)
        text, above = text[layout.body_start :] + _lines(file, size - BLOCK), layout.header_row
        while True:
            more = _lines(file, size)
            text = text if more else re.sub(r"\A\n", "", text.rstrip(" \n") + "\n")
            if layout.separator == " ":
                text = re.sub(r"(?m)^ +| +$|(?<= ) +", "", text)
            is_all = not more or len(text) > size + 2 * BLOCK
            try:
                rows, text = whole_rows(text, layout.separator, len(layout.names), is_all)
            except CellError as error:
                raise InputError(f"row {above + error.row + 1} {error.problem}") from None
            columns, numbers, above = _parse(rows, layout, above)
            yield Table(layout.names, columns, len(numbers), dialect, numbers)
            if not more:
                return
            text += more
