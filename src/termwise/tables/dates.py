"""Dates as people write them, in Arrow arrays of text in which a missing value is null."""

import math
import re
from datetime import date, datetime
from typing import Any

import numpy as np

from termwise.tables.dialect import DATE_ORDERS, CellError, Precedent, TableDialect

_ISO = "ISO8601"
_DAYS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"),
    *(
        f"{day}%{year}"
        for day in ("%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d.%m.", "%d-%b-")
        for year in "Yy"
    ),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_SOON, _LATE, _LIFETIME = 10, 40, 60
"""Years ahead. Plans reach the first; a column that runs on past the last is of births."""


def _fits(cell: str, form: str) -> bool:
    try:
        datetime.strptime(cell, form)
    except ValueError:
        return False
    return True


def forms(cell: str) -> list[str]:
    """The spellings of a date that this text fits."""
    if re.match(r"\d{4}-\d\d?-\d\d?($|[T ]\d)", cell):
        return [_ISO]
    if len(cell) > 40 or len(re.findall(r"\d+", cell)) < 2:
        return []
    day = re.split(r" (?=\d+:)", cell)[0]
    return [d + t for d in _DAYS if _fits(day, d) for t in _TIMES if _fits(cell, d + t)]


def _convert(cells: np.ndarray, form: str) -> np.ndarray:
    import pandas as pd

    moments = pd.to_datetime(cells, format=form, errors="coerce", utc=True).tz_localize(None)
    return days_of(moments.to_numpy())


def days_of(moments: np.ndarray) -> np.ndarray:
    """Days since 1970 began, from NumPy's dates."""
    return (moments.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def _order(form: str) -> str | None:
    """None for a form that cannot be read in the other order."""
    return DATE_ORDERS[form[1] == "m"] if re.match("%[dm][-/]%[md]", form) else None


def _last_year(years: np.ndarray, precedent: Precedent) -> int | None:
    """The latest year that two digits stand for, or None if that is in doubt.

    They are past years, unless some lie just ahead and none of the others follows on.
    """
    if math.isfinite(precedent.low):
        return 1970 + round((precedent.low + precedent.high) / 2 / 365.25) + 49
    ahead = (years - (now := date.today().year)) % 100
    soon, late, lifetime = (
        ((low < ahead) & (ahead <= high)).any()
        for low, high in ((0, _SOON), (_SOON, _LATE), (_LATE, _LIFETIME))
    )
    if not late:
        return now + _SOON
    return None if soon and not lifetime else now


def _in_century(
    days: np.ndarray, dialect: TableDialect, name: str, precedent: Precedent
) -> np.ndarray:
    """Dates whose years had two digits, each moved to its century."""
    known = ~np.isnan(days)
    months = np.floor(days[known]).astype("M8[D]").astype("M8[M]")
    years = 1970 + months.astype(int) // 12
    if not (last := dialect.last_years.get(name) or _last_year(years, precedent)):
        raise CellError(int(known.argmax()), "its century is in doubt; write the years in full")
    dialect.last_years[name] = last
    moved = months + (last - years) // 100 * 1200
    days[known] += (moved.astype("M8[D]") - months.astype("M8[D]")).astype(float)
    return days


def read_days(cells: Any, dialect: TableDialect, name: str, precedent: Precedent) -> np.ndarray:
    """Days since 1970 began in UTC, and NaN for what is not a date."""
    candidates = [form for cell in cells.drop_null()[:20].to_pylist() for form in forms(cell)]
    if name in dialect.date_forms:
        candidates = [dialect.date_forms[name]]
    elif dialect.dates:
        candidates = [form for form in candidates if _order(form) in (None, dialect.dates)]
    texts = np.asarray(cells)
    readings = {form: _convert(texts, form) for form in dict.fromkeys(candidates)}
    if not readings:
        return np.full(len(cells), np.nan)
    failures = {form: np.isnan(days).sum() for form, days in readings.items()}
    likely = [form for form in readings if failures[form] == min(failures.values())]
    if usual := precedent.conventions.dates:
        likely = [form for form in likely if _order(form) == usual] or likely
    usual_form, best = likely[0], readings[likely[0]]
    for other in likely[1:]:
        if (differs := np.abs(readings[other] - best) > 0).any():
            row = int(differs.argmax())
            options = " or ".join(f"--dates {order}" for order in DATE_ORDERS)
            raise CellError(row, f"{texts[row]!r} can be read in two ways; give {options}")
    for row in np.flatnonzero(np.isnan(best) & np.asarray(cells.is_valid()))[:100].tolist():
        if set(forms(texts[row])) - {usual_form}:
            raise CellError(row, f"{texts[row]!r} is not written as the other dates are")
    if len(likely) == 1:
        dialect.date_forms[name] = usual_form
        dialect.shown.update(filter(None, [_order(usual_form)]))
    return _in_century(best, dialect, name, precedent) if "%y" in usual_form else best
