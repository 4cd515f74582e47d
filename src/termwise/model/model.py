"""Model: what is printed, saved and evaluated. Nothing is hidden outside its formula."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from termwise.errors import ExtrapolationWarning, InputError
from termwise.formula import Formula
from termwise.formula.export import export
from termwise.formula.export.printer import Job
from termwise.formula.formula import BLOCK
from termwise.formula.printer import write_lines, write_name
from termwise.formula.tree import compute
from termwise.model.contributions import Importance, by_column, by_term
from termwise.model.file import field, opened, write_document
from termwise.tables.table import MemoryTable, Table, as_table, listed

FAR = 0.5
"""How many ranges beyond a column's training range count as far outside it."""


class Column(NamedTuple):
    """An input column, and its range and median in the training data."""

    name: str
    low: float
    high: float
    median: float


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
        return {column.name: (column.low, column.high) for column in self.columns}

    @cached_property
    def _medians(self) -> dict[str, float]:
        return {column.name: column.median for column in self.columns}

    @property
    def member(self) -> Member | None:
        """The formula's own entry on the front."""
        return next((member for member in self.front if member.formula == self.formula), None)

    def __str__(self) -> str:
        """The target and its formula, one term to a line."""
        first, *rest = write_lines(self.formula.tree)
        return "\n".join(
            [f"{write_name(self.target)} = {first}", *("    " + line for line in rest)]
        )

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
        return table, {name: table.numbers(name, gaps=True) for name in self.formula.variables}

    def inputs(self, X: Any) -> MemoryTable:
        """The columns of `X` that the formula uses, as numbers."""
        table, values = self._inputs(X)
        return MemoryTable(list(values), list(values.values()), table.rows)

    @cached_property
    def _near(self) -> dict[str, tuple[float, float]]:
        return {
            name: (low - FAR * (high - low), high + FAR * (high - low))
            for name, (low, high) in self.ranges.items()
            if name in self.formula.variables
        }

    def _far(self, values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        masks = {k: (values[k] < low) | (values[k] > high) for k, (low, high) in self._near.items()}
        return {name: mask for name, mask in masks.items() if mask.any()}

    def far_rows(self, X: Any) -> np.ndarray:
        """True for each row with an input more than half a range outside its training range."""
        table, values = self._inputs(X)
        return np.logical_or.reduce([np.zeros(table.rows, bool), *self._far(values).values()])

    def predict(self, X: Any) -> np.ndarray:
        """The formula's value on each row; NaN where an input is missing or it is undefined.

        A frame or mapping needs only the columns in the formula, matched by name. An
        `ExtrapolationWarning` names the rows that lie far outside the training range.
        """
        table = as_table(X, self.names)
        columns = {name: table.unchecked(name) for name in self._near}
        result, ordinary = np.empty(table.rows), True
        # One pass, block by block, so that each column is read from memory only once.
        with np.errstate(all="ignore"):
            for start in range(0, table.rows, BLOCK):
                rows = slice(start, start + BLOCK)
                values = {k: np.ascontiguousarray(v[rows]) for k, v in columns.items()}
                ordinary = ordinary and all(
                    low <= values[name].min() and values[name].max() <= high
                    for name, (low, high) in self._near.items()
                )
                block = result[rows]
                block[:] = compute(self.formula.tree, np, values)
                block[np.isinf(block)] = np.nan
        if not ordinary:
            self._warn_if_far(*self._inputs(table))
        return np.clip(result, *self.limits) if self.limits else result

    def _warn_if_far(self, table: Table, values: dict[str, np.ndarray]) -> None:
        if far := self._far(values):
            rows = np.flatnonzero(np.logical_or.reduce(list(far.values())))
            message = (
                f"{len(rows):,} of {table.rows:,} rows lie far outside the training range of "
                f"{listed(list(far))}, where the formula is untested: {table.places(rows)}"
            )
            warnings.warn(message, ExtrapolationWarning, stacklevel=3)

    def explain(self, X: Any, by: str = "term") -> dict[str, np.ndarray]:
        """Contributions to each row, by "term" or by "column".

        Terms add up to the formula. A column's contribution is how much higher the formula is
        than it would be with that column at its training median.
        """
        if by not in ("term", "column"):
            raise InputError(f"by must be 'term' or 'column', not {by!r}")
        table, values = self._inputs(X)
        if by == "term":
            return by_term(self.formula, values, table.rows)
        return by_column(self.formula, values, self._medians)

    def importance(self, X: Any = None) -> Importance:
        """How much each contribution varies over these rows, or else over the training rows."""
        if X is not None:
            return Importance.of(self.formula, self._inputs(X)[1], self._medians)
        if self.member is None:
            raise InputError("this formula is not on the front, so its importances need data")
        return self.member.importance

    def simplify(self) -> Model:
        """The model without the branches that cannot matter within the training ranges."""
        return replace(self, formula=self.formula.simplify(self.ranges))

    def export(self, language: str) -> str:
        """Source text that gives this model's predictions. See `Formula.export`."""
        formula = self.formula
        return export(
            Job(formula.tree, formula.variables, self.ranges, self.target, self.limits), language
        )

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
            "columns": [column._asdict() for column in self.columns],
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

        columns = [
            Column(field(c, "name", str), *ends(c), field(c, "median", float))
            for c in field(document, "columns", list)
        ]
        names = {column.name for column in columns}

        def amounts(record: Any, key: str) -> dict[str, float]:
            return {name: field(record[key], name, float) for name in field(record, key, dict)}

        def formula(text: str) -> Formula:
            parsed = Formula.parse(text)
            if unknown := [name for name in parsed.variables if name not in names]:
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
