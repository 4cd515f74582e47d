"""Reads a sheet of an xlsx workbook, as the text that a CSV file of it would hold."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from termwise.errors import DataWarning, InputError
from termwise.tables.delimited import tidy_table
from termwise.tables.habits import Habits, loosely
from termwise.tables.layout import Row, find_header
from termwise.tables.table import Table, listed

MAX_UNPACKED, MAX_CELLS = 256 * 2**20, 30_000_000


def _check_size(path: Path) -> None:
    """The reader would make room for every cell up to the farthest one."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED // 2**20} MiB")
        for part in archive.infolist():
            xml = archive.read(part)
            letters = set(re.findall(rb'\sr="([A-Z]{1,7})\d', xml))
            rows = set(re.findall(rb'\sr="[A-Z]*(\d{1,12})"', xml))
            columns = (reduce(lambda n, letter: 26 * n + letter - 64, name, 0) for name in letters)
            if max(columns, default=0) * max(map(int, rows), default=0) > MAX_CELLS:
                raise InputError(f"a sheet spans more than the limit of {MAX_CELLS:,} cells")


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _grid(book: CalamineWorkbook, wanted: str | None) -> list[list[Any]]:
    names = book.sheet_names
    if wanted is not None:
        if not (chosen := [name for name in names if loosely(name) == loosely(wanted)]):
            raise InputError(f"there is no sheet {wanted!r}; the sheets are {listed(names)}")
    elif not (chosen := [name for name in names if book.get_sheet_by_name(name).height > 1]):
        raise InputError("it is empty")
    if len(chosen) > 1:
        message = f"reading the first of the sheets {listed(chosen)}; --sheet picks another"
        warnings.warn(message, DataWarning, stacklevel=2)
    return book.get_sheet_by_name(chosen[0]).to_python(skip_empty_area=False)


def workbook_blocks(path: Path, habits: Habits) -> Iterator[Table]:
    try:
        _check_size(path)
        with path.open("rb") as file:
            grid = _grid(CalamineWorkbook.from_filelike(file), habits.sheet)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise InputError(f"it is not an xlsx workbook, or is damaged ({error})") from None
    opening = (Row(number, list(map(_text, row))) for number, row in enumerate(grid[:200], 1))
    header = find_header([row for row in opening if any(row.cells)])
    body = grid[header.number :]
    columns = [
        pa.array([_text(row[k]) for row in body], pa.string()) for k in range(len(header.cells))
    ]
    numbers = np.arange(len(body)) + header.number + 1
    # The workbook's own numbers have just been written with points.
    decimal = (
        None if any(isinstance(cell, float) for row in body for cell in row) else habits.decimal
    )
    yield tidy_table(header.cells, columns, numbers, replace(habits, decimal=decimal))
