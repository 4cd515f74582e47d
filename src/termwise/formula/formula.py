"""The public Formula class."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from termwise.errors import InputError
from termwise.formula.calculus import differentiate
from termwise.formula.cse import Steps
from termwise.formula.export import export
from termwise.formula.export.printer import Job
from termwise.formula.intervals import PROTECTION
from termwise.formula.operators import Operator
from termwise.formula.parser import parse
from termwise.formula.printer import write
from termwise.formula.simplifier import simplify
from termwise.formula.tree import (
    Constant,
    Leaf,
    Tree,
    Variable,
    bounds,
    definitions,
    fold_built_in,
    leaves,
    size,
    terms,
)

BLOCK = 16_384
"""Rows evaluated at a time, so that intermediate results stay in the processor's cache."""
_DENOMINATOR = 64
"""SymPy gets multiples of one over this as fractions, so that `x**0.5` is a root."""


@dataclass(frozen=True, repr=False)
class Formula:
    """An immutable expression over named variables. `Formula.parse(str(f)) == f` always holds."""

    tree: Tree

    @classmethod
    def parse(cls, text: str) -> Formula:
        """Read text such as `max(a, 2*b) + 1`. Any name may be written in `backticks`."""
        return cls(parse(text))

    def __str__(self) -> str:
        defined = "; ".join(definitions(self.tree))
        return f"{write(self.tree)} where {defined}" if defined else write(self.tree)

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"

    @cached_property
    def size(self) -> int:
        """The number of variables, constants and operators, as printed."""
        return size(self.tree)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The variables' names, in order of first appearance."""
        return tuple(dict.fromkeys(leaf.name for leaf in self.leaves))

    @cached_property
    def leaves(self) -> tuple[Variable, ...]:
        """Each distinct way in which a variable is read."""
        return leaves(self.tree)

    @cached_property
    def steps(self) -> Steps:
        """Gives the value from each variable's numbers, by its key, with no checks."""
        return Steps.of(self.tree)

    def _require(self, given: Mapping[Any, Any], tests: bool = False) -> None:
        needed = [leaf for leaf in self.leaves if tests or not leaf.is_test]
        if absent := {x.name: None for x in needed if x.name not in given and x.key not in given}:
            raise InputError(f"the formula needs {', '.join(map(repr, absent))}")

    def evaluate(self, values: Mapping[Any, ArrayLike]) -> np.ndarray:
        """The float64 value for each row of `values`, a mapping or frame of numbers or arrays.

        It is NaN where the formula is undefined, and infinite at a pole or on overflow.
        """
        self._require(values, tests=True)
        columns = {leaf.key: leaf.read(values) for leaf in self.leaves}
        shapes = {column.shape for column in columns.values()}
        if shapes <= {()}:  # Columns that the formula ignores still say how many rows there are.
            shapes = {(), *(np.shape(values[name]) for name in values)}
        result = np.empty(np.broadcast_shapes(*shapes))
        with np.errstate(all="ignore"):
            if result.ndim != 1 or len(shapes) > 1:
                result[...] = self.steps(columns)
                return result
            for start in range(0, len(result), BLOCK):
                rows = slice(start, start + BLOCK)
                result[rows] = self.steps({k: v[rows] for k, v in columns.items()})
        return result

    def bounds(self, ranges: Mapping[Any, tuple[float, float]]) -> tuple[float, float]:
        """Bounds on the value while each variable stays in its `(low, high)` range.

        They may be wider than the truth, and are NaN if the formula may be undefined there.
        """
        self._require(ranges)
        with np.errstate(all="ignore"):
            low, high = bounds(self.tree, ranges)
        return float(low), float(high)

    @property
    def terms(self) -> tuple[Formula, ...]:
        """The terms of the outermost sum, each with its sign."""
        return tuple(map(Formula, terms(self.tree)))

    def simplify(self, ranges: Mapping[Any, tuple[float, float]] | None = None) -> Formula:
        """A formula that is no larger and has the same value everywhere, up to rounding.

        Given each variable's `(low, high)` range, it need only have the same value within those.
        """
        if ranges is not None:
            self._require(ranges)
        return Formula(simplify(self.tree, ranges))

    def export(self, language: str) -> str:
        """Source text of one function, `predict`, that takes `variables` in order.

        The languages are python, numpy, sympy, c, cpp, java and javascript. Those without
        functions are sql and postgresql (queries), spreadsheet, latex, latex-unicode, mathml and
        graphviz.
        """
        return export(Job(self.tree, self.variables), language)

    def _repr_latex_(self) -> str:
        return f"$${self.export('latex-unicode').strip()}$$"

    def diff(self, variable: str) -> Formula:
        """The derivative by `variable`. At a kink it lies between the two sides' slopes."""
        return Formula(differentiate(self.tree, variable)).simplify()

    def to_sympy(self) -> Any:
        """The same expression in SymPy, over plain symbols with the variables' names."""
        import sympy

        spellings: dict[str, Any] = {
            "pow": sympy.Pow,
            "pdiv": lambda a, b: sympy.Piecewise((1, abs(b) <= PROTECTION), (a / b, True)),
            "greater": lambda a, b: sympy.Piecewise((1, a > b), (0, True)),
            "min": sympy.Min,
            "max": sympy.Max,
            "abs": sympy.Abs,
        }

        def leaf(node: Leaf) -> Any:
            if not isinstance(node, Constant):
                symbol = sympy.Symbol(node.name)
                if not node.reading:
                    return symbol
                detail = () if node.argument is None else (node.argument,)
                wrap = sympy.Symbol if node.reading == "equals" else sympy.Float
                return sympy.Function(node.reading)(symbol, *map(wrap, detail))
            if node.name:
                return getattr(sympy, node.name)
            is_fraction = (_DENOMINATOR * node.value).is_integer() and abs(node.value) < 2**53
            return sympy.Rational(node.value) if is_fraction else sympy.Float(node.value)

        def apply(operator: Operator, *operands: Any) -> Any:
            if operator.name in spellings:
                return spellings[operator.name](*operands)
            return operator.value(sympy, *operands)

        return fold_built_in(self.tree, leaf, apply)
