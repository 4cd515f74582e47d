"""Model: what is printed, saved and evaluated. Nothing is hidden outside its formulas and link."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from termwise.errors import DataWarning, InputError
from termwise.formula.formula import BLOCK
from termwise.model import domain, records, texts
from termwise.model.calibration import Calibration
from termwise.model.columns import Column, Inputs, read_target
from termwise.model.contents import Contents
from termwise.model.contributions import Importance, by_column, by_term
from termwise.model.file import opened, write_document
from termwise.model.fingerprint import fingerprint, were_seen
from termwise.model.links import linked
from termwise.model.member import Member
from termwise.tables.dialect import Precedent
from termwise.tables.table import Table, as_column, as_table


class Model(Contents):
    def __str__(self) -> str:
        """The target and its formula, one term to a line."""
        return texts.described(self)

    def __repr__(self) -> str:
        return f"<Model of {self.target!r}: {'; '.join(map(str, self.formulas))}>"

    def select(self, max_size: int) -> Model:
        """The model with the front's most accurate formula of at most `max_size` nodes."""
        fitting = [member for member in self.front if member.size <= max_size]
        if not fitting:
            sizes = ", ".join(str(member.size) for member in self.front)
            raise InputError(f"no formula is as small as {max_size}; the sizes are {sizes}")
        return replace(self, formulas=min(fitting, key=lambda member: member.error).formulas)

    def _read(self, X: Any) -> tuple[Table, dict[str, np.ndarray]]:
        table = as_table(X, self.names)
        if table.names != self.names and self._goes_by_position(table):
            message = "the model was fitted without column names, so these are taken in order"
            warnings.warn(message, DataWarning, stacklevel=4)
            table = Table(self.names, table.columns, table.rows)
        return table, {column.name: column.read(table, self.conventions) for column in self.used}

    def _goes_by_position(self, table: Table) -> bool:
        return (
            len(table.names) == len(self.names)
            and all(name == f"x{k}" for k, name in enumerate(self.names))
            and not table.is_file
            and {*self.names}.isdisjoint(table.names)
        )

    def _inputs(self, X: Any) -> tuple[Table, dict[str, np.ndarray]]:
        table, values = self._read(X)
        for name in values.keys() & self.ranges.keys():
            table.finite(name, values[name], gaps=True)
        return table, values

    def inputs(self, X: Any) -> Inputs:
        """The columns of `X` that the formula uses, as it reads them."""
        table, values = self._inputs(X)
        return Inputs.of(values, table.rows)

    def with_target(self, table: Table, name: str | None = None) -> tuple[Table, np.ndarray]:
        """The rows that have a target, and its values. Classes are given by their numbers."""
        name, given = name or self.target, np.array(self.classes, object)
        levels = tuple(Table([""], [given], len(given)).labels("")) if self.classes else ()
        y, rows = read_target(table, Column(name, levels=levels), Precedent(self.conventions))
        table, numbers = table.take(rows), {label: k for k, label in enumerate(levels)}
        if levels and (unknown := [k for k, label in enumerate(y) if label not in numbers]):
            raise table.fault(name, unknown[0], f"{y[unknown[0]][:40]!r} is not one of the classes")
        return table, np.array([numbers[label] for label in y], int) if levels else y

    def targets(self, y: Any, rows: int) -> np.ndarray:
        """Likewise, the values of a target that is given on its own."""
        return self.with_target(Table([self.target], [as_column(y)], rows))[1]

    def far_rows(self, X: Any) -> np.ndarray:
        """True for each row with a new category, or outside what is known to be safe."""
        table, values = self._inputs(X)
        masks = (domain.outside(column, values[column.name], self._safe) for column in self.used)
        return np.logical_or.reduce([np.zeros(table.rows, bool), *masks])

    def _linked(self, values: Any) -> np.ndarray:
        result = linked(self.link, values)
        return np.clip(result, *self.limits) if self.limits else result

    @cached_property
    def _safe(self) -> domain.Box:
        margin = domain.MARGIN if self.method == "termwise" else domain.NEAR
        return domain.safe_box(self.formulas, [c for c in self.used if not c.levels], margin)

    @cached_property
    def _ends(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        lows, highs = np.reshape(list(self._safe.values()), (-1, 2)).T
        return list(self._safe), lows, highs

    def response(self, X: Any) -> np.ndarray:
        """The formulas' values through the link: predictions, or the classes' probabilities."""
        table, columns = self._read(X)
        names, lows, highs = self._ends
        readings = [leaf for formula in self.formulas for leaf in formula.leaves if leaf.reading]
        results, ordinary = np.empty((len(self.formulas), table.rows)), len(names) == len(columns)
        # One pass, block by block, so that each column is read from memory only once.
        with np.errstate(all="ignore"):
            for start in range(0, table.rows, BLOCK):
                rows = slice(start, start + BLOCK)
                values: dict = {name: column[rows] for name, column in columns.items()}
                if names:
                    numbers = np.array([values[name] for name in names])
                    values.update(zip(names, numbers, strict=True))
                    within = (lows <= numbers.min(axis=1)) & (numbers.max(axis=1) <= highs)
                    ordinary = ordinary and within.all()
                values |= {leaf: leaf.read(values) for leaf in readings}
                for block, formula in zip(results[:, rows], self.formulas, strict=True):
                    block[:] = formula.steps(values)
                    block[np.isinf(block)] = np.nan
        if not ordinary:
            domain.warn_if_outside(table, self.used, columns, self._safe)
        return self._linked(results)

    def predict(self, X: Any) -> np.ndarray:
        """The value or class of each row. It is NaN or None where the formula is undefined.

        A frame or mapping needs only the columns in the formula, matched by name. An
        `ExtrapolationWarning` names the rows that lie far outside the training data.
        """
        response = self.response(X)
        if not self.classes:
            return response
        labels, unknown = np.array(self.classes)[response.argmax(axis=1)], np.isnan(response[:, 0])
        return np.where(unknown, np.array(None), labels) if unknown.any() else labels

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column of probabilities for each of `classes`."""
        if not self.classes:
            raise InputError("this model predicts numbers, so it has no probabilities")
        return self.response(X)

    def calibrate(self, X: Any, y: Any) -> Model:
        """The model with intervals for its whole front, from rows that the search did not see."""
        if self.classes:
            raise InputError("a classifier has probabilities, not intervals")
        table, values = self.over_front()._inputs(X)
        if self._was_fitted_to(values, y := self.targets(y, table.rows)):
            raise InputError(
                "the model was fitted to these rows, or to many of them, so its intervals would "
                "be too narrow; use other rows, or withhold some with fit --calibrate"
            )
        return self.calibrated(values, y)

    def _identifying(self, values: Mapping[Any, np.ndarray], y: np.ndarray) -> list[np.ndarray]:
        leaves = dict.fromkeys(x for formula in self.all_formulas for x in formula.leaves)
        return [*(leaf.read(values) for leaf in leaves), y]

    def fitted_to(self, values: Mapping[Any, np.ndarray], y: np.ndarray) -> Model:
        """The model with the fingerprint of these rows."""
        return replace(self, fingerprint=fingerprint(self._identifying(values, y)))

    def _was_fitted_to(self, values: Mapping[Any, np.ndarray], y: np.ndarray) -> bool:
        if not (self.member and len(y)) or self.member.error <= 1e-12 * np.abs(y).mean():
            return False  # An exact formula does no better on the rows that it has seen.
        if self.fingerprint:
            return were_seen(self.fingerprint, self._identifying(values, y))
        predicted = self._linked([np.broadcast_to(self.formula.evaluate(values), len(y))])
        return math.isclose(self.objective.error(y, predicted), self.member.error)

    def over_front(self) -> Model:
        """A stand-in that reads every column that any member of the front uses."""
        return replace(self, formulas=self.all_formulas)

    def calibrated(
        self, values: Mapping[Any, np.ndarray], y: np.ndarray, counts: np.ndarray | None = None
    ) -> Model:
        """`calibrate`, from columns that have been read. A sampled row `counts` for several."""
        if self.member is None:
            raise InputError("only a formula that is on the model's front can be calibrated")

        values = {key: np.ascontiguousarray(column) for key, column in values.items()}

        def member(old: Member) -> Member:
            predicted = self._linked([np.broadcast_to(old.formula.evaluate(values), len(y))])
            with np.errstate(all="ignore"):
                errors = np.abs(y - predicted)
                errors /= self._error_scale(predicted)
            return old._replace(calibration=Calibration.of(errors, counts))

        return replace(self, front=tuple(map(member, self.front)))

    def _error_scale(self, predicted: np.ndarray) -> np.ndarray | float:
        power = self.objective.kind.interval_power
        return np.abs(predicted) ** power if power else 1.0

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """The low and high ends between which that share of new rows' targets will lie."""
        return self.interval_round(self.response(X), coverage)

    def interval_round(
        self, predicted: np.ndarray, coverage: float
    ) -> tuple[np.ndarray, np.ndarray]:
        if not (self.member and self.member.calibration):
            raise InputError("this formula has no intervals; calibrate it on rows it has not seen")
        reach = self.member.calibration.width(coverage) * self._error_scale(predicted)
        limits = (0, np.inf) if self.link == "exp" else self.limits
        ends = predicted - reach, predicted + reach
        return (np.clip(ends[0], *limits), np.clip(ends[1], *limits)) if limits else ends

    def explain(self, X: Any, by: str = "term") -> dict[str, np.ndarray]:
        """Contributions to each row, by "term" or by "column", before the link.

        Terms add up to the formula. A column's contribution is how much higher the formula is
        than it would be with that column at its training median, or its commonest category.
        """
        if by not in ("term", "column"):
            raise InputError(f"by must be 'term' or 'column', not {by!r}")
        table, values = self._inputs(X)
        if by == "term":
            return by_term(self.labelled, values, table.rows)
        return by_column(self.labelled, values, self.used)

    def importance(self, X: Any = None) -> Importance:
        """How much each contribution varies over these rows, or else over the training rows."""
        if X is not None:
            return Importance.of(self.labelled, self._inputs(X)[1], self.used)
        if self.member is None:
            raise InputError("this formula is not on the front, so its importances need data")
        return self.member.importance

    def simplify(self) -> Model:
        """The model without the branches that cannot matter within the training ranges."""
        return replace(self, formulas=tuple(f.simplify(self.ranges) for f in self.formulas))

    def export(self, language: str, label: Any = None) -> str:
        """Source text that gives this model's predictions. See `Formula.export`.

        A classifier's gives the probability of the class `label`. Without one, that is the second
        of two classes; with more, it gives the number of the likeliest. Two classes can also be
        exported as a "scorecard" of points, for a person to fill in.
        """
        return texts.exported(self, language, label)

    def _repr_latex_(self) -> str:
        return f"$${self.export('latex-unicode').strip()}$$"

    def to_document(self) -> dict[str, Any]:
        document = records.document_of(self)
        self.from_document(document)  # SGP-DT's size is unbounded, so check that it opens again.
        return document

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Model:
        records.check(model := cls(**records.fields_of(document)), document)
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. If that fails, a file already at `path` stays whole."""
        write_document(Path(path), self.to_document())


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. No code from the file is run."""
    with opened(Path(path)) as document:
        return Model.from_document(document)
