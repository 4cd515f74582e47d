"""Reads CSV and TSV files as people and spreadsheets save them, a block of rows at a time."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from termwise.errors import DataWarning, InputError
from termwise.tables.cells import opens_with_units
from termwise.tables.habits import Habits
from termwise.tables.layout import Layout, find_layout, is_remark
from termwise.tables.table import Table

BLOCK = 2**22
"""The characters in a block, and the most in one row."""


def open_text(path: Path) -> TextIO:
    """A file in UTF-8, Windows-1252 or any encoding with a byte-order mark."""
    with path.open("rb") as file:
        head = file.read(4 * BLOCK)
    # Whole lines of whole characters, in any of the encodings.
    if len(head) == 4 * BLOCK:
        head = head[: head.rfind(b"\n") // 4 * 4 if b"\0" in head else head.rfind(b"\n")]
    found = UnicodeDammit(head, user_encodings=["utf-8", "windows-1252"])
    if found.unicode_markup is None or "\0" in found.unicode_markup:
        raise InputError("it is not a CSV, TSV, xlsx or Parquet file")
    return path.open(encoding=found.original_encoding or "utf-8", newline="")


def _pieces(file: TextIO) -> Iterator[str]:
    """Runs of whole rows. A line break within quotes does not end a row."""
    while text := file.read(BLOCK):
        lines, is_open, room = [text], '"' in text and text.count('"') % 2, BLOCK
        while room and (line := file.readline(room)):
            lines.append(line)
            room -= len(line)
            if len(line) == BLOCK:
                raise InputError(f"a row is longer than the limit of {BLOCK:,} characters")
            if not (is_open := (is_open + line.count('"')) % 2):
                break
        yield "".join([*lines, "" if room else file.readline(BLOCK)])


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
    try:
        body = pyarrow.csv.read_csv(
            pa.BufferReader((text or "\n").encode()),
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


def tidy_table(names: list[str], columns: list[Any], numbers: np.ndarray, habits: Habits) -> Table:
    """A table of text, without empty rows, a row of units, or columns empty from the top."""

    def blank(column: Any) -> np.ndarray:
        return np.asarray(pc.equal(pc.utf8_trim_whitespace(column), ""))

    is_first = habits.filled is None
    if habits.filled is None:
        habits.filled = [k for k, name in enumerate(names) if name or not blank(columns[k]).all()]
    names, columns = [names[k] for k in habits.filled], [columns[k] for k in habits.filled]
    if is_first and opens_with_units(columns, habits):
        habits.units_row = int(numbers[0])
        message = f"row {numbers[0]} has no numbers, so it is taken for units and skipped"
        warnings.warn(message, DataWarning, stacklevel=2)
    empty = np.ones(len(numbers), bool)
    for column in columns:
        if empty.any():
            empty &= blank(column)
    empty |= numbers == habits.units_row
    if empty.any():
        columns, numbers = [column.filter(~empty) for column in columns], numbers[~empty]
    return Table(names, columns, len(numbers), habits, numbers)


def delimited_blocks(path: Path, habits: Habits) -> Iterator[Table]:
    with open_text(path) as file:
        pieces = _pieces(file)
        text = next(pieces, "").removeprefix("\ufeff")
        layout = find_layout(text)
        habits.separator, above = layout.separator, layout.header_row
        piece: str | None = text[layout.body_start :]
        while piece is not None:
            columns, numbers, above = _parse(piece, layout, above)
            yield tidy_table(layout.names, columns, numbers, habits)
            piece = next(pieces, None)
