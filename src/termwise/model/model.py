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
from termwise.formula.printer import write_lines, write_name
from termwise.model.file import field, opened, write_document
from termwise.tables.table import Table, as_table, listed

FAR = 0.5
"""How many ranges beyond a column's training range count as far outside it."""


class Column(NamedTuple):
    """An input column, and its range in the training data."""

    name: str
    low: float
    high: float


class Member(NamedTuple):
    """A formula on the front, and its error on the training data."""

    formula: Formula
    rmse: float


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

    @cached_property
    def _near(self) -> dict[str, tuple[float, float]]:
        return {
            name: (low - FAR * (high - low), high + FAR * (high - low))
            for name, low, high in self.columns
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
        table, values = self._inputs(X)
        if far := self._far(values):
            rows = np.flatnonzero(np.logical_or.reduce(list(far.values())))
            message = (
                f"{len(rows):,} of {table.rows:,} rows lie far outside the training range of "
                f"{listed(list(far))}, where the formula is untested: {table.places(rows)}"
            )
            warnings.warn(message, ExtrapolationWarning, stacklevel=2)
        result = self.formula.evaluate(values)
        result = np.where(np.isinf(result), np.nan, np.broadcast_to(result, table.rows))
        return np.clip(result, *self.limits) if self.limits else result

    def explain(self, X: Any) -> dict[str, np.ndarray]:
        """Each term's value on each row, under the term's text. They add up to the formula."""
        table, values = self._inputs(X)
        parts: dict[str, np.ndarray] = {}
        for term in self.formula.terms:
            parts[str(term)] = parts.get(str(term), np.zeros(table.rows)) + term.evaluate(values)
        return parts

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
            "front": [{**m._asdict(), "formula": str(m.formula)} for m in self.front],
        }
        self.from_document(document)  # SGP-DT's size is unbounded, so check that it opens again.
        return document

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Model:
        def ends(record: Any) -> tuple[float, float]:
            return field(record, "low", float), field(record, "high", float)

        columns = [
            Column(field(c, "name", str), *ends(c)) for c in field(document, "columns", list)
        ]
        names = {column.name for column in columns}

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
            Member(formula(field(m, "formula", str)), field(m, "rmse", float))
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
