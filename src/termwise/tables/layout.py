"""Finds the separator and the header in the opening lines of a delimited text file."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from termwise.errors import InputError
from termwise.tables.table import check_width

_SEPARATORS = "\t;|,"
"""In order of preference: a comma may also be a decimal mark, and so comes last."""
_SAMPLE_ROWS = 200
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")


class Layout(NamedTuple):
    separator: str
    names: list[str]
    header_row: int
    """Counted from 1, as in a spreadsheet."""
    body_start: int
    """The first character after the header."""


def is_remark(line: str) -> bool:
    return not line.strip() or line.startswith(("# ", "##"))


class Row(NamedTuple):
    number: int
    cells: list[str]
    end: int = 0


def _has_number(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row.cells))


def _sample(text: str, separator: str) -> list[Row]:
    stream = io.StringIO(text, newline="")
    lines = (line.strip(" \n") + "\n" for line in iter(stream.readline, ""))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [
        Row(number, [cell.strip() for cell in cells], stream.tell())
        for number, cells in enumerate(islice(reader, _SAMPLE_ROWS), 1)
        if "".join(cells).strip()
    ]


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))


def find_layout(text: str) -> Layout:
    """The separator is the one that splits the rows most evenly."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # Rows have a limit of their own.
    try:
        samples = {separator: _sample(text, separator) for separator in _SEPARATORS}
    except csv.Error as error:
        raise InputError(f"it is not a table: {error}") from None

    def evenness(separator: str) -> float:
        width, count = _usual_width(samples[separator])
        # Commas in the rows but not above them are the decimal marks of a single column.
        headed = width > 1 and any(
            len(row.cells) > 1 and any(map(str.isalpha, "".join(row.cells).replace("e", "")))
            for row in samples[separator]
        )
        return count if headed or (width > 1 and separator != ",") else 0.5 * (width == 1)

    separator = max(_SEPARATORS, key=evenness)
    if evenness(separator) < 1 and _usual_width(samples[","])[1] == len(samples[","]):
        separator = ","
    rows = samples[separator]
    if _usual_width(rows)[0] == 1 and _is_spaced(spaced := _sample(text, " ")):
        separator, rows = " ", spaced
    header = find_header(rows)
    return Layout(separator, header.cells, header.number, header.end)


def _is_spaced(rows: list[Row]) -> bool:
    """Whether one column of text is a table with spaces between its cells, as R saves one."""
    width, count = _usual_width(rows)
    numeric = sum(map(_has_number, rows))
    names = [row for row in rows[:10] if not _has_number(row)]
    is_headed = any(max(width - 1, 2) <= len(row.cells) <= width for row in names)
    return is_headed and min(count, numeric) > len(rows) / 2


def _named_in_full(header: Row, body: list[Row], width: int) -> list[str]:
    """R leaves out the name of the first column, which names the rows; others, that of the last."""
    firsts, lasts = ([row.cells[k] for row in body] for k in (0, -1))
    if len(header.cells) != width - 1 or 2 * lasts.count("") >= len(lasts):
        return (header.cells + [""] * width)[:width]
    if len(set(firsts)) == len(firsts) and not any(
        re.fullmatch(r"-?\d*[.,]\d\d+", c) for c in firsts
    ):
        return ["", *header.cells]
    raise InputError(
        f"the header in row {header.number} has {width - 1} names, and the rows have {width} "
        "cells; give every column a name"
    )


def find_header(rows: list[Row]) -> Row:
    """The first of these rows, none of them empty, that spans the table."""
    if not rows:
        raise InputError("it is empty")
    width = _usual_width(rows)[0]
    check_width(width)
    usual = [row for row in rows if len(row.cells) == width]
    # The first used column may lack a name: that is how a saved row index looks.
    used = [k for k in range(width) if any(row.cells[k] for row in usual)]
    named = used[1:] or used

    def spans(row: Row) -> int:
        cells = [""] * (1 < len(row.cells) == width - 1) + row.cells
        return max(sum(k < len(c) and bool(c[k]) for k in named) for c in (cells, row.cells))

    # Above a full row of words, a shorter one is a title.
    is_headed = not _has_number(usual[0]) and any(map(_has_number, usual))
    candidates = [
        row for row in rows if len(row.cells) == width or not (is_headed or is_remark(row.cells[0]))
    ]
    header = next((row for row in candidates if 2 * spans(row) > len(named)), usual[0])
    body = [row for row in usual if row.number > header.number]
    return header._replace(cells=_named_in_full(header, body, width))
