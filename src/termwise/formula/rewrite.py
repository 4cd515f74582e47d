"""Extends the simplifier with identities that need hold only on given rows.

Factors cancel, powers merge where their bases are positive, phases are reduced and squares are
completed. The search for laws states its finds in these forms.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from termwise.formula.formula import Formula
from termwise.formula.normal_form import ONE, Product, Sum, constant, multiplied, opaque
from termwise.formula.operators import OPERATORS, Operator
from termwise.formula.simplifier import Simplifier, is_moderate, simplify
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
_NEAR_PHASE = 0.2
"""A phase within this many radians of a quarter turn may be one, once it has been fitted."""
_MOST_EXPONENT = 30
"""`exp` of more than this is no constant that has a closed form."""
_DIGITS = 15
"""The digits of a float64 that outlast a few operations."""
_ROUNDING = 1e-12
"""A phase in radians, or a curvature beside its slope, that is below this is rounding error."""
_SAME = 1e-9
"""The relative difference within which a term agrees with the parabola through three points."""


def _ratio(factor: float, powers: Mapping[Tree, float]) -> Tree:
    start = () if factor == 1 else (Constant(factor),)
    above = multiplied(start, ((b, p) for b, p in powers.items() if p > 0)) or (Constant(1.0),)
    below = multiplied((), ((b, -p) for b, p in powers.items() if p < 0))
    return (*above, *below, "div") if below else above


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
    if not math.isclose(middle + slopes @ check + curves @ check**2, far, rel_tol=_SAME):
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
        if leaf is None or abs(a) <= _ROUNDING * abs(b):
            rest.append((Constant(b), leaf, "mul") if leaf else (Constant(b),))
        else:
            a = float(f"{a:.{_DIGITS}g}")
            rest += [(Constant(a), leaf, Constant(b / 2 / a), "add", "square", "mul")]
            rest += [(Constant(-b * b / 4 / a),)]
    return min(tree, simplify(total(rest)), key=len)


class _Rewriter(Simplifier):
    def __init__(self, rows: Mapping[Any, np.ndarray]) -> None:
        super().__init__(None)
        self.rows = rows

    def tree(self, value: Sum) -> Tree:
        def term(product: Product, coefficient: float) -> Tree:
            """A sum comes first, where `simplify` can move the coefficient's sign into it."""
            powers = sorted(product.powers.items(), key=lambda f: f[0][-1] not in ("add", "sub"))
            return product_of(coefficient, dict(powers))

        summed = total([term(*each) for each in value.terms.items()])
        return _squares_completed(summed) if len(value.terms) > 1 and "square" in summed else summed

    def leaf(self, leaf: Leaf) -> Sum:
        return constant(leaf.value) if isinstance(leaf, Constant) else opaque((leaf,))

    def cancelled(self, product: Product) -> Product:
        return Product.of(product.powers)

    def multiply(self, a: Sum, b: Sum, divide: bool) -> Sum:
        return super().multiply(a, self.raised(b, -1.0) if divide else b, divide=False)

    def raised(self, a: Sum, power: float) -> Sum:
        """The power goes to each factor if it is whole, or if none of them is ever negative."""
        (product, c), result = self.as_product(a), ONE
        can_distribute = power.is_integer() or c >= 0
        for base, p in product.powers.items():
            if not power.is_integer():
                values = compute(base, np, self.rows)
                if p % 2 == 0 and np.max(values) <= 0:
                    base = simplify((*base, "neg"))
                elif not np.min(values) >= 0:
                    can_distribute = False
            result = result.times(Product.of({base: p * power}))
        if can_distribute and is_moderate(factor := float(np.float64(c) ** power)):
            return self.multiply(Sum({result: 1.0}), constant(factor), divide=False)
        return Sum({Product.of({self.tree(a): power}): 1.0})

    def sinusoid(self, name: str, a: Sum) -> Sum:
        """A sine or cosine without whole quarter turns in its phase, or a negation inside."""
        phase = math.remainder(a.terms.pop(ONE, 0.0), 2 * math.pi)
        quarters = round(phase / (math.pi / 2))
        if abs(phase - quarters * math.pi / 2) >= _NEAR_PHASE:
            quarters = 0
        if abs(phase := phase - quarters * math.pi / 2) > _ROUNDING:
            a.add(constant(phase))
        if name == "cos":
            quarters += 1
        name, sign = ("sin", "cos")[quarters % 2], (1.0, -1.0)[quarters // 2 % 2]
        angle = simplify(self.tree(a))
        if len(mirrored := simplify((*angle, "neg"))) < len(angle) + is_negative(angle):
            angle, sign = mirrored, -sign if name == "sin" else sign
        return opaque((*angle, name), sign)

    def exponential(self, a: Sum) -> Sum:
        """Logarithms among the exponent's terms become factors."""
        factors = constant(1.0)
        for product in list(a.terms):
            inside, exponent = _lone_call("log", product)
            if exponent == 1 and "exp" not in inside:
                power = self.raised(self.sum_of(inside), a.terms.pop(product))
                factors = self.multiply(factors, power, divide=False)
        return self.multiply(super().apply(OPERATORS["exp"], a), factors, divide=False)

    def apply(self, operator: Operator, *operands: Sum) -> Sum:
        name, a = operator.name, self.merged(operands[0])
        if a.number is None:
            power = operands[1].number if name == "pow" else _POWERS.get(name)
            if power is not None:
                return self.raised(a, power)
            if name in ("sin", "cos"):
                return self.sinusoid(name, a)
            if name == "exp":
                return self.exponential(a)
            if name == "log" and list(a.terms.values()) == [1]:
                inside, power = _lone_call("exp", *a.terms)
                if inside:
                    return self.multiply(self.sum_of(inside), constant(power), divide=False)
        return super().apply(operator, *operands)


def _lone_call(function: str, product: Product) -> tuple[Tree, float]:
    """The argument and exponent, if the product is a power of one call of the function."""
    match list(product.powers.items()):
        case [(base, exponent)] if base[-1] == function:
            return base[:-1], exponent
    return (), 0.0


def simplify_on(formula: Formula, rows: Mapping[Any, np.ndarray]) -> Formula:
    """A formula that is no larger, and has the same values on the rows, up to rounding."""
    simple = formula.simplify()
    return min(Formula(_Rewriter(rows)(simple.tree)).simplify(), simple, key=lambda f: f.size)


def factored(formula: Formula) -> Formula:
    """With each number that is added in an exponent as a factor, which may have a closed form."""

    def apply(operator: Operator, *operands: Tree) -> Tree:
        if operator.name == "exp":
            simplifier = Simplifier(None)
            exponent = simplifier.sum_of(operands[0])
            number = exponent.terms.pop(ONE, 0.0)
            if exponent.terms and 0 < abs(number) < _MOST_EXPONENT:
                return (Constant(math.exp(number)), *simplifier.tree(exponent), "exp", "mul")
        return join(operator, *operands)

    with np.errstate(all="ignore"):
        return Formula(fold(formula.tree, lambda leaf: (leaf,), apply))
