"""Split conformal intervals: how large the errors were on rows that the search did not see."""

import math
from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np

from termwise.errors import InputError
from termwise.model.figures import figure
from termwise.model.file import field, items

_LEVELS = np.r_[np.arange(1, 200) / 200, 0.998, 0.999]
"""The coverages whose widths are kept. One between two of them gets the wider."""


class Calibration(NamedTuple):
    rows: int
    ranks: tuple[int, ...]
    widths: tuple[float, ...]
    """The errors of those ranks, counted from 1 for the least."""

    @classmethod
    def of(cls, errors: np.ndarray, counts: np.ndarray | None = None) -> "Calibration":
        """A row without a prediction counts as missed by any interval.

        Rows that stand for unequal `counts` of a table's become as many equal ones as they are
        worth, by Kish's effective sample size.
        """
        if counts is not None:
            order, rows = np.argsort(errors), int(counts.sum() ** 2 / (counts @ counts) + 1e-6)
            shares = np.cumsum(counts[order]) / counts.sum()
            errors = errors[order][np.searchsorted(shares, np.arange(1, rows + 1) / rows - 1e-9)]
        ranks = np.ceil(_LEVELS * (len(errors) + 1) - 1e-9).astype(int)
        ranks = np.unique(np.append(ranks, len(errors)))
        ranked = np.sort(errors)
        ranks = ranks[(ranks > 0) & (ranks <= np.searchsorted(ranked, np.inf))]
        return cls(len(errors), tuple(ranks.tolist()), tuple(ranked[ranks - 1].tolist()))

    def width(self, coverage: float) -> float:
        if not 0 < coverage < 1:
            raise InputError(f"coverage must lie between 0 and 1, as 0.9 does, not {coverage!r}")
        rank = math.ceil(coverage * (self.rows + 1) - 1e-9)
        if rank > self.rows:
            raise InputError(
                f"too few rows: a coverage of {coverage:g} needs at least "
                f"{math.ceil(coverage / (1 - coverage) - 1e-9):,} calibration rows, "
                f"and there were {self.rows:,}"
            )
        if (at := bisect_left(self.ranks, rank)) < len(self.widths):
            return self.widths[at]
        raise InputError("the formula had no value on too many calibration rows for that coverage")

    def remark(self, unit: str) -> str:
        """The usual interval, in words."""
        try:
            width = figure(self.width(0.9))
            return f"90% interval, from {self.rows:,} unseen rows: +/- {width}{unit}"
        except InputError:
            return f"calibrated on {self.rows:,} unseen rows, too few for 90% intervals"

    @classmethod
    def from_record(cls, record: Any) -> "Calibration":
        ranks, widths = items(record, "ranks", int), items(record, "widths", float)
        return cls(min(field(record, "rows", int), 2**53), tuple(ranks), tuple(widths))
