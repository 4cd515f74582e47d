"""Folds constants and merges like terms, keeping a formula's value wherever its inputs are finite.

Each subtree is brought to a sum of products. Nothing that might be undefined is cancelled, so
`x/x` and `0*log(x)` stay as they are.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from termwise.formula.intervals import PROTECTION
from termwise.formula.normal_form import ONE, Product, Sum, constant, opaque, term_tree
from termwise.formula.operators import OPERATORS, Operator
from termwise.formula.tree import (
    Constant,
    Leaf,
    Tree,
    fold,
    join,
    size,
    tight_bounds,
    total,
)

_DEGREE = {"abs": 1.0, "square": 2.0, "sqrt": 0.5}
_MIRROR = {"min": "max", "max": "min"}
_MOST_RIVALS = 12
"""The most operands in a nest of `min` or `max` that are compared pair by pair."""
_MOST_DECADES = 100
"""A coefficient is moved out of an operator only within this many powers of ten of 1, so that
products of a few of them still fit a float64."""

Ranges = Mapping[Any, tuple[float, float]]


def is_moderate(coefficient: float, decades: float = _MOST_DECADES) -> bool:
    return 10.0**-decades < abs(coefficient) < 10.0**decades


class Simplifier:
    def __init__(self, ranges: Ranges | None) -> None:
        self.ranges = ranges
        self.brackets: dict[Product, Sum] = {}
        """The sums that were made factors, so that they can be opened again."""
        self.extremes: dict[Product, tuple[str, list[Sum]]] = {}
        """Likewise each `min` and `max`, with all the operands of its nest."""

    def __call__(self, tree: Tree) -> Tree:
        """The tree as it was, if a constant would overflow."""
        with np.errstate(all="ignore"):
            result = self.tree(self.sum_of(tree))
        finite = all(math.isfinite(node.value) for node in result if isinstance(node, Constant))
        return result if finite else tree

    def sum_of(self, tree: Tree) -> Sum:
        return self.merged(fold(tree, self.leaf, self.apply))

    def tree(self, value: Sum) -> Tree:
        ordered = sorted(value.terms.items(), key=lambda term: term[0] == ONE)
        return total([term_tree(*term) for term in ordered])

    def leaf(self, leaf: Leaf) -> Sum:
        if isinstance(leaf, Constant) and not leaf.name:
            return constant(leaf.value)
        return opaque((leaf,))

    def as_product(self, value: Sum) -> tuple[Product, float]:
        if len(value.terms) <= 1:
            return next(iter(value.terms.items()), (ONE, 0.0))
        varying = [c for product, c in value.terms.items() if product.above]
        common = varying[0] if varying and not any(abs(c) in (0, 1) for c in varying) else 1.0
        inside = Sum({product: c / common for product, c in value.terms.items()})
        (product,) = opaque(self.tree(inside)).terms
        self.brackets[product] = inside
        return product, common

    def merged(self, value: Sum) -> Sum:
        """With each bracket opened that shares a term with the rest, if that is no longer."""
        for product in [product for product in value.terms if product in self.brackets]:
            inside, coefficient = self.brackets[product], value.terms.get(product)
            shared = {p: value.terms[p] for p in inside.terms if p in value.terms}
            if shared and coefficient:
                closed = Sum(shared | {product: coefficient})
                if len(self.tree(Sum(shared).add(inside, coefficient))) <= len(self.tree(closed)):
                    value.add(inside, value.terms.pop(product))
        return value

    def cancelled(self, product: Product) -> Product:
        """Without the factors above and below the line that the ranges keep from zero."""
        if not (self.ranges and product.below):
            return product
        above, below = Counter(dict(product.above)), Counter(dict(product.below))
        shared = Counter(
            {t: n for t, n in (above & below).items() if np.prod(tight_bounds(t, self.ranges)) > 0}
        )
        return Product(frozenset((above - shared).items()), frozenset((below - shared).items()))

    def multiply(self, a: Sum, b: Sum, divide: bool) -> Sum:
        (p, c), (q, d) = self.as_product(a), self.as_product(b)
        if divide:
            if d == 0 or q.below:  # Turning a fraction over would move its poles.
                q, d = next(iter(opaque(self.tree(b)).terms.items()))
            q = Product(q.below, q.above)
        product = self.cancelled(p.times(q))
        coefficient = c / d if divide else c * d
        if c and d and not is_moderate(coefficient, 3 * _MOST_DECADES):
            return opaque((*self.tree(a), *self.tree(b), "div" if divide else "mul"))
        result = Sum().add(Sum({product: coefficient}))
        if product in self.brackets:
            opened = Sum().add(self.brackets[product], coefficient)
            return min(opened, result, key=lambda value: len(self.tree(value)))
        return result

    def scaled_out(self, name: str, a: Sum, b: float | None) -> Sum | None:
        """`name(a, b)` with a's coefficient brought outside, where the operator allows."""
        product, c = self.as_product(a)
        if name == "square" and len(product.above) == 1 and not product.below:
            return self.multiply(a, a, divide=False)
        if c in (0, 1) or not product.above or not is_moderate(c):
            return None
        inside = self.tree(Sum({product: 1.0}))
        if name in _DEGREE and (c > 0 or name != "sqrt"):
            return opaque((*inside, name), abs(c) ** _DEGREE[name])
        if name == "pow" and b is not None and c > 0 and abs(b * math.log10(c)) < _MOST_DECADES:
            return opaque((*inside, Constant(b), name), c**b)
        if name == "log" and c > 0:
            return opaque((*inside, name)).add(constant(math.log(c)))
        return None

    def span(self, value: Sum) -> tuple[float, float]:
        """Bounds within the ranges, or else everywhere; NaN if they are unknown."""
        if value.number is not None:
            return value.number, value.number
        return tight_bounds(self.tree(value), self.ranges) if self.ranges else (math.nan, math.nan)

    def gap(self, a: Sum, b: Sum) -> tuple[float, float]:
        """Bounds on `a - b`, once their shared terms have cancelled."""
        return self.span(Sum().add(a).add(b, -1.0))

    def extreme(self, name: str, a: Sum, b: Sum) -> Sum:
        """`min` or `max` of all the operands of any nest of them, less those that never win."""

        def rivals(value: Sum, kind: str) -> list[Sum]:
            """The values of which this is the least (for "min") or the greatest."""
            products = [product for product in value.terms if product != ONE]
            if len(products) == 1 and products[0] in self.extremes:
                (own, operands), slope = self.extremes[products[0]], value.terms[products[0]]
                if slope and (own == kind) == (slope > 0):
                    return [constant(value.terms.get(ONE, 0.0)).add(v, slope) for v in operands]
            return [value]

        def beats(x: Sum, y: Sum) -> bool:
            def surely(p: Sum, q: Sum) -> bool:
                low, high = self.gap(p, q)
                return p == q or (low >= 0 if name == "max" else high <= 0)

            # To beat min(p, q) in a max, it is enough to beat p.
            inner = rivals(y, _MIRROR[name]) if self.ranges else []
            return surely(x, y) or (len(inner) > 1 and any(surely(x, part) for part in inner))

        kept, arriving = rivals(a, name), rivals(b, name)
        if len(kept) + len(arriving) > _MOST_RIVALS:
            kept, arriving = [a, b], []
        for new in arriving:
            if not any(beats(old, new) for old in kept):
                kept = [*(old for old in kept if not beats(new, old)), new]
        if len(kept) == 1:
            return kept[0]
        nests = [sorted(nest, key=lambda v: v.number is not None) for nest in ([a, b], kept)]
        trees = [reduce(lambda t, u: (*t, *u, name), map(self.tree, nest)) for nest in nests]
        tree, nest = min(zip(trees, nests, strict=True), key=lambda option: len(option[0]))
        if len(nest) == 2 and nest[1].number is not None:
            product, c = self.as_product(nest[0])
            if c not in (0, 1, -1) and product.above and is_moderate(c):
                inside = Sum({product: 1.0}), constant(nest[1].number / c)
                return Sum().add(self.extreme(name if c > 0 else _MIRROR[name], *inside), c)
        result = opaque(tree)
        self.extremes[next(iter(result.terms))] = name, kept
        return result

    def without_branch(self, name: str, a: Sum, b: Sum) -> Sum | None:
        """`name(a, b)`, if its bounds show that it always takes the same branch."""
        if name == "greater" and self.ranges:
            low, high = self.gap(a, b)
            if low > 0 or high <= 0:
                return constant(float(low > 0))
        elif name == "abs":
            low, high = self.span(a)
            if low >= 0 or high <= 0:
                return Sum().add(a, 1.0 if low >= 0 else -1.0)
        elif name == "pdiv":
            low, high = self.span(b)
            if a == b and all(product.always_defined for product in a.terms):
                return constant(1.0)
            if low > PROTECTION or high < -PROTECTION:
                return self.multiply(a, b, divide=True)
            if -PROTECTION <= low <= high <= PROTECTION and np.isfinite(self.span(a)).all():
                return constant(1.0)
        return None

    def apply(self, operator: Operator, *operands: Sum) -> Sum:
        if (name := operator.name) not in ("add", "sub"):
            operands = tuple(map(self.merged, operands))
        a, b = operands[0], operands[-1]
        numbers = [operand.number for operand in operands]
        if None not in numbers:
            value = float(operator.value(np, *map(np.float64, numbers)))
            if math.isfinite(value):
                return constant(value)
        elif name in ("add", "sub"):
            return a.add(b, 1.0 if name == "add" else -1.0)
        elif name == "neg":
            return Sum().add(a, -1.0)
        elif name in ("mul", "div"):
            return self.multiply(a, b, divide=name == "div")
        elif name in _MIRROR:
            return self.extreme(name, a, b)
        elif name == "pow" and numbers[1] == 1:
            return a
        elif branch := self.without_branch(name, a, b):
            return branch
        elif name == "pow" and numbers[1] == 2:
            return self.apply(OPERATORS["square"], a)
        elif outside := self.scaled_out(name, a, numbers[-1]):
            return outside
        return opaque(join(operator, *map(self.tree, operands)))


def simplify(tree: Tree, ranges: Ranges | None = None) -> Tree:
    """A tree of the same value, up to rounding, that is no larger."""
    return min(Simplifier(ranges)(tree), tree, key=size)
