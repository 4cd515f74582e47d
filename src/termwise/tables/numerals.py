"""Numbers as people write them, in Arrow arrays of text in which a missing value is null."""

import re
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from termwise.tables.dialect import CellError, Precedent

_SPACES = " '\u00a0\u202f\u2019"
_GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
"""For each decimal mark, what may stand between groups of digits."""
_CURRENCY = "[ \u00a0]?[$€£¥₹][ \u00a0]?"


@cache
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


def without_mark(number: float) -> str:
    """The number exactly, in a spelling that is the same under either decimal mark."""
    digits, _, exponent = repr(number).partition("e")
    whole, _, fraction = digits.partition(".")
    return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}"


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


def shows_points(cells: Any) -> bool:
    """Whether the first few of these plain numbers prove that their points are decimal."""
    opening = filter(None, cells[:20].to_pylist())
    return any("." in cell and not re.match(_pattern(","), cell.strip()) for cell in opening)


def readings(cells: Any, decimal: str | None) -> dict[str, np.ndarray]:
    """The numbers under each decimal mark that suits them all, with NaN for other cells."""
    cells = _plain(cells)
    fits = _fits(cells)
    marks = [decimal] if decimal else list(fits)
    numeric = np.logical_or(*fits.values())
    mark = max(marks, key=lambda mark: fits[mark].sum())
    if (odd := numeric & ~fits[mark]).any():
        row = int(odd.argmax())
        raise CellError(row, f"{cells[row].as_py()!r} does not have the decimal mark {mark!r}")
    return {m: _convert(cells, m, numeric) for m in marks if (fits[m] == numeric).all()}


def doubtful_mark(
    cells: Any, found: dict[str, np.ndarray], separator: str, precedent: Precedent
) -> str:
    """The mark of a column such as "1.250" when nothing else in its table shows it."""
    row = int(np.argmax(np.abs(found["."] - found[","]) > 0))
    cell, usual = cells[row].as_py(), precedent.conventions.decimal
    if usual is None and separator != ";" and "." in cell:
        return "."
    plausible = [mark for mark, values in found.items() if precedent.admits(values)]
    is_default = usual == "." and separator != ";" and "." in cell
    if usual and (usual in plausible or not plausible or is_default):
        return usual
    raise CellError(row, f"{cell!r} can be read in two ways; give --decimal . or --decimal ,")
