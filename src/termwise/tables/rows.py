"""Which of a file's rows count: those that hold observations, or every one that a person sees."""

import re
import warnings
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termwise.errors import DataWarning
from termwise.tables import numerals
from termwise.tables.cells import Cells, means_missing
from termwise.tables.table import Table
from termwise.tables.totals import Totals


def _is_blank(table: Table, position: int) -> np.ndarray:
    return np.asarray(pc.equal(table.cells_at(position).text, ""))


def _empty_rows(table: Table) -> np.ndarray:
    empty = np.full(table.rows, not table.dialect.has_types)
    for position in range(len(table.names)):
        if not empty.any():
            break
        empty &= _is_blank(table, position)
    return empty


def _without(table: Table, unwanted: np.ndarray) -> Table:
    return table.take(np.flatnonzero(~unwanted)) if unwanted.any() else table


def _is_unit(text: str) -> bool:
    import pint

    words = re.findall(r"[^\W\d_²³]+|[%°]", text)
    known = pint.get_application_registry()
    return text[0] + text[-1] in ("[]", "()") or all(word == "°" or word in known for word in words)


def _opens_with_units(table: Table, must_be_sure: bool) -> bool:
    """Whether the first row has words, and no number, above several columns of numbers."""
    if table.dialect.has_types or len(table.names) < 2 or table.rows < 2:
        return False
    opening = table.take(slice(200))
    first = []
    for position in range(len(table.names)):
        first.append(opening.cells_at(position).text[0].as_py())
        # Dates and identifiers have two digits in a row; units such as m/s2 do not.
        if re.search(r"\d\d", first[-1]) or numerals.are_numbers(pa.array(first[-1:]))[0]:
            return False
    numeric = [Cells(c[1:], table.dialect, True).kind() == "number" for c in opening.columns]
    words = [text for text, is_numeric in zip(first, numeric, strict=True) if is_numeric]
    units = [text for text in words if not means_missing(text)]
    is_sure = not must_be_sure or 2 * sum(map(_is_unit, units)) >= max(len(units), 2)
    return len(words) > 1 and bool(units) and is_sure


def _body(blocks: Iterator[Table], must_be_sure: bool) -> Iterator[Table]:
    """The blocks without a row of units, or the columns that are unnamed and empty from the top."""
    first = next(blocks)
    used = [k for k, name in enumerate(first.names) if name or not _is_blank(first, k).all()]
    for block in chain([first], blocks):
        is_first = block is first
        if len(used) < len(block.names):
            names, columns = [block.names[k] for k in used], [block.columns[k] for k in used]
            block = Table(names, columns, block.rows, block.dialect, block.row_numbers)
        if is_first and _opens_with_units(block, must_be_sure):
            message = f"{block.places([0])} has no numbers, so it is taken for units and skipped"
            warnings.warn(message, DataWarning, stacklevel=2)
            block = block.take(slice(1, None))
        yield block


def observations(blocks: Iterator[Table]) -> Iterator[Table]:
    """The rows to fit or to score: not the empty ones, nor totals."""
    totals = Totals()
    for block in _body(blocks, must_be_sure=False):
        block = _without(block, _empty_rows(block))
        yield _without(block, totals.rows(block))


def every_row(blocks: Iterator[Table]) -> Iterator[Table]:
    """All but a run of empty rows at the end, which is a spreadsheet's padding."""
    trailing: list[Table] = []
    for block in _body(blocks, must_be_sure=True):
        filled = np.flatnonzero(~_empty_rows(block))
        if len(filled):
            yield from trailing
            trailing = []
        end = filled[-1] + 1 if len(filled) else 0
        trailing += [block.take(slice(end, None))] if end < block.rows else []
        yield block.take(slice(end)) if end < block.rows else block
    if sum(block.rows for block in trailing) == 1:
        yield from trailing
