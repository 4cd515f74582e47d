"""What a model holds, and what follows from that alone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from termwise.formula import Formula
from termwise.losses import LOSSES, Objective
from termwise.model.columns import Column
from termwise.model.contributions import with_labels
from termwise.model.member import Member, only
from termwise.tables.dialect import Conventions


@dataclass(frozen=True, repr=False)
class Contents:
    formulas: tuple[Formula, ...]
    """One or, with three classes or more, the log-odds of each."""
    target: str
    columns: tuple[Column, ...]
    """Every input column, in the order that an array without names must have."""
    front: tuple[Member, ...]
    """The best formulas found at each size, smallest first."""
    method: str
    limits: tuple[float, float] | None = None
    """If given, predictions are clipped to these."""
    loss: str = Objective.loss
    quantile: float = 0.5
    classes: tuple[Any, ...] = ()
    monotonic: Mapping[str, int] = field(default_factory=dict)
    """1 for each column in which the prediction provably rises, and -1 where it falls."""
    conventions: Conventions = field(default=Conventions(), compare=False)
    """How the training table wrote its numbers and dates."""
    fingerprint: str = field(default="", compare=False)
    """Of the training rows, so that they are not taken for new ones."""

    @cached_property
    def objective(self) -> Objective:
        return Objective(self.loss, self.quantile if LOSSES[self.loss].takes_quantile else None)

    @property
    def link(self) -> str:
        """From the formulas to a prediction: identity, clip, exp, logistic or softmax."""
        if len(self.classes) > 2:
            return "softmax"
        return "clip" if self.limits else LOSSES[self.loss].link

    @property
    def formula(self) -> Formula:
        return only(self.formulas)

    @property
    def labelled(self) -> dict[str, Formula]:
        """Each formula, under what goes before its terms' texts: nothing, or its class."""
        return with_labels(self.formulas, self.classes)

    @property
    def size(self) -> int:
        """That of the largest formula."""
        return max(formula.size for formula in self.formulas)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {c.name: (c.low, c.high) for c in self.columns if not c.levels}

    @cached_property
    def used(self) -> tuple[Column, ...]:
        """The columns that the formulas read, in the order that exports take them."""
        columns = {column.name: column for column in self.columns}
        names = dict.fromkeys(name for formula in self.formulas for name in formula.variables)
        return tuple(columns[name] for name in names)

    @cached_property
    def member(self) -> Member | None:
        """The formulas' own entry on the front."""
        return next((member for member in self.front if member.formulas == self.formulas), None)

    @property
    def all_formulas(self) -> tuple[Formula, ...]:
        """Those of every member of the front."""
        return tuple(formula for member in self.front for formula in member.formulas)
