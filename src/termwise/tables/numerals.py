"""Numbers as people write them, in Arrow arrays of text in which a missing value is null."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termwise.tables.habits import CellError, Habits

_SPACES = " '\u00a0\u202f\u2019"
_GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
"""For each decimal mark, what may stand between groups of digits."""
_CURRENCY = "[ \u00a0]?[$€£¥₹][ \u00a0]?"


def _pattern(mark: str) -> str:
    point, gap = re.escape(mark), f"[{_GROUPING[mark]}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({gap}\d\d)*({gap}\d\d\d)+)"
    return rf"(?i)^[-+]?(({whole}({point}\d*)?|{point}\d+)(e[-+]?\d+)?|inf|infinity)( ?%)?$"


def _plain(cells: Any) -> Any:
    """Without currency signs, with one kind of digit and minus, and 1 and 0 for true and false."""
    if pc.any(is_wide := pc.match_substring_regex(cells, "[\uff10-\uff19]")).as_py():
        cells = pc.if_else(is_wide, pc.utf8_normalize(cells, "NFKC"), cells)
    for pattern, replacement in (
        ("\u2212", "-"),
        (_CURRENCY, ""),
        (r"^\(([0-9][^()]*)\)$|^([0-9][^-]*)-$", r"-\1\2"),
        ("(?i)^true$", "1"),
        ("(?i)^false$", "0"),
    ):
        if pc.any(pc.match_substring_regex(cells, pattern)).as_py():
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _fits(cells: Any) -> dict[str, np.ndarray]:
    """For each decimal mark, which cells are numbers under it."""
    fits = {mark: pc.match_substring_regex(cells, _pattern(mark)) for mark in _GROUPING}
    return {mark: np.asarray(fit.fill_null(False)) for mark, fit in fits.items()}


def are_numbers(cells: Any) -> np.ndarray:
    return np.logical_or(*_fits(_plain(cells)).values())


def evident_marks(cells: Any) -> set[str]:
    """The decimal mark, if these cells are numbers that can be read in only one way."""
    point, comma = _fits(_plain(cells)).values()
    if 2 * np.sum(point | comma) <= len(cells) - cells.null_count:
        return set()
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _convert(cells: Any, mark: str, fit: np.ndarray) -> np.ndarray:
    cells = pc.if_else(fit, cells, None)
    shares = np.asarray(pc.ends_with(cells, "%").fill_null(False))
    cells = pc.replace_substring_regex(cells, f"[%{_GROUPING[mark]}]", "")
    values = np.asarray(pc.replace_substring(cells, mark, ".").cast(pa.float64()))
    return np.where(shares, values / 100, values)


def read_numbers(cells: Any, habits: Habits, others: Callable[[], set[str]]) -> np.ndarray:
    """NaN for what is not a number. `others` gives the marks that the whole table shows."""
    cells = _plain(cells)
    fits = _fits(cells)
    marks = [habits.decimal] if habits.decimal else list(fits)
    numeric = np.logical_or(*fits.values())
    mark = max(marks, key=lambda mark: fits[mark].sum())
    if (odd := numeric & ~fits[mark]).any():
        row = int(odd.argmax())
        raise CellError(row, f"{cells[row].as_py()!r} does not have the decimal mark {mark!r}")
    readings = {m: _convert(cells, m, numeric) for m in marks if (fits[m] == numeric).all()}
    if len(readings) == 1 or np.array_equal(readings["."], readings[","], equal_nan=True):
        return readings[mark]
    # "1.250" is a thousand and more in a file whose other numbers have decimal commas.
    if len(evident := others()) == 1:
        return readings[min(evident)]
    row = int(np.argmax(np.abs(readings["."] - readings[","]) > 0))
    cell = cells[row].as_py()
    if habits.separator != ";" and "." in cell:
        return readings["."]
    raise CellError(row, f"{cell!r} can be read in two ways; give --decimal . or --decimal ,")
