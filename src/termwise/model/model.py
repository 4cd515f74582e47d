"""Model: what is printed, saved and evaluated. Nothing is hidden outside its formula."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.formula.export import export
from termwise.formula.export.printer import Job
from termwise.formula.formula import BLOCK
from termwise.formula.printer import write_lines, write_name
from termwise.formula.tree import compute
from termwise.model.columns import Column, Inputs, read_target, warn_if_strange
from termwise.model.contributions import Importance, by_column, by_term
from termwise.model.file import field, opened, write_document
from termwise.tables.table import Table, as_table, listed


class Member(NamedTuple):
    """A formula on the front, and its error and what matters in it on the training data."""

    formula: Formula
    rmse: float
    importance: Importance


@dataclass(frozen=True)
class Model:
    formula: Formula
    target: str
    columns: tuple[Column, ...]
    """Every input column, in the order that an array without names must have."""
    front: tuple[Member, ...]
    """The best formula found at each size, smallest first."""
    method: str
    limits: tuple[float, float] | None = None
    """If given, predictions are clipped to these."""

    @property
    def link(self) -> str:
        """What stands between the formula and a prediction: "identity" or "clip"."""
        return "clip" if self.limits else "identity"

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return (self.formula,)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {c.name: (c.low, c.high) for c in self.columns if not c.levels}

    @cached_property
    def used(self) -> tuple[Column, ...]:
        """The columns that the formula reads, in the order that exports take them."""
        columns = {column.name: column for column in self.columns}
        return tuple(columns[name] for name in self.formula.variables)

    @property
    def member(self) -> Member | None:
        """The formula's own entry on the front."""
        return next((member for member in self.front if member.formula == self.formula), None)

    def __str__(self) -> str:
        """The target and its formula, one term to a line."""
        first, *rest = write_lines(self.formula.tree)
        dates = [f"{write_name(c.name)} is in days since {c.origin}" for c in self.used if c.origin]
        lines = [f"{write_name(self.target)} = {first}", *("    " + line for line in rest)]
        return "\n".join(lines + [f"  where {remark}" for remark in dates])

    def __repr__(self) -> str:
        return f"<Model {write_name(self.target)} = {self.formula}>"

    def select(self, max_size: int) -> Model:
        """The model with the front's most accurate formula of at most `max_size` nodes."""
        fitting = [member for member in self.front if member.formula.size <= max_size]
        if not fitting:
            sizes = ", ".join(str(member.formula.size) for member in self.front)
            raise InputError(f"no formula is as small as {max_size}; the sizes are {sizes}")
        return replace(self, formula=min(fitting, key=lambda member: member.rmse).formula)

    def _inputs(self, X: Any) -> tuple[Table, dict[str, np.ndarray]]:
        table = as_table(X, self.names)
        values = {column.name: column.read(table) for column in self.used}
        for name in values.keys() & self.ranges.keys():
            table.finite(name, values[name], gaps=True)
        return table, values

    def inputs(self, X: Any) -> Inputs:
        """The columns of `X` that the formula uses, as it reads them."""
        table, values = self._inputs(X)
        return Inputs.of(values, table.rows)

    def with_target(self, table: Table, name: str | None = None) -> tuple[Table, np.ndarray]:
        """The rows of a file that have a value for the target, and those values."""
        y, rows = read_target(table, Column(name or self.target))
        return table.take(rows), y

    def far_rows(self, X: Any) -> np.ndarray:
        """True for each row with a new category, or more than half a range outside a column's."""
        table, values = self._inputs(X)
        masks = (column.strange(values[column.name]) for column in self.used)
        return np.logical_or.reduce([np.zeros(table.rows, bool), *masks])

    def predict(self, X: Any) -> np.ndarray:
        """The formula's value on each row; NaN where it is undefined or cannot fill a gap.

        A frame or mapping needs only the columns in the formula, matched by name. An
        `ExtrapolationWarning` names the rows that lie far outside the training data.
        """
        table = as_table(X, self.names)
        columns = {column.name: column.read(table) for column in self.used}
        near = {column.name: column.near for column in self.used if not column.levels}
        result, ordinary = np.empty(table.rows), len(near) == len(columns)
        # One pass, block by block, so that each column is read from memory only once.
        with np.errstate(all="ignore"):
            for start in range(0, table.rows, BLOCK):
                rows = slice(start, start + BLOCK)
                values: dict = {k: np.ascontiguousarray(v[rows]) for k, v in columns.items()}
                ordinary = ordinary and all(
                    low <= values[name].min() and values[name].max() <= high
                    for name, (low, high) in near.items()
                )
                values |= {leaf: leaf.read(values) for leaf in self.formula.leaves if leaf.reading}
                block = result[rows]
                block[:] = compute(self.formula.tree, np, values)
                block[np.isinf(block)] = np.nan
        if not ordinary:
            warn_if_strange(table, self.used, columns)
        return np.clip(result, *self.limits) if self.limits else result

    def explain(self, X: Any, by: str = "term") -> dict[str, np.ndarray]:
        """Contributions to each row, by "term" or by "column".

        Terms add up to the formula. A column's contribution is how much higher the formula is
        than it would be with that column at its training median, or its commonest category.
        """
        if by not in ("term", "column"):
            raise InputError(f"by must be 'term' or 'column', not {by!r}")
        table, values = self._inputs(X)
        if by == "term":
            return by_term(self.formula, values, table.rows)
        return by_column(self.formula, values, self.used)

    def importance(self, X: Any = None) -> Importance:
        """How much each contribution varies over these rows, or else over the training rows."""
        if X is not None:
            return Importance.of(self.formula, self._inputs(X)[1], self.used)
        if self.member is None:
            raise InputError("this formula is not on the front, so its importances need data")
        return self.member.importance

    def simplify(self) -> Model:
        """The model without the branches that cannot matter within the training ranges."""
        return replace(self, formula=self.formula.simplify(self.ranges))

    def export(self, language: str) -> str:
        """Source text that gives this model's predictions. See `Formula.export`."""
        tree, names = self.formula.tree, self.formula.variables
        origins = {column.name: column.origin for column in self.used if column.origin}
        return export(Job(tree, names, self.ranges, self.target, self.limits, origins), language)

    def _repr_latex_(self) -> str:
        return f"$${self.export('latex').strip()}$$"

    def to_document(self) -> dict[str, Any]:
        document = {
            "method": self.method,
            "target": self.target,
            "link": self.link,
            **(
                {"limits": dict(zip(("low", "high"), self.limits, strict=True))}
                if self.limits
                else {}
            ),
            "formulas": [str(formula) for formula in self.formulas],
            "columns": [column.to_record() for column in self.columns],
            "front": [
                {"formula": str(m.formula), "rmse": m.rmse, **m.importance._asdict()}
                for m in self.front
            ],
        }
        self.from_document(document)  # SGP-DT's size is unbounded, so check that it opens again.
        return document

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Model:
        def ends(record: Any) -> tuple[float, float]:
            return field(record, "low", float), field(record, "high", float)

        columns = [Column.from_record(record) for record in field(document, "columns", list)]
        kinds = {(column.name, bool(column.levels)) for column in columns}

        def amounts(record: Any, key: str) -> dict[str, float]:
            return {name: field(record[key], name, float) for name in field(record, key, dict)}

        def formula(text: str) -> Formula:
            parsed = Formula.parse(text)
            if unknown := [
                x.name for x in parsed.leaves if (x.name, x.reading == "equals") not in kinds
            ]:
                raise InputError(f"it is damaged: a formula uses the unlisted {listed(unknown)}")
            return parsed

        texts = field(document, "formulas", list)
        if len(texts) != 1 or not isinstance(texts[0], str):
            raise InputError("it is damaged: 'formulas' must hold one formula")
        if (link := field(document, "link", str)) not in ("identity", "clip"):
            raise InputError(f"its link {link[:40]!r} is unknown")
        limits = ends(field(document, "limits", dict)) if link == "clip" else None
        front = tuple(
            Member(
                formula(field(m, "formula", str)),
                field(m, "rmse", float),
                Importance(amounts(m, "terms"), amounts(m, "columns")),
            )
            for m in field(document, "front", list)
        )
        target, method = field(document, "target", str), field(document, "method", str)
        return cls(formula(texts[0]), target, tuple(columns), front, method, limits)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. If that fails, a file already at `path` stays whole."""
        write_document(Path(path), self.to_document())


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. No code from the file is run."""
    with opened(Path(path)) as document:
        return Model.from_document(document)
