"""Finds the separator and the header in the opening lines of a delimited text file."""

import csv
import io
from collections import Counter
from itertools import islice
from typing import NamedTuple

from termwise.errors import InputError
from termwise.tables.table import check_width

_SEPARATORS = "\t;|,"
"""In order of preference: a comma may also be a decimal mark, and so comes last."""
_SAMPLE_ROWS = 200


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


def _sample(text: str, separator: str) -> list[Row]:
    stream = io.StringIO(text, newline="")
    reader = csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=True)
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
    header = find_header(samples[separator])
    return Layout(separator, header.cells, header.number, header.end)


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
        return sum(k < len(row.cells) and bool(row.cells[k]) for k in named)

    candidates = [row for row in rows if len(row.cells) == width or not is_remark(row.cells[0])]
    header = next((row for row in candidates if 2 * spans(row) > len(named)), usual[0])
    return header._replace(cells=(header.cells + [""] * width)[:width])
