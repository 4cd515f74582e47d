"""Reads a sheet of an xlsx workbook: its text as a CSV file would hold it, and its numbers."""

import re
import warnings
import zipfile
from datetime import time, timedelta
from functools import reduce
from operator import itemgetter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from termwise.errors import DataWarning, InputError
from termwise.tables.arrays import UNCALCULATED, workbook_column
from termwise.tables.dialect import TableDialect, normalise_name
from termwise.tables.layout import Row, find_header
from termwise.tables.numerals import without_mark
from termwise.tables.table import Table, format_names

MAX_UNPACKED, MAX_CELLS = 256 * 2**20, 30_000_000
_CELL = rb'\sr="([A-Z]{1,7})(\d{1,12})"'
_HAS_CONTENT = rb"[^<>]*+(?<!/)>\s*+<(?!/)"
_FORMULA = rb'(?![^<>]*t="str")[^<>]*+>\s*+<f\b(?:[^<>]*/>|[^<>]*+>[^<]*+</f>)\s*+'


def _column(letters: bytes) -> int:
    """Counted from 1."""
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)


def _check_size(archive: zipfile.ZipFile) -> None:
    """The reader would make room for every cell up to the farthest one with a value."""
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
        raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED // 2**20} MiB")
    for part in archive.infolist():
        xml = archive.read(part)
        letters = set(re.findall(rb'\sr="([A-Z]{1,7})\d' + _HAS_CONTENT, xml))
        rows = set(re.findall(rb'\sr="[A-Z]*(\d{1,12})"' + _HAS_CONTENT, xml))
        if max(map(_column, letters), default=0) * max(map(int, rows), default=0) > MAX_CELLS:
            raise InputError(f"a sheet spans more than the limit of {MAX_CELLS:,} cells")


def _uncalculated(archive: zipfile.ZipFile, sheet: str) -> list[tuple[int, int]]:
    """The row and column, from 0, of each formula that its writer left without a value."""
    book = archive.read("xl/workbook.xml")
    sheets = {s.get("name"): s for s in ElementTree.fromstring(book).iterfind(".//{*}sheet")}
    key = next(value for name, value in sheets[sheet].items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    # XlsxWriter gives each formula the value 0, and asks for a calculation on opening.
    stand_in = b"|<v>0</v>" * (b'fullCalcOnLoad="1"' in book)
    pattern = _CELL + _FORMULA + rb"(?:</c>|<v\s*/>|<v></v>" + stand_in + b")"
    found = re.findall(pattern, xml) if re.search(rb"<f\b", xml) else []
    return [(int(row) - 1, _column(letters) - 1) for letters, row in found]


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _number(cell: Any) -> str | None:
    """Durations and times of day are in days, as the workbook stores them."""
    if isinstance(cell, time):
        cell = timedelta(0, cell.second, cell.microsecond, 0, cell.minute, cell.hour)
    if isinstance(cell, timedelta):
        cell = cell / timedelta(1)
    return without_mark(cell) if isinstance(cell, float) and cell - cell == 0 else None


def _sheet(book: CalamineWorkbook, wanted: str | None) -> Any:
    if wanted is not None:
        if not (
            names := [
                name for name in book.sheet_names if normalise_name(name) == normalise_name(wanted)
            ]
        ):
            known = format_names(book.sheet_names)
            raise InputError(f"there is no sheet {wanted!r}; the sheets are {known}")
    else:
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in names)
    filled = (sheet for sheet in sheets if sheet.height > 1 or wanted)
    if (first := next(filled, None)) is None:
        raise InputError("it is empty" + ", but for hidden sheets" * (names != book.sheet_names))
    if others := [sheet.name for sheet in filled]:
        chosen = format_names([first.name, *others])
        message = f"reading the first of the sheets {chosen}; --sheet picks another"
        warnings.warn(message, DataWarning, stacklevel=2)
    return first


def read_sheet(path: Path, dialect: TableDialect) -> Table:
    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as file:
            _check_size(archive)
            sheet = _sheet(CalamineWorkbook.from_filelike(file), dialect.sheet)
            grid = sheet.to_python(skip_empty_area=False)
            is_xlsx = "xl/workbook.xml" in archive.namelist()
            uncalculated = _uncalculated(archive, sheet.name) if is_xlsx else []
    except (CalamineError, zipfile.BadZipFile, RuntimeError, LookupError, SyntaxError) as error:
        raise InputError(f"it is not an xlsx workbook, or is damaged ({error})") from None
    opening = (Row(number, list(map(_text, row))) for number, row in enumerate(grid[:200], 1))
    header = find_header([row for row in opening if any(row.cells)])
    top, rows = header.number, len(grid) - header.number
    every = enumerate(list(map(itemgetter(k), grid[top:])) for k in range(len(header.cells)))
    columns = {k: cells for k, cells in every if header.cells[k] or cells.count("") < rows}
    for (first, k), (last, _) in sheet.merged_cell_ranges:
        if top <= first < len(grid) and k in columns:  # A merged value serves each of its rows.
            span = range(first - top, min(last + 1 - top, rows))
            columns[k][span.start : span.stop] = [grid[first][k]] * len(span)
    numbers = {k: list(map(_number, cells)) for k, cells in columns.items()}
    for row, k in uncalculated:
        if top <= row < len(grid) and k in columns:
            numbers[k][row - top] = UNCALCULATED
    dialect.has_types = False
    arrays = [workbook_column(list(map(_text, columns[k])), numbers[k]) for k in columns]
    names = [header.cells[k] for k in columns]
    return Table(names, arrays, rows, dialect, np.arange(rows) + top + 1)
