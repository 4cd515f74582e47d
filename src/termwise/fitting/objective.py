"""The user's choice of loss, and the problem that it poses for the search."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from termwise.errors import InputError
from termwise.losses import HUBER, Loss
from termwise.model.scores import LOSSES
from termwise.problem import Problem
from termwise.runtime.validation import check_choice, check_number

_SEARCHING, _FINISHING = 0.3, 0.03
"""The widths of the absolute and quantile losses, in the search and in the final fit."""
_DOUBT = 0.2
"""How many rows in all are taken to be mislabelled, which keeps the log-odds finite."""
_MOST_COUNT = 1e25
"""Counts are not rescaled, and their deviances must stay within float32's range."""


class Scale(NamedTuple):
    """What the parts of one table must have in common."""

    rows: int
    size: float


@dataclass(frozen=True)
class Objective:
    loss: str = "squared_error"
    quantile: float | None = None

    def __post_init__(self) -> None:
        check_choice("loss", self.loss, *LOSSES)
        if (self.loss == "quantile") != (self.quantile is not None):
            raise InputError("the loss 'quantile' needs a quantile, and no other loss takes one")
        if self.quantile is not None:
            check_number("quantile", self.quantile, 0.001, 0.999)

    @property
    def tilt(self) -> float:
        return 0.5 if self.quantile is None else float(self.quantile)

    def check(self, y: np.ndarray, target: str) -> None:
        if self.loss == "poisson" and (y.min() < 0 or y.max() == 0):
            raise InputError(
                f"the loss 'poisson' needs counts, but {target!r} is negative or all 0"
            )
        if self.loss == "poisson" and not 1 / _MOST_COUNT <= y.max() <= _MOST_COUNT:
            raise InputError(
                f"the loss 'poisson' needs counts, but the largest {target!r} is {y.max():g}; "
                "change its units"
            )
        if self.loss == "relative_error" and not y.all():
            raise InputError(f"the loss 'relative_error' is undefined where {target!r} is 0")

    def apply_to(
        self, problem: Problem, final: bool = False, scale: Scale | None = None
    ) -> Problem:
        """For classes, the target must be 1 or 0. A part of a table needs the whole's `scale`."""
        y, weights = problem.y, problem.weights
        if self.loss == "squared_error":
            return problem
        rows, size = scale or self.scale(problem)
        if self.loss == "log_loss":
            doubt = _DOUBT / (rows + 2 * _DOUBT + 2)
            return replace(problem, y=doubt + (1 - 2 * doubt) * y, loss=Loss("logistic"))
        if self.loss == "poisson":
            return replace(problem, loss=Loss("poisson", size))
        if self.loss == "relative_error":
            weights = weights * (size / y) ** 2
            return replace(problem, weights=weights if scale else weights / weights.mean())
        width = HUBER if self.loss == "huber" else _FINISHING if final else _SEARCHING
        return replace(problem, loss=Loss("huber", size, self.tilt, width))

    @staticmethod
    def scale(problem: Problem) -> Scale:
        return Scale(len(problem.y), float(np.abs(problem.y).mean()) or 1.0)
