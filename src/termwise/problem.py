"""Rows to fit, in float64, and the loss to fit them under."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from termwise.engine.autodiff import Batch
from termwise.engine.programs import decode, encode
from termwise.formula import Formula
from termwise.formula.features import Key
from termwise.losses import Loss, Objective

T = TypeVar("T")
Progress = Callable[[float], None]
"""Told, now and then, what share of the search is done."""
_BLOCK = 8192
_DOUBT = 0.2
"""How many rows in all are taken to be mislabelled, which keeps the log-odds finite."""


@dataclass(frozen=True)
class Problem:
    names: tuple[Key, ...]
    columns: np.ndarray
    """One column to a row of the array."""
    y: np.ndarray
    weights: np.ndarray
    """Positive, with a mean of about 1."""
    loss: Loss = Loss()  # noqa: RUF009
    offsets: np.ndarray | None = None
    """Added to a formula's values before the loss is taken."""
    calls: tuple[str, ...] = ()
    """The user's own operators."""

    def rows(self, chosen: np.ndarray | slice) -> "Problem":
        columns = self.columns[:, chosen]
        return replace(
            self,
            columns=columns if isinstance(chosen, slice) else np.ascontiguousarray(columns),
            y=self.y[chosen],
            weights=self.weights[chosen],
            offsets=None if self.offsets is None else self.offsets[chosen],
        )

    def followed_by(self, other: "Problem") -> "Problem":
        weights = np.r_[self.weights, other.weights]
        return replace(
            self,
            columns=np.hstack([self.columns, other.columns]),
            y=np.r_[self.y, other.y],
            weights=weights / weights.mean(),
            offsets=None if self.offsets is None else np.r_[self.offsets, other.offsets],
        )

    @property
    def scale(self) -> tuple[int, float]:
        """The rows and the target's usual size, which the parts of one table must share."""
        return len(self.y), float(np.abs(self.y).mean()) or 1.0

    def under(
        self, objective: Objective, final: bool = False, scale: tuple[int, float] | None = None
    ) -> "Problem":
        """As the search takes it, or the `final` fit. For classes, the target must be 1 or 0."""
        kind, y, weights = objective.kind, self.y, self.weights
        rows, size = scale or self.scale
        if kind.is_for_classes:
            doubt = _DOUBT / (rows + 2 * _DOUBT + 2)
            y = doubt + (1 - 2 * doubt) * y
        if kind.is_relative:
            weights = weights * (size / y) ** 2
            weights = weights if scale else weights / weights.mean()
        loss = Loss(kind.family, size, objective.level, kind.widths[final])
        return replace(self, y=y, weights=weights, loss=loss)

    def only(self, names: list[Any]) -> "Problem":
        columns = np.array([self.by_name[name] for name in names])
        return replace(self, names=tuple(names), columns=columns)

    @cached_property
    def by_name(self) -> dict[Any, np.ndarray]:
        return dict(zip(self.names, self.columns, strict=True))

    def formula(self, program: np.ndarray) -> Formula:
        return Formula(decode(program, self.names, self.calls))

    def program(self, formula: Formula) -> np.ndarray:
        return encode(formula.tree, self.names, self.calls)

    def shifted(self, values: Any) -> np.ndarray:
        """A formula's values as the loss takes them."""
        return values if self.offsets is None else values + self.offsets

    def values(self, formula: Formula) -> np.ndarray:
        return self.shifted(formula.evaluate(self.by_name))

    def sample(self) -> Batch:
        return Batch.of(self.columns, self.y, self.weights, self.loss, self.offsets)

    def map(self, function: Callable[["Problem"], T]) -> Iterator[T]:
        """The function's results for runs of rows that are short enough to stay in the cache."""
        if len(self.y) <= _BLOCK:
            return iter([function(self)])
        return (function(self.rows(slice(k, k + _BLOCK))) for k in range(0, len(self.y), _BLOCK))


def nearest_rows(columns: np.ndarray, count: int) -> np.ndarray:
    """For each row, the `count` others that are nearest in standardised units."""
    deviations = columns.std(axis=1, keepdims=True)
    centred = columns - columns.mean(axis=1, keepdims=True)
    # Whole numbers make the products exact, and so the same for any number of BLAS threads.
    points = np.rint(4096 * centred / np.where(deviations > 0, deviations, 1))
    distances = np.sum(points * points, axis=0) - 2 * points.T @ points
    np.fill_diagonal(distances, np.inf)
    return np.argpartition(distances, count, axis=1)[:, :count]
