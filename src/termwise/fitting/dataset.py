"""Checked training data, in the user's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.model import Column, Member, Model
from termwise.model.contributions import Importance
from termwise.model.scores import root_mean_square
from termwise.search.problem import Problem
from termwise.tables.table import Table

MIN_ROWS = 3
MAX_COLUMNS = 50_000


def _numbered(labels: np.ndarray, rows: int) -> np.ndarray:
    """Groups in order of first appearance, so that how they are spelled does not matter."""
    if labels.shape != (rows,):
        raise InputError(f"groups has the shape {labels.shape}, not ({rows},)")
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(str(label), len(numbers)) for label in labels.tolist()])


@dataclass(frozen=True)
class Dataset:
    problem: Problem
    target: str
    groups: np.ndarray | None = None
    """Numbered from 0. Rows of one group are repeated measurements."""

    @classmethod
    def of(
        cls,
        table: Table,
        inputs: Sequence[str],
        target: str,
        y: np.ndarray,
        weights: np.ndarray | None = None,
        groups: np.ndarray | None = None,
    ) -> "Dataset":
        """Rows of zero weight are left out."""
        if not 1 <= len(inputs) <= MAX_COLUMNS:
            raise InputError(
                f"a fit needs 1 to {MAX_COLUMNS:,} input columns, and there are {len(inputs):,}"
            )
        weights = np.ones(table.rows) if weights is None else weights
        if (weights < 0).any():
            raise InputError(f"the weight of {table.places([int(weights.argmin())])} is negative")
        if (rows := int(np.count_nonzero(weights))) < MIN_ROWS:
            counted = "" if rows == table.rows else " of non-zero weight"
            raise InputError(
                f"too few rows: a fit needs at least {MIN_ROWS}, "
                f"and the data has {rows} sample{'s' * (rows != 1)}{counted}"
            )
        columns = np.empty((len(inputs), table.rows))
        for column, name in zip(columns, inputs, strict=True):
            column[:] = table.numbers(name)
        weights = weights / weights.max()
        problem = Problem(tuple(inputs), columns, y, weights * (rows / weights.sum()))
        data = cls(problem, target, None if groups is None else _numbered(groups, table.rows))
        data = data if rows == table.rows else data.rows(weights > 0)
        if data.groups is not None and data.groups.max() == 0:
            raise InputError("all rows are in one group; validation needs at least two")
        return data

    def rows(self, chosen: np.ndarray) -> "Dataset":
        groups = self.groups
        if groups is not None:
            groups = np.unique(groups[chosen], return_inverse=True)[1]
        return replace(self, problem=self.problem.rows(chosen), groups=groups)

    @cached_property
    def _medians(self) -> dict[str, float]:
        """The lower of two middle values, so that each is a value that its column takes."""
        columns = self.problem.columns[:, :: len(self.problem.y) // 10_000 + 1]
        middles = np.quantile(columns, 0.5, axis=1, method="lower")
        return dict(zip(self.problem.names, middles.tolist(), strict=True))

    def member(self, formula: Formula) -> Member:
        errors = formula.evaluate(self.problem.by_name) - self.problem.y
        importance = Importance.of(formula, self.problem.by_name, self._medians)
        return Member(formula, root_mean_square(errors, self.problem.weights), importance)

    def model(self, method: str, formula: Formula, front: Sequence[Member]) -> Model:
        columns = tuple(
            Column(name, float(values.min()), float(values.max()), self._medians[name])
            for name, values in self.problem.by_name.items()
        )
        return Model(formula, self.target, columns, tuple(front), method)
