"""Model: what is printed, saved and evaluated. Nothing is hidden outside its formula."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.model.file import field, read_document, write_document
from termwise.tables.table import as_table, listed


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
    link: str = "identity"

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return (self.formula,)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def __str__(self) -> str:
        return f"{self.target} = {self.formula}"

    def __repr__(self) -> str:
        return f"<Model {self}>"

    def predict(self, X: Any) -> np.ndarray:
        """The formula's value on each row; NaN where an input is missing or it is undefined.

        A frame or mapping needs only the columns in the formula, matched by name.
        """
        table = as_table(X, self.names)
        values = {name: table.numbers(name, gaps=True) for name in self.formula.variables}
        result = self.formula.evaluate(values)
        return np.where(np.isinf(result), np.nan, np.broadcast_to(result, table.rows))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. If that fails, a file already at `path` stays whole."""
        content = {
            "method": self.method,
            "target": self.target,
            "link": self.link,
            "formulas": [str(formula) for formula in self.formulas],
            "columns": [column._asdict() for column in self.columns],
            "front": [{**m._asdict(), "formula": str(m.formula)} for m in self.front],
        }
        # SGP-DT's size is unbounded, so make sure that the file will open again.
        _from_document(content)
        write_document(Path(path), content)


def _from_document(document: dict[str, Any]) -> Model:
    columns = tuple(
        Column(field(c, "name", str), field(c, "low", float), field(c, "high", float))
        for c in field(document, "columns", list)
    )
    names = {column.name for column in columns}

    def formula(text: str) -> Formula:
        parsed = Formula.parse(text)
        if unknown := [name for name in parsed.variables if name not in names]:
            raise InputError(f"it is damaged: a formula uses the unlisted {listed(unknown)}")
        return parsed

    texts = field(document, "formulas", list)
    if len(texts) != 1 or not isinstance(texts[0], str):
        raise InputError("it is damaged: 'formulas' must hold one formula")
    if (link := field(document, "link", str)) != "identity":
        raise InputError(f"its link {link[:40]!r} is unknown")
    front = tuple(
        Member(formula(field(m, "formula", str)), field(m, "rmse", float))
        for m in field(document, "front", list)
    )
    target, method = field(document, "target", str), field(document, "method", str)
    return Model(formula(texts[0]), target, columns, front, method, link)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. No code from the file is run."""
    try:
        return _from_document(read_document(Path(path)))
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None
