"""Turns columns of numbers, dates and categories, with their gaps, into the search's variables."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from functools import cache
from typing import NamedTuple

import numpy as np

from termwise.data.blocks import Block, numbered
from termwise.data.schema import set_aside
from termwise.data.statistics import ColumnStats, TableStats
from termwise.errors import DataWarning, InputError
from termwise.formula.features import Variable
from termwise.model import Column
from termwise.model.columns import EPOCH
from termwise.problem import Problem
from termwise.tables.dialect import normalise_name
from termwise.tables.table import format_names

MOST_TESTS = 100
"""Only a column's commonest categories get a test."""
_TEST_CELLS, _FEWEST_TESTS = 2**22, 256
"""The search is given only as many tests as fill that many cells, but at least this many."""
_TWIN = 0.9999


def warn_of_spellings(name: str, stats: ColumnStats) -> None:
    spellings = Counter(map(normalise_name, stats.levels))
    if alike := [level for level in stats.commonest if spellings[normalise_name(level)] > 1]:
        message = f"column {name!r} has the separate categories {format_names(alike)}"
        warnings.warn(message, DataWarning, stacklevel=2)


def _described(blank: Column, stats: ColumnStats, values: np.ndarray, shift: int) -> Column:
    if blank.levels:
        warn_of_spellings(blank.name, stats)
        return Column(blank.name, levels=stats.commonest)
    known = values[:: len(values) // 10_000 + 1]
    if not len(known := known[~np.isnan(known)]) and not stats.low <= stats.high:
        return Column(blank.name)
    # The lower of two middle values, so that it is a value that the column takes.
    median = float(np.quantile(known, 0.5, method="lower")) if len(known) else stats.low
    origin = blank.origin and str(EPOCH + timedelta(shift))
    return Column(blank.name, stats.low - shift, stats.high - shift, median - shift, origin)


def _leaves(column: Column, stats: ColumnStats, values: np.ndarray) -> list[Variable]:
    name = column.name
    if column.levels:
        # Of two categories, one test tells all.
        levels = column.levels[:MOST_TESTS] if len(column.levels) > 2 else column.levels[1:]
        return [Variable(name, "equals", level) for level in levels]
    varies = column.low < column.high
    if not stats.gaps or not stats.low <= stats.high:
        return [Variable(name)] * varies
    spread = np.subtract(*np.nanquantile(values, [0.75, 0.25])) if (values == values).any() else 0
    roundings = (float(f"{column.median:.{digits}e}") for digits in range(17))
    filler = next(
        short
        for short in roundings
        if abs(short - column.median) <= 0.02 * spread and column.low <= short <= column.high
    )
    return [Variable(name, "fill", filler)] * varies + [Variable(name, "missing")]


class Encoding(NamedTuple):
    columns: tuple[Column, ...]
    leaves: tuple[Variable, ...]
    shifts: dict[str, int]
    """For each date, its origin in days since 1970 began."""
    classes: tuple[str, ...]

    @classmethod
    def of(cls, blanks: tuple[Column, ...], survey: TableStats, sample: Block) -> "Encoding":
        """Constant and repeated columns get no variable."""
        table_stats = survey.inputs
        firsts = {c.name: table_stats[c.name].low for c in blanks if c.origin}
        shifts = {name: int(first // 1) for name, first in firsts.items() if first < np.inf}
        columns, leaves, seen = [], [], set()
        constant: list[str] = []
        repeated: list[str] = []
        for blank in blanks:
            stats, values = table_stats[blank.name], sample.inputs[blank.name]
            columns.append(_described(blank, stats, values, shifts.get(blank.name, 0)))
            found = _leaves(columns[-1], stats, values)
            content = "\0".join(values).encode() if blank.levels else values.tobytes()
            if not found or (digest := hashlib.sha1(content).digest()) in seen:
                (repeated if found else constant).append(blank.name)
            else:
                leaves += found
                seen.add(digest)
        set_aside(constant, "every row has the same value")
        set_aside(repeated, "another column has the same values")
        if not leaves:  # The search needs a variable, though it will find no use for this one.
            if not (plain := [c for c in columns if not c.levels and not table_stats[c.name].gaps]):
                raise InputError("no column is left from which to predict")
            leaves = [Variable(plain[0].name)]
        return cls(tuple(columns), tuple(leaves), shifts, tuple(sorted(survey.target.levels)))

    def values(self, block: Block) -> Mapping[str, np.ndarray]:
        """The block's inputs as a model reads them."""
        return block.inputs | {name: block.inputs[name] - k for name, k in self.shifts.items()}

    def target(self, block: Block) -> np.ndarray:
        """The block's target, with classes numbered in order."""
        if not self.classes:
            return block.y
        numbers = {label: float(number) for number, label in enumerate(self.classes)}
        return np.array([numbers[label] for label in block.y.tolist()])

    def screened(self, block: Block) -> "Encoding":
        """If there are too many tests, with only those whose rows' targets stand out most."""
        tests = [leaf for leaf in self.leaves if leaf.reading == "equals"]
        if len(tests) <= (room := max(_TEST_CELLS // len(block.y), _FEWEST_TESTS)):
            return self
        y, weights = self.target(block), block.weights / block.weights.sum()
        targets = [y == k for k in range(len(self.classes))] or [y / (np.abs(y).max() or 1)]
        deviations = [weights * (each - weights @ each) for each in targets]
        gains: dict[tuple[str, str], float] = {}
        for name in {leaf.name for leaf in tests}:
            levels, numbers = numbered(block.inputs[name])
            squares = sum(np.bincount(numbers, each) ** 2 for each in deviations)
            explained = squares / np.bincount(numbers, weights)
            gains |= {(name, level): gain for level, gain in zip(levels, explained, strict=True)}
        weak = set(sorted(tests, key=lambda leaf: -gains.get((leaf.name, leaf.argument), 0))[room:])
        return self._replace(leaves=tuple(leaf for leaf in self.leaves if leaf not in weak))

    def problem(self, block: Block) -> Problem:
        values, columns = self.values(block), np.empty((len(self.leaves), len(block.y)))
        coded = cache(lambda name: numbered(values[name]))
        for column, leaf in zip(columns, self.leaves, strict=True):
            if leaf.reading == "equals":  # Numbers are much quicker to compare than texts.
                levels, numbers = coded(leaf.name)
                column[:] = numbers == levels.get(leaf.argument, -1)
            else:
                column[:] = leaf.read(values)
        names = tuple(leaf.key for leaf in self.leaves)
        return Problem(names, columns, self.target(block), block.weights)


def warn_of_leakage(problem: Problem, target: str) -> None:
    """A column that all but equals the target is usually the target again, by another name."""
    if len(problem.names) == 1 or len(problem.y) < 10:
        return
    rows = slice(None, None, len(problem.y) // 2000 + 1)
    with np.errstate(all="ignore"):
        both = np.vstack([problem.columns[:, rows], problem.y[rows]])
        both -= both.mean(axis=1, keepdims=True)
        both /= np.abs(both).max(axis=1, keepdims=True)
        both /= np.linalg.norm(both, axis=1, keepdims=True)
        twins = np.flatnonzero(np.abs(both[:-1] @ both[-1]) > _TWIN)
    for twin in twins:
        message = (
            f"column {Variable.of(problem.names[twin]).name!r} all but equals {target!r}, apart "
            "from its scale; leave it out if it will not be known at the time of prediction"
        )
        warnings.warn(message, DataWarning, stacklevel=2)
