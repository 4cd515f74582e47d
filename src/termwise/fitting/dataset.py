"""Checked training data, in the user's own units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from termwise.errors import InputError
from termwise.fitting.blocks import Block, Blocks, Part, Roles, slices
from termwise.fitting.choosing import choose_inputs, column_of
from termwise.fitting.encoding import Encoding, warn_of_twins
from termwise.fitting.survey import survey
from termwise.formula import Formula
from termwise.formula.readings import Key, Variable
from termwise.model import Column, Member, Model
from termwise.model.contributions import Importance, sample_rows
from termwise.model.scores import root_mean_square
from termwise.search.default.region import widened
from termwise.search.problem import Problem
from termwise.tables.table import MAX_COLUMNS, Table, as_column

MIN_ROWS = 3


def _numbered(labels: np.ndarray) -> np.ndarray:
    """Groups in order of first appearance, so that how they are spelled does not matter."""
    numbers: dict[str, int] = {}
    groups = np.array([numbers.setdefault(label, len(numbers)) for label in labels.tolist()])
    if len(numbers) == 1:
        raise InputError("all rows are in one group; validation needs at least two")
    return groups


@dataclass(frozen=True)
class Dataset:
    problem: Problem
    target: str
    columns: tuple[Column, ...]
    examples: Mapping[str, np.ndarray]
    """A few hundred rows as a model reads them, from which to measure importances."""
    groups: np.ndarray | None = None
    """Numbered from 0. Rows of one group are repeated measurements."""

    @classmethod
    def of(
        cls, table: Table, y: Any, target: str = "y", weights: Any = None, groups: Any = None
    ) -> "Dataset":
        """From a table of inputs in memory. Rows of zero weight are left out."""
        given = {target: y, "sample_weight": weights, "groups": groups}
        given = {name: as_column(v) for name, v in given.items() if v is not None}
        for name, values in given.items():
            if (shape := np.shape(values)) != (table.rows,):
                raise InputError(f"{name} has the shape {shape}, not ({table.rows},)")
        parts = slices(Part(table, Table(list(given), list(given.values()), table.rows)))
        roles = Roles(
            choose_inputs(parts[0].inputs, table.names),
            column_of(target, "number"),
            None if weights is None else "sample_weight",
            None if groups is None else "groups",
        )
        data = cls.gather(Blocks(lambda: parts, roles))
        # An array at prediction has the columns that were set aside, too.
        kept = {column.name: column for column in data.columns}
        return replace(data, columns=tuple(kept.get(name, Column(name)) for name in table.names))

    @classmethod
    def gather(cls, blocks: Blocks) -> "Dataset":
        roles = blocks.roles
        if not 1 <= (count := len(roles.inputs)) <= MAX_COLUMNS:
            raise InputError(f"a fit needs 1 to {MAX_COLUMNS:,} input columns, not {count:,}")
        tallies = survey(blocks)
        if (rows := tallies.rows) < MIN_ROWS:
            counted = " of non-zero weight" * bool(roles.weight)
            raise InputError(
                f"too few rows: a fit needs at least {MIN_ROWS}, "
                f"and the data has {rows} sample{'s' * (rows != 1)}{counted}"
            )
        sample = Block.joined(list(blocks.map(lambda block, number: block)))
        encoding = Encoding.of(roles.inputs, tallies, sample)
        problem = encoding.problem(sample)
        warn_of_twins(problem, roles.target.name)
        examples = encoding.values(sample.take(sample_rows(len(sample.y))))
        groups = None if sample.groups is None else _numbered(sample.groups)
        return cls(problem, roles.target.name, encoding.columns, examples, groups)

    @classmethod
    def plain(cls, problem: Problem, target: str) -> "Dataset":
        """From numbers without gaps, every column of which is to be used."""
        values = {str(name): column for name, column in problem.by_name.items()}
        columns = tuple(
            Column(name, *np.quantile(v, [0, 1, 0.5], method="lower").tolist())
            for name, v in values.items()
        )
        rows = sample_rows(len(problem.y))
        return cls(problem, target, columns, {name: v[rows] for name, v in values.items()})

    def rows(self, chosen: np.ndarray) -> "Dataset":
        groups = self.groups
        if groups is not None:
            groups = np.unique(groups[chosen], return_inverse=True)[1]
        return replace(self, problem=self.problem.rows(chosen), groups=groups)

    def ranges(self, margin: float) -> dict[Key, tuple[float, float]]:
        """Each variable's range, `margin` ranges wider. A date may precede its origin."""
        columns = {column.name: column for column in self.columns}
        ranges = {}
        for leaf in map(Variable.of, self.problem.names):
            _, low, high, _, origin, _ = columns[leaf.name]
            if origin:
                low, high = low - margin * (high - low), high + margin * (high - low)
            else:
                low, high = widened(np.array([[low, high]]), margin)[0].tolist()
            ranges[leaf.key] = leaf.interval({leaf.name: (low, high)})
        return ranges

    def member(self, formula: Formula) -> Member:
        errors = formula.evaluate(self.problem.by_name) - self.problem.y
        importance = Importance.of(formula, self.examples, self.columns)
        return Member(formula, root_mean_square(errors, self.problem.weights), importance)

    def model(self, method: str, formula: Formula, front: Sequence[Member]) -> Model:
        return Model(formula, self.target, self.columns, tuple(front), method)
