"""Folds constants and merges like terms, keeping a formula's value wherever its inputs are finite.

Each subtree is brought to a sum of products. Nothing that might be undefined is cancelled, so
`x/x` and `0*log(x)` stay as they are.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from termwise.formula.intervals import PROTECTION
from termwise.formula.operators import OPERATORS, Operator
from termwise.formula.printer import write, write_number
from termwise.formula.tree import (
    Constant,
    Leaf,
    Tree,
    definitions,
    fold,
    join,
    size,
    tight_bounds,
    total,
)


def _is_partial(name: str) -> bool:
    operator, wide = OPERATORS[name], (np.float64(-100), np.float64(100))
    with np.errstate(all="ignore"):
        return bool(np.isnan(operator.interval(np, *[wide] * operator.arity)).any())


_PARTIAL = frozenset(filter(_is_partial, OPERATORS))
"""The operators that are undefined somewhere."""
_DEGREE = {"abs": 1.0, "square": 2.0, "sqrt": 0.5}
_MIRROR = {"min": "max", "max": "min"}
_MOST_RIVALS = 12
"""The most operands in a nest of `min` or `max` that are compared pair by pair."""

Ranges = Mapping[Any, tuple[float, float]]
_Factors = frozenset[tuple[Tree, int]]
"""Subtrees, each with the number of times that it occurs."""


class _Product(NamedTuple):
    above: _Factors
    below: _Factors = frozenset()

    @property
    def always_defined(self) -> bool:
        return not self.below and all(
            _PARTIAL.isdisjoint(tree) and not definitions(tree) for tree, _ in self.above
        )


_ONE = _Product(frozenset())


@dataclass
class _Sum:
    terms: dict[_Product, float] = field(default_factory=dict)
    """Each product's coefficient. The constant is that of `_ONE`."""

    @property
    def number(self) -> float | None:
        return self.terms.get(_ONE, 0.0) if self.terms.keys() <= {_ONE} else None

    def add(self, other: "_Sum", sign: float = 1.0) -> "_Sum":
        for product, coefficient in other.terms.items():
            self.terms[product] = self.terms.get(product, 0.0) + sign * coefficient
            if self.terms[product] == 0 and product.always_defined:
                del self.terms[product]
        return self


def _number(value: float) -> _Sum:
    return _Sum({_ONE: value} if value else {})


def _opaque(tree: Tree, coefficient: float = 1.0) -> _Sum:
    return _Sum({_Product(frozenset({(tree, 1)})): coefficient})


def _merge(a: _Factors, b: _Factors) -> _Factors:
    return frozenset((Counter(dict(a)) + Counter(dict(b))).items()) if a and b else a or b


@lru_cache(maxsize=4096)
def _rank(tree: Tree) -> tuple[bool, int, str]:
    return not isinstance(tree[0], Constant) or len(tree) > 1, len(tree), write(tree)


def _multiplied(start: Tree, factors: _Factors) -> Tree:
    ranked = sorted(factors, key=lambda item: _rank(item[0])) if len(factors) > 1 else factors
    for tree, count in ranked:
        power: Tree = (
            () if count == 1 else ("square",) if count == 2 else (Constant(count * 1.0), "pow")
        )
        start = (*start, *tree, *power, "mul") if start else tree + power
    return start


def _term_tree(product: _Product, coefficient: float) -> Tree:
    inverse = 1 / coefficient if coefficient else 0.0
    divided = (
        1 < inverse < 1e6
        and inverse.is_integer()
        and bool(product.above)
        and len(write_number(coefficient)) > 8
    )
    plain = product.above and (abs(coefficient) == 1 or divided)
    tree = _multiplied(() if plain else (Constant(coefficient),), product.above)
    if below := _multiplied((Constant(inverse),) if divided else (), product.below):
        tree = (*tree, *below, "div")
    return (*tree, "neg") if plain and coefficient < 0 else tree


def _tree(value: _Sum) -> Tree:
    ordered = sorted(value.terms.items(), key=lambda term: term[0] == _ONE)
    return total([_term_tree(*term) for term in ordered])


class _Simplifier:
    def __init__(self, ranges: Ranges | None) -> None:
        self.ranges = ranges
        self.brackets: dict[_Product, _Sum] = {}
        """The sums that were made factors, so that they can be opened again."""
        self.extremes: dict[_Product, tuple[str, list[_Sum]]] = {}
        """Likewise each `min` and `max`, with all the operands of its nest."""

    def leaf(self, leaf: Leaf) -> _Sum:
        if isinstance(leaf, Constant) and not leaf.name:
            return _number(leaf.value)
        return _opaque((leaf,))

    def as_product(self, value: _Sum) -> tuple[_Product, float]:
        if len(value.terms) <= 1:
            return next(iter(value.terms.items()), (_ONE, 0.0))
        slopes = [c for product, c in value.terms.items() if product.above]
        common = slopes[0] if slopes and not any(abs(c) in (0, 1) for c in slopes) else 1.0
        inside = _Sum({product: c / common for product, c in value.terms.items()})
        (product,) = _opaque(_tree(inside)).terms
        self.brackets[product] = inside
        return product, common

    def merged(self, value: _Sum) -> _Sum:
        """With each bracket opened that shares a term with the rest, if that is no longer."""
        for product in [product for product in value.terms if product in self.brackets]:
            inside, coefficient = self.brackets[product], value.terms.get(product)
            shared = {p: value.terms[p] for p in inside.terms if p in value.terms}
            if shared and coefficient:
                closed = _Sum(shared | {product: coefficient})
                if len(_tree(_Sum(shared).add(inside, coefficient))) <= len(_tree(closed)):
                    value.add(inside, value.terms.pop(product))
        return value

    def cancelled(self, product: _Product) -> _Product:
        """Without the factors above and below the line that the ranges keep from zero."""
        if not (self.ranges and product.below):
            return product
        above, below = Counter(dict(product.above)), Counter(dict(product.below))
        shared = Counter(
            {t: n for t, n in (above & below).items() if np.prod(tight_bounds(t, self.ranges)) > 0}
        )
        return _Product(frozenset((above - shared).items()), frozenset((below - shared).items()))

    def multiply(self, a: _Sum, b: _Sum, divide: bool) -> _Sum:
        (p, c), (q, d) = self.as_product(a), self.as_product(b)
        if divide:
            if d == 0 or q.below:  # Turning a fraction over would move its poles.
                q, d = next(iter(_opaque(_tree(b)).terms.items()))
            q = _Product(q.below, q.above)
        product = self.cancelled(_Product(_merge(p.above, q.above), _merge(p.below, q.below)))
        coefficient = c / d if divide else c * d
        if c and d and not 1e-300 < abs(coefficient) < 1e300:
            return _opaque((*_tree(a), *_tree(b), "div" if divide else "mul"))
        result = _Sum().add(_Sum({product: coefficient}))
        if product in self.brackets:
            opened = _Sum().add(self.brackets[product], coefficient)
            return min(opened, result, key=lambda value: len(_tree(value)))
        return result

    def scaled_out(self, name: str, a: _Sum, b: float | None) -> _Sum | None:
        """`name(a, b)` with a's coefficient brought outside, where the operator allows."""
        product, c = self.as_product(a)
        if name == "square" and len(product.above) == 1 and not product.below:
            return self.multiply(a, a, divide=False)
        if c in (0, 1) or not product.above or not 1e-100 < abs(c) < 1e100:
            return None
        inside = _tree(_Sum({product: 1.0}))
        if name in _DEGREE and (c > 0 or name != "sqrt"):
            return _opaque((*inside, name), abs(c) ** _DEGREE[name])
        if name == "pow" and b is not None and c > 0 and abs(b * math.log10(c)) < 100:
            return _opaque((*inside, Constant(b), name), c**b)
        if name == "log" and c > 0:
            return _opaque((*inside, name)).add(_number(math.log(c)))
        return None

    def span(self, value: _Sum) -> tuple[float, float]:
        """Bounds within the ranges, or else everywhere; NaN if they are unknown."""
        if value.number is not None:
            return value.number, value.number
        return tight_bounds(_tree(value), self.ranges) if self.ranges else (math.nan, math.nan)

    def gap(self, a: _Sum, b: _Sum) -> tuple[float, float]:
        """Bounds on `a - b`, once their shared terms have cancelled."""
        return self.span(_Sum().add(a).add(b, -1.0))

    def extreme(self, name: str, a: _Sum, b: _Sum) -> _Sum:
        """`min` or `max` of all the operands of any nest of them, less those that never win."""

        def rivals(value: _Sum, kind: str) -> list[_Sum]:
            """The values of which this is the least (for "min") or the greatest."""
            products = [product for product in value.terms if product != _ONE]
            if len(products) == 1 and products[0] in self.extremes:
                (own, operands), slope = self.extremes[products[0]], value.terms[products[0]]
                if slope and (own == kind) == (slope > 0):
                    return [_number(value.terms.get(_ONE, 0.0)).add(v, slope) for v in operands]
            return [value]

        def beats(x: _Sum, y: _Sum) -> bool:
            def surely(p: _Sum, q: _Sum) -> bool:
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
        trees = [reduce(lambda t, u: (*t, *u, name), map(_tree, nest)) for nest in nests]
        tree, nest = min(zip(trees, nests, strict=True), key=lambda option: len(option[0]))
        if len(nest) == 2 and nest[1].number is not None:
            product, c = self.as_product(nest[0])
            if c not in (0, 1, -1) and product.above and 1e-100 < abs(c) < 1e100:
                inside = _Sum({product: 1.0}), _number(nest[1].number / c)
                return _Sum().add(self.extreme(name if c > 0 else _MIRROR[name], *inside), c)
        result = _opaque(tree)
        self.extremes[next(iter(result.terms))] = name, kept
        return result

    def without_branch(self, name: str, a: _Sum, b: _Sum) -> _Sum | None:
        """`name(a, b)`, if its bounds show that it always takes the same branch."""
        if name == "greater" and self.ranges:
            low, high = self.gap(a, b)
            if low > 0 or high <= 0:
                return _number(float(low > 0))
        elif name == "abs":
            low, high = self.span(a)
            if low >= 0 or high <= 0:
                return _Sum().add(a, 1.0 if low >= 0 else -1.0)
        elif name == "pdiv":
            low, high = self.span(b)
            if a == b and all(product.always_defined for product in a.terms):
                return _number(1.0)
            if low > PROTECTION or high < -PROTECTION:
                return self.multiply(a, b, divide=True)
            if -PROTECTION <= low <= high <= PROTECTION and np.isfinite(self.span(a)).all():
                return _number(1.0)
        return None

    def apply(self, operator: Operator, *operands: _Sum) -> _Sum:
        if (name := operator.name) not in ("add", "sub"):
            operands = tuple(map(self.merged, operands))
        a, b = operands[0], operands[-1]
        numbers = [operand.number for operand in operands]
        if None not in numbers:
            value = float(operator.value(np, *map(np.float64, numbers)))
            if math.isfinite(value):
                return _number(value)
        elif name in ("add", "sub"):
            return a.add(b, 1.0 if name == "add" else -1.0)
        elif name == "neg":
            return _Sum().add(a, -1.0)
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
        return _opaque(join(operator, *map(_tree, operands)))


def simplify(tree: Tree, ranges: Ranges | None = None) -> Tree:
    """A tree of the same value, up to rounding, that is no larger."""
    simplifier = _Simplifier(ranges)
    with np.errstate(all="ignore"):
        simpler = _tree(simplifier.merged(fold(tree, simplifier.leaf, simplifier.apply)))
    finite = all(math.isfinite(node.value) for node in simpler if isinstance(node, Constant))
    return simpler if finite and size(simpler) <= size(tree) else tree
