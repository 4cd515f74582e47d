"""Rewrites a law in its simplest form, by identities that need hold only on the data."""

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.operators import Operator
from termwise.formula.simplifier import simplify
from termwise.formula.tree import (
    Constant,
    Leaf,
    Tree,
    Variable,
    compute,
    fold,
    is_negative,
    join,
    leaves,
    terms,
    total,
)

_POWERS = {"square": 2.0, "sqrt": 0.5}
_POLYNOMIAL = {"add", "sub", "mul", "neg", "square", "div"}
_NEAR_PHASE, _MOST_EXPONENT = 0.2, 30


class _Product(NamedTuple):
    factor: float
    powers: dict[Tree, float]


def _raised(base: Tree, power: float) -> Tree:
    spelled: dict[float, Tree] = {1: (), 2: ("square",), 0.5: ("sqrt",)}
    return base + spelled.get(power, (Constant(power), "pow"))


def _ratio(factor: float, powers: Mapping[Tree, float]) -> Tree:
    def side(sign: int, start: list[Tree]) -> Tree:
        parts = start + [_raised(base, sign * p) for base, p in powers.items() if sign * p > 0]
        return reduce(lambda a, b: (*a, *b, "mul"), parts) if parts else ()

    above = side(1, [(Constant(factor),)] * (factor != 1)) or (Constant(1.0),)
    return (*above, *below, "div") if (below := side(-1, [])) else above


def product_of(factor: float, powers: Mapping[Any, float]) -> Tree:
    """The shortest of the product's spellings, in which bases may share a root, square or exp."""
    spellings = [_ratio(factor, powers)]
    for shared in (0.5, 2.0):
        inside = {base: p / shared for base, p in powers.items() if abs(p) == shared}
        if len(inside) > 1:
            rest = {base: p for base, p in powers.items() if base not in inside}
            sign = 1 if max(inside.values()) > 0 else -1
            group = _ratio(1.0, {base: sign * p for base, p in inside.items()})
            spellings.append(_ratio(factor, rest | {group: sign * shared}))
    if exponents := [(*b[:-1], Constant(p), "mul") for b, p in powers.items() if b[-1] == "exp"]:
        rest = {base: p for base, p in powers.items() if base[-1] != "exp"}
        spellings.append(_ratio(factor, rest | {(*simplify(total(exponents)), "exp"): 1.0}))
    return min(spellings, key=len)


def _opaque(tree: Tree, factor: float = 1.0) -> _Product:
    return _Product(factor, {tree: 1.0})


def _times(a: _Product, b: _Product) -> _Product:
    powers = a.powers | {base: a.powers.get(base, 0) + p for base, p in b.powers.items()}
    return _Product(a.factor * b.factor, {base: p for base, p in powers.items() if p})


def _number_apart(tree: Tree) -> tuple[float, list[Tree]]:
    """A sum's constant term, and its other terms."""
    parts = terms(simplify(tree))
    numbers = [part[0].value for part in parts if len(part) == 1 and isinstance(part[0], Constant)]
    return sum(numbers), [p for p in parts if len(p) > 1 or not isinstance(p[0], Constant)]


def _wave(name: str, inside: Tree) -> _Product:
    """A sine or cosine without whole quarter turns in its phase, or a negation inside."""
    number, rest = _number_apart(inside)
    phase = math.remainder(number, 2 * math.pi)
    quarters = round(phase / (math.pi / 2))
    quarters *= abs(phase - quarters * math.pi / 2) < _NEAR_PHASE
    phase -= quarters * math.pi / 2
    quarters += name == "cos"
    name, sign = ("sin", "cos")[quarters % 2], (1.0, -1.0)[quarters // 2 % 2]
    angle = simplify(total([*rest, (Constant(phase if abs(phase) > 1e-13 else 0.0),)]))
    if len(mirrored := simplify((*angle, "neg"))) < len(angle) + is_negative(angle):
        angle, sign = mirrored, -sign if name == "sin" else sign
    return _opaque((*angle, name), sign)


def _parabolas(term: Tree) -> dict[Variable | None, np.ndarray]:
    """If the term is a sum of parabolas in single variables: each one's slope and curvature.

    Under None is its value at the origin.
    """
    own = leaves(term)
    if not own or not _POLYNOMIAL.issuperset(node for node in term if isinstance(node, str)):
        return {}
    check = np.sqrt(np.arange(2, len(own) + 2))
    points = np.hstack([np.eye(len(own)), -np.eye(len(own)), 0 * check[:, None], check[:, None]])
    *ends, middle, far = compute(term, np, {x.key: row for x, row in zip(own, points, strict=True)})
    high, low = np.reshape(ends, (2, -1))
    slopes, curves = (high - low) / 2, (high + low) / 2 - middle
    if not math.isclose(middle + slopes @ check + curves @ check**2, far, rel_tol=1e-9):
        return {}
    return {None: np.array([middle, 0]), **dict(zip(own, np.c_[slopes, curves], strict=True))}


def _squares_completed(tree: Tree) -> Tree:
    """The sum with its parabolas in each variable merged into one square, if that is shorter."""
    sums: dict[Variable | None, Any] = {}
    rest: list[Tree] = []
    for term in terms(simplify(tree)):
        found = _parabolas(term)
        sums |= {leaf: sums.get(leaf, 0) + parts for leaf, parts in found.items()}
        rest += [] if found else [term]
    for leaf, (b, a) in ((leaf, parts.tolist()) for leaf, parts in sums.items()):
        if leaf is None or abs(a) <= 1e-12 * abs(b):
            rest.append((Constant(b), leaf, "mul") if leaf else (Constant(b),))
        else:
            a = float(f"{a:.14e}")
            rest += [(Constant(a), leaf, Constant(b / 2 / a), "add", "square", "mul")]
            rest += [(Constant(-b * b / 4 / a),)]
    return min(tree, simplify(total(rest)), key=len)


class _Rewriter(NamedTuple):
    rows: Mapping[Any, np.ndarray]

    def leaf(self, leaf: Leaf) -> _Product:
        return _Product(leaf.value, {}) if isinstance(leaf, Constant) else _opaque((leaf,))

    def upright(self, a: _Product) -> _Product:
        """With each base negated that is squared, and nowhere positive."""
        parts = [_Product(a.factor, {})]
        for base, power in a.powers.items():
            is_low = power % 2 == 0 and np.max(compute(base, np, self.rows)) <= 0
            parts.append(_Product(1.0, {simplify((*base, "neg")) if is_low else base: power}))
        return reduce(_times, parts)

    def raised(self, a: _Product, power: float) -> _Product:
        if not power.is_integer():
            a = self.upright(a)
        signs = [a.factor, *(np.min(compute(base, np, self.rows)) for base in a.powers)]
        factor = float(np.float64(a.factor) ** power)
        if (power.is_integer() or min(signs) >= 0) and 1e-100 < abs(factor) < 1e100:
            return _Product(factor, {base: p * power for base, p in a.powers.items()})
        return _Product(1.0, {product_of(*a): power})

    def exponential(self, inside: Tree) -> _Product:
        """Logarithms among the exponent's terms become factors."""
        factors, rest = [], []
        for term in terms(simplify(inside)):
            factor, powers = fold(term, self.leaf, self.apply)
            if list(powers.values()) == [1] and (base := next(iter(powers)))[-1] == "log":
                factors.append(self.raised(fold(base[:-1], self.leaf, self.apply), factor))
            else:
                rest.append(term)
        start = _opaque((*total(rest), "exp")) if rest else _Product(1.0, {})
        return reduce(_times, factors, start)

    def apply(self, operator: Operator, *operands: _Product) -> _Product:
        name, a, b = operator.name, operands[0], operands[-1]
        if name in ("mul", "div"):
            return _times(a, b if name == "mul" else self.raised(b, -1.0))
        if name in ("add", "sub"):
            summed = join(operator, product_of(*a), product_of(*b))
            return _opaque(_squares_completed(summed) if "square" in summed else summed)
        if name == "neg":
            return _Product(-a.factor, a.powers)
        if name in _POWERS or (name == "pow" and not b.powers):
            return self.raised(a, _POWERS.get(name, b.factor))
        if name in ("sin", "cos") and a.powers:
            return _wave(name, product_of(*a))
        if name == "exp" and "log" in product_of(*a) and "exp" not in product_of(*a):
            return self.exponential(product_of(*a))
        if name == "log" and a.factor == 1 and len(a.powers) == 1:
            ((base, power),) = a.powers.items()
            if base[-1] == "exp":
                return _opaque(base[:-1], power)
        return _opaque(join(operator, *(product_of(*operand) for operand in operands)))


def tidied(formula: Formula, rows: Mapping[Any, np.ndarray]) -> Formula:
    """The formula with its powers merged and its phases reduced, unless that lengthens it."""
    simple, rewriter = formula.simplify(), _Rewriter(rows)
    with np.errstate(all="ignore"):
        tree = product_of(*fold(simple.tree, rewriter.leaf, rewriter.apply))
    if not all(math.isfinite(node.value) for node in tree if isinstance(node, Constant)):
        return simple
    return min(Formula(tree).simplify(), simple, key=lambda option: option.size)


def factored(formula: Formula) -> Formula:
    """With each number that is added in an exponent as a factor, which may have a neat name."""

    def apply(operator: Operator, *operands: Tree) -> Tree:
        if operator.name == "exp":
            number, rest = _number_apart(operands[0])
            if rest and 0 < abs(number) < _MOST_EXPONENT:
                return (Constant(math.exp(number)), *total(rest), "exp", "mul")
        return join(operator, *operands)

    return Formula(fold(formula.tree, lambda leaf: (leaf,), apply))
