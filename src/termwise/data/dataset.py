"""Checked training data, in the user's own units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from termwise.data.blocks import Block, Blocks, Part, Roles, numbered, slices
from termwise.data.copies import merge_copies
from termwise.data.encoding import Encoding, warn_of_leakage, warn_of_spellings
from termwise.data.full_data import FullData
from termwise.data.partitions import PartitionBlocks, Partitions
from termwise.data.sampling import draw_sample, sample_size
from termwise.data.schema import choose_inputs, column_of
from termwise.data.statistics import survey
from termwise.errors import InputError
from termwise.formula import Formula
from termwise.losses import Objective
from termwise.model import Column, Member, Model
from termwise.model.contributions import Importance, sample_rows
from termwise.model.links import linked
from termwise.problem import Problem
from termwise.tables.dialect import Conventions
from termwise.tables.table import MAX_COLUMNS, Table, as_column, as_table, is_partitioned
from termwise.tables.totals import Totals

MIN_ROWS, MAX_CLASSES = 3, 50


def _group_numbers(labels: np.ndarray) -> np.ndarray:
    names, groups = numbered(labels)
    if len(names) == 1:
        raise InputError("all rows are in one group; validation needs at least two")
    return groups


def _without_totals(inputs: Table, answers: Table) -> Part:
    both = Table([*answers.names, *inputs.names], [*answers.columns, *inputs.columns], inputs.rows)
    kept = np.flatnonzero(~Totals().rows(both))
    return Part(*(each.take(kept) if len(kept) < both.rows else each for each in (inputs, answers)))


@dataclass(frozen=True)
class Dataset:
    problem: Problem
    target: str
    columns: tuple[Column, ...]
    examples: Mapping[str, np.ndarray]
    """A few hundred rows as a model reads them, from which to measure importances."""
    groups: np.ndarray | None = None
    """Numbered from 0. Rows of one group are repeated measurements."""
    objective: Objective = field(default_factory=Objective)
    classes: tuple[Any, ...] = ()
    """If there are any, the target is their numbers."""
    whole: FullData | None = None
    """Every row, if the problem is only a sample of them."""
    counts: np.ndarray | None = None
    """In that case, how many of them each of the problem's rows stands for."""
    copies: int = 0
    """The rows that were merged into others."""
    conventions: Conventions = field(default_factory=Conventions)
    unscreened: tuple[Encoding, Block] | None = None
    """The rows with all their category tests, if the problem has only the most promising."""

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        target: str = "y",
        weights: Any = None,
        groups: Any = None,
        *,
        use: Sequence[str] = (),
        objective: Objective | None = None,
        whole: bool = False,
        scheduler: Any = None,
    ) -> "Dataset":
        """From a table of inputs in memory or in Dask. Rows of zero weight are left out."""
        objective = objective or Objective()
        weight, group = (name + " " * (name == target) for name in ("sample_weight", "groups"))
        given = {target: y, weight: weights, group: groups}
        given = {name: values for name, values in given.items() if values is not None}
        if is_partitioned(X):
            partitions = Partitions(X, given, scheduler)
            first = partitions.first().inputs
        else:
            table, answers = as_table(X), list(map(as_column, given.values()))
            for name, values in zip(given, answers, strict=True):
                if (shape := np.shape(values)) != (table.rows,):
                    raise InputError(f"{name} has the shape {shape}, not ({table.rows},)")
            parts = slices(_without_totals(table, Table(list(given), answers, table.rows)))
            first = parts[0].inputs
        roles = Roles(
            choose_inputs(first, use or first.names, insist=bool(use)),
            column_of(target, "category" if objective.kind.is_for_classes else "number"),
            None if weights is None else weight,
            None if groups is None else group,
        )
        blocks = (
            PartitionBlocks(partitions, roles)
            if is_partitioned(X)
            else Blocks(lambda: parts, roles)
        )
        data = cls.gather(blocks, objective, whole)
        # An array at prediction has the columns that were set aside, too.
        kept = {column.name: column for column in data.columns}
        return replace(data, columns=tuple(kept.get(name, Column(name)) for name in first.names))

    @classmethod
    def gather(cls, blocks: Blocks, objective: Objective, whole: bool = False) -> "Dataset":
        """Of a large table it holds a sample, unless the `whole` is wanted."""
        roles, target = blocks.roles, blocks.roles.target.name
        if not 1 <= (count := len(roles.inputs)) <= MAX_COLUMNS:
            raise InputError(f"a fit needs 1 to {MAX_COLUMNS:,} input columns, not {count:,}")
        table_stats = survey(blocks)
        if (rows := table_stats.rows) < MIN_ROWS:
            counted = " of non-zero weight" * bool(roles.weight)
            raise InputError(
                f"too few rows: a fit needs at least {MIN_ROWS}, "
                f"and the data has {rows} sample{'s' * (rows != 1)}{counted}"
            )
        if (
            roles.target.levels
            and not 2 <= (count := len(table_stats.target.levels)) <= MAX_CLASSES
        ):
            raise InputError(
                f"{target!r} has {count} class{'es' * (count > 1)}, "
                f"and a classifier needs 2 to {MAX_CLASSES}"
            )
        warn_of_spellings(target, table_stats.target)
        is_sampled = not whole and rows > 1.5 * sample_size(table_stats)
        if is_sampled:
            sample = draw_sample(blocks, table_stats)
        else:
            sample = Block.joined(list(blocks.map(lambda block, number: block)))
        encoding = Encoding.of(roles.inputs, table_stats, sample)
        copies = len(sample.y) - len((sample := merge_copies(sample)).y)
        weights = sample.weights / sample.weights.max()
        sample = sample._replace(weights=weights / weights.mean())
        screened = encoding.screened(sample)
        problem = screened.problem(sample)
        warn_of_leakage(problem, target)
        return cls(
            problem,
            target,
            encoding.columns,
            encoding.values(sample.take(sample_rows(len(sample.y)))),
            None if sample.groups is None else _group_numbers(sample.groups),
            objective,
            encoding.classes,
            FullData(blocks, screened, rows) if is_sampled else None,
            sample.counts,
            0 if is_sampled else copies,
            blocks.conventions,
            None if screened is encoding else (encoding, sample),
        )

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
        problem = self.problem.rows(chosen)
        unscreened = self.unscreened and (self.unscreened[0], self.unscreened[1].take(chosen))
        counts = None if self.counts is None else self.counts[chosen]
        return replace(
            self,
            problem=problem,
            groups=groups,
            whole=None,
            counts=counts,
            copies=0,
            unscreened=unscreened,
        )

    def divided(self, held: np.ndarray) -> tuple["Dataset", "Dataset"]:
        """The other rows, and those `held` out, which have no say in the screening of tests."""
        data = self
        if self.unscreened:
            encoding, block = self.unscreened
            data = replace(self, problem=encoding.screened(block.take(~held)).problem(block))
        return data.rows(~held), data.rows(held)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def total_rows(self) -> int:
        return self.whole.rows if self.whole else len(self.problem.y)

    def _bare(self, formulas: Sequence[Formula], method: str = "") -> Model:
        loss, level = self.objective.loss, self.objective.level
        return Model(
            tuple(formulas), self.target, self.columns, (), method, None, loss, level, self.classes
        )

    @property
    def link(self) -> str:
        return self._bare(()).link

    def response(self, formulas: Sequence[Formula], rows: Problem) -> np.ndarray:
        return linked(self.link, [formula.evaluate(rows.by_name) for formula in formulas])

    def member(self, *formulas: Formula) -> Member:
        problem = self.problem
        measured = self.objective.error(
            problem.y, self.response(formulas, problem), problem.weights
        )
        importance = Importance.of(self._bare(formulas).labelled, self.examples, self.columns)
        return Member(formulas, measured, importance)

    def model(self, method: str, default: Member, front: Sequence[Member]) -> Model:
        bare = self._bare(default.formulas, method)
        model = replace(bare, front=tuple(front), conventions=self.conventions)
        return model if self.classes else model.fitted_to(self.problem.by_name, self.problem.y)
