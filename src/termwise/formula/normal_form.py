"""A formula as a sum of products of powers, and the way back to a tree."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from termwise.formula.operators import OPERATORS
from termwise.formula.printer import write, write_number
from termwise.formula.tree import Constant, Tree, definitions

_MOST_DIVISOR, _LONGEST_DECIMAL = 1e6, 8
"""`x/3` is written for `0.3333333333333333*x`, where the divisor is short and the decimal not."""
_POWERS: dict[float, Tree] = {1: (), 2: ("square",), 0.5: ("sqrt",)}


def _is_partial(name: str) -> bool:
    operator, wide = OPERATORS[name], (np.float64(-100), np.float64(100))
    with np.errstate(all="ignore"):
        return bool(np.isnan(operator.interval(np, *[wide] * operator.arity)).any())


_PARTIAL = frozenset(filter(_is_partial, OPERATORS))
"""The operators that are undefined somewhere."""
_Factors = frozenset[tuple[Tree, float]]
"""Subtrees, each with its exponent, which is positive."""


class Product(NamedTuple):
    above: _Factors
    below: _Factors = frozenset()

    @classmethod
    def of(cls, powers: Mapping[Tree, float]) -> "Product":
        above = frozenset((base, p) for base, p in powers.items() if p > 0)
        return cls(above, frozenset((base, -p) for base, p in powers.items() if p < 0))

    @property
    def powers(self) -> dict[Tree, float]:
        """Each base's exponent. A base that is both above and below the line cancels."""
        above = dict(_ranked(self.above))
        return above | {base: above.get(base, 0) - p for base, p in _ranked(self.below)}

    def times(self, other: "Product") -> "Product":
        return Product(_merge(self.above, other.above), _merge(self.below, other.below))

    @property
    def always_defined(self) -> bool:
        return not self.below and all(
            _PARTIAL.isdisjoint(tree) and not definitions(tree) for tree, _ in self.above
        )


ONE = Product(frozenset())


@dataclass
class Sum:
    terms: dict[Product, float] = field(default_factory=dict)
    """Each product's coefficient. The constant is that of `ONE`."""

    @property
    def number(self) -> float | None:
        return self.terms.get(ONE, 0.0) if self.terms.keys() <= {ONE} else None

    def add(self, other: "Sum", sign: float = 1.0) -> "Sum":
        for product, coefficient in other.terms.items():
            self.terms[product] = self.terms.get(product, 0.0) + sign * coefficient
            if self.terms[product] == 0 and product.always_defined:
                del self.terms[product]
        return self


def constant(value: float) -> Sum:
    return Sum({ONE: value} if value else {})


def opaque(tree: Tree, coefficient: float = 1.0) -> Sum:
    return Sum({Product(frozenset({(tree, 1)})): coefficient})


def _merge(a: _Factors, b: _Factors) -> _Factors:
    return frozenset((Counter(dict(a)) + Counter(dict(b))).items()) if a and b else a or b


@lru_cache(maxsize=4096)
def _rank(tree: Tree) -> tuple[bool, int, str]:
    return not isinstance(tree[0], Constant) or len(tree) > 1, len(tree), write(tree)


def _ranked(factors: _Factors) -> Iterable[tuple[Tree, float]]:
    return sorted(factors, key=lambda item: _rank(item[0])) if len(factors) > 1 else factors


def multiplied(start: Tree, factors: Iterable[tuple[Tree, float]]) -> Tree:
    """`start`, which may be empty, times each base to its power."""
    for base, exponent in factors:
        power = base + _POWERS.get(exponent, (Constant(float(exponent)), "pow"))
        start = (*start, *power, "mul") if start else power
    return start


def term_tree(product: Product, coefficient: float) -> Tree:
    inverse = 1 / coefficient if coefficient else 0.0
    divided = (
        1 < inverse < _MOST_DIVISOR
        and inverse.is_integer()
        and bool(product.above)
        and len(write_number(coefficient)) > _LONGEST_DECIMAL
    )
    plain = product.above and (abs(coefficient) == 1 or divided)
    tree = multiplied(() if plain else (Constant(coefficient),), _ranked(product.above))
    if below := multiplied((Constant(inverse),) if divided else (), _ranked(product.below)):
        tree = (*tree, *below, "div")
    return (*tree, "neg") if plain and coefficient < 0 else tree
