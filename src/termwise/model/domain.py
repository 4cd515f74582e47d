"""Where a model's formulas are proved to be defined and finite, and which rows lie outside."""

import math
import warnings
from collections.abc import Mapping, Sequence

import numpy as np

from termwise.errors import ExtrapolationWarning
from termwise.formula import Formula
from termwise.formula.tree import tight_bounds
from termwise.model.columns import Column
from termwise.model.figures import figure
from termwise.tables.table import Table, format_names

Box = dict[str, tuple[float, float]]
MARGIN = 3.0
"""The default search proves its formulas finite this many ranges beyond each column's ends."""
NEAR = 0.5
"""The margin, in ranges, of formulas that were sought without such a proof."""


def widened(columns: np.ndarray, margin: float) -> np.ndarray:
    """Each column's low and high end, `margin` ranges out, but never across zero."""
    low, high = columns.min(axis=1), columns.max(axis=1)
    reach, shrink = margin * (high - low), 1 + 3 * margin
    return np.column_stack(
        [
            np.where(low >= 0, np.maximum(low - reach, low / shrink), low - reach),
            np.where(high <= 0, np.minimum(high + reach, high / shrink), high + reach),
        ]
    )


def span(column: Column, margin: float) -> tuple[float, float]:
    """The column's range, widened. A date may precede its origin."""
    if column.origin:
        return column.around(margin)
    low, high = widened(np.array([[column.low, column.high]]), margin)[0].tolist()
    return low, high


def _is_finite(formula: Formula, box: Box) -> bool:
    with np.errstate(all="ignore"):
        return all(map(math.isfinite, formula.bounds(box))) or all(
            map(math.isfinite, tight_bounds(formula.tree, box))
        )


def safe_box(formulas: Sequence[Formula], columns: Sequence[Column], most: float) -> Box:
    """The widest margin up to `most` that can be proved, or else the training ranges.

    It goes a little way across zero in each column in which that is harmless.
    """

    def is_safe(box: Box) -> bool:
        return all(_is_finite(formula, box) for formula in formulas)

    for margin in (most, NEAR, 0):
        if is_safe(box := {column.name: span(column, margin) for column in columns}):
            break
    else:
        return box
    # Protected division is finite at zero, but means nothing there.
    for column in columns if not any("pdiv" in formula.tree for formula in formulas) else ():
        ends = (*box[column.name], *column.around(min(margin, NEAR)))
        if (wider := box | {column.name: (min(ends), max(ends))}) != box and is_safe(wider):
            box = wider
    return box


def outside(column: Column, values: np.ndarray, box: Box) -> np.ndarray:
    """Which values lie outside the box, or are categories not seen in training."""
    if column.levels:
        known = frozenset(column.levels)
        return ~np.fromiter(map(known.__contains__, values.tolist()), bool, len(values))
    low, high = box[column.name]
    return (values < low) | (values > high)


def warn_if_outside(
    table: Table, columns: Sequence[Column], values: Mapping[str, np.ndarray], box: Box
) -> None:
    """Refuse infinite values, and name the rows on which the formula is untested."""
    far = {}
    for column in columns:
        name, strange = column.name, outside(column, values[column.name], box)
        if not strange.any():
            continue
        if column.levels:
            new = list(dict.fromkeys(values[name][strange]))
            message = (
                f"column {name!r} has categories not seen in training, for which every test is "
                f"false: {format_names(new)}, in {table.places(np.flatnonzero(strange))}"
            )
            warnings.warn(message, ExtrapolationWarning, stacklevel=4)
        else:
            table.finite(name, values[name], gaps=True)
            far[name] = strange
    if far:
        rows = np.flatnonzero(np.logical_or.reduce(list(far.values())))
        ends = "; ".join(
            f"{k!r} from {figure(box[k][0])} to {figure(box[k][1])}" for k in list(far)[:5]
        )
        message = (
            f"{len(rows):,} of {table.rows:,} rows lie far outside the training range of "
            f"{format_names(list(far))}, where the formula is untested: {table.places(rows)}. "
            f"It is known to be safe for {ends}"
        )
        warnings.warn(message, ExtrapolationWarning, stacklevel=4)
