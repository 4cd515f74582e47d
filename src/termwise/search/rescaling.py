"""Brings columns that float32 cannot serve within its reach, and formulas back to users' units.

Ordinary columns are left alone, since every shift and scale costs nodes in the formula.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.features import Key
from termwise.formula.tree import Constant, Tree, substitute
from termwise.problem import Problem

_SMALLEST, _LARGEST = 1e-4, 1e7
_NARROWEST = 1e-2
"""A column that spans less of its own size would keep under five digits in float32."""


class _Unit(NamedTuple):
    """The search sees `(value - origin)/scale`. Both are round numbers."""

    origin: float
    scale: float

    @classmethod
    def of(cls, values: np.ndarray) -> "_Unit":
        low, high = float(values.min()), float(values.max())
        origin = 0.0
        if 0 < high - low < _NARROWEST * abs(low):
            origin = round(low, -math.ceil(math.log10(high - low)))
        size = max(abs(low - origin), abs(high - origin))
        ordinary = size == 0 or _SMALLEST <= size <= _LARGEST
        return cls(origin, 1.0 if ordinary else float(f"1e{math.floor(math.log10(size))}"))

    def applied(self, tree: Tree) -> Tree:
        if self.origin:
            tree += (Constant(abs(self.origin)), "sub" if self.origin > 0 else "add")
        return tree if self.scale == 1 else (*tree, Constant(self.scale), "div")

    def undone(self, tree: Tree) -> Tree:
        if self.scale != 1:
            tree = (Constant(self.scale), *tree, "mul")
        return (Constant(self.origin), *tree, "add") if self.origin else tree


class Rescaling(NamedTuple):
    inputs: dict[Key, _Unit]
    target: _Unit

    @classmethod
    def of(cls, problem: Problem) -> "Rescaling":
        """A target that goes through a link keeps its units."""
        units = {name: _Unit.of(values) for name, values in problem.by_name.items()}
        return cls(units, _Unit.of(problem.y) if problem.loss.is_in_target_units else _Unit(0, 1))

    def problem(self, problem: Problem) -> Problem:
        """As the search is given it."""
        y = (problem.y - self.target.origin) / self.target.scale
        return replace(problem, columns=self.apply(problem.columns), y=y)

    def original(self, problem: Problem) -> Problem:
        """The reverse of `problem`."""
        origins, scales = np.array(list(self.inputs.values())).T[:, :, None]
        y = self.target.origin + self.target.scale * problem.y
        return replace(problem, columns=origins + scales * problem.columns, y=y)

    def rescaled(self, formula: Formula) -> Formula:
        """The user's formula in the search's units."""
        inputs = {leaf.key: self.inputs[leaf.key].undone((leaf,)) for leaf in formula.leaves}
        tree = self.target.applied(substitute(formula.tree, inputs))
        return formula if tree == formula.tree else Formula(tree).simplify()

    def apply(self, columns: np.ndarray) -> np.ndarray:
        """Values for each column, one column to a row, as the search sees them."""
        origins, scales = np.array(list(self.inputs.values())).T[:, :, None]
        return (columns - origins) / scales if origins.any() or (scales != 1).any() else columns

    def restore(self, formula: Formula) -> Formula:
        """The search's formula in the user's units."""
        inputs = {leaf.key: self.inputs[leaf.key].applied((leaf,)) for leaf in formula.leaves}
        return Formula(self.target.undone(substitute(formula.tree, inputs)))
