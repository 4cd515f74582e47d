"""Dates as people write them, in Arrow arrays of text in which a missing value is null."""

import re
from datetime import datetime
from typing import Any

import numpy as np

from termwise.tables.habits import DATE_ORDERS, CellError, Habits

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


def read_days(cells: Any, habits: Habits, name: str) -> np.ndarray:
    """Days since 1970 began in UTC, and NaN for what is not a date."""
    candidates = [form for cell in cells.drop_null()[:20].to_pylist() for form in forms(cell)]
    if name in habits.date_forms:
        candidates = [habits.date_forms[name]]
    elif habits.dates:
        refused = "%m" if habits.dates == DATE_ORDERS[0] else "%d"
        candidates = [form for form in candidates if not re.match(f"{refused}[-/]%[md]", form)]
    texts = np.asarray(cells)
    readings = {form: _convert(texts, form) for form in dict.fromkeys(candidates)}
    if not readings:
        return np.full(len(cells), np.nan)
    habit = min(readings, key=lambda form: np.isnan(readings[form]).sum())
    best, unread = readings[habit], np.isnan(readings[habit])
    for other in readings.values():
        if (differs := np.abs(other - best) > 0).any() and np.isnan(other).sum() == unread.sum():
            row = int(differs.argmax())
            options = " or ".join(f"--dates {order}" for order in DATE_ORDERS)
            raise CellError(row, f"{texts[row]!r} can be read in two ways; give {options}")
    for row in np.flatnonzero(unread & np.asarray(cells.is_valid()))[:100].tolist():
        if set(forms(texts[row])) - {habit}:
            raise CellError(row, f"{texts[row]!r} is not written as the other dates are")
    if len(readings) == 1 or unread.sum() < max(np.isnan(r).sum() for r in readings.values()):
        habits.date_forms[name] = habit
    return best
