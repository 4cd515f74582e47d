"""Respells a plain formula as a careful person would write it. Its values do not change."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from termwise.formula import Formula
from termwise.formula.outer import split_outer
from termwise.formula.tree import (
    Constant,
    Tree,
    compute,
    is_negative,
    negated,
    starts,
    terms,
    total,
)
from termwise.optimise.rounding import shortest_within
from termwise.problem import Problem
from termwise.search.plain import FAR_ORIGIN, opened_terms

_CENTRE_SLACK = 0.3
"""How many deviations from the median a round centre may lie."""

_MOST_FACTOR = 1e15
"""Beyond this, an exponential's factor reads better as a constant within it."""

Terms = list[tuple[float, Tree]]
"""Each term's coefficient, and the rest of it. The constant term has no rest."""


def _factors(tree: Tree) -> list[Tree]:
    if tree[-1] != "mul":
        return [tree]
    middle = starts(tree)[-2]
    return _factors(tree[:middle]) + _factors(tree[middle:-1])


def _product(factors: list[Tree]) -> Tree:
    return sum(((*factor, "mul") for factor in factors[1:]), factors[0]) if factors else ()


def _number(tree: Tree) -> float | None:
    return tree[0].value if len(tree) == 1 and isinstance(tree[0], Constant) else None


def _split(term: Tree) -> tuple[float, Tree]:
    if term[-1] == "neg" or is_negative(term):
        coefficient, rest = _split(negated(term))
        return -coefficient, rest
    coefficient, others = 1.0, []
    for factor in _factors(term):
        number, rest = _split(factor) if factor[-1] == "neg" else (_number(factor), ())
        coefficient *= 1.0 if number is None else number
        others += [factor] if number is None else [rest] if rest else []
    return coefficient, _product(others)


def _term(coefficient: float, rest: Tree) -> Tree:
    if rest and abs(coefficient) == 1:
        return rest if coefficient > 0 else (*rest, "neg")
    first, *others = _factors(rest) if rest else [()]
    if first[-1:] == ("div",):  # Written as 3*a/b, and 3/b rather than 3*(1/b).
        middle = starts(first)[-2]
        number, above = _split(first[:middle])
        return _product([(*_term(coefficient * number, above), *first[middle:]), *others])
    return _product([(Constant(coefficient),), *filter(None, [first, *others])])


def is_bare(term: Tree) -> bool:
    """Whether it varies, and has no coefficient."""
    while term[-1] == "div":
        term = term[: starts(term)[-2]]
    coefficient, rest = _split(term)
    return bool(rest) and abs(coefficient) == 1


def with_coefficient(term: Tree) -> Tree:
    """The bare term times 1, as a constant that can be fitted."""
    sign, rest = _split(term)
    return _term(sign * np.nextafter(1.0, 2).item(), rest)


def _sum(parts: Terms) -> Tree:
    merged: dict[Tree, float] = {}
    for coefficient, rest in sorted(parts, key=lambda term: not term[1]):
        merged[rest] = merged.get(rest, 0.0) + coefficient
    return total([_term(coefficient, rest) for rest, coefficient in merged.items() if coefficient])


def _scaled(tree: Tree, factor: float, shift: float = 0.0) -> Tree:
    """The sum with the factor in each of its terms."""
    return _sum([*((factor * c, rest) for c, rest in map(_split, opened_terms(tree))), (shift, ())])


def _less(tree: Tree, number: float) -> Tree:
    return (*tree, Constant(abs(number)), "sub" if number > 0 else "add") if number else tree


def _shifted(factor: Tree) -> tuple[Tree, float, float]:
    """The factor as `sign*(core + shift)`."""
    parts = [_split(term) for term in opened_terms(factor)]
    if len(parts) == 2 and (cores := [part for part in parts if part[1]]) and len(cores) == 1:
        (scale, core), shift = cores[0], next(c for c, rest in parts if not rest)
        return core, shift / scale, scale
    return factor, 0.0, 1.0


def _respellings(coefficient: float, rest: Tree, problem: Problem) -> Iterator[Terms]:
    """Better ways to say one term, the best first."""

    def usual(tree: Tree) -> tuple[float, float, np.ndarray]:
        values = compute(tree, np, problem.by_name)
        deviation = float(np.std(values))
        return (
            shortest_within(float(np.median(values)), _CENTRE_SLACK * deviation),
            deviation,
            values,
        )

    factors = _factors(rest)
    if len(rest) == 1 or (rest[-1] == "min" and _number(rest[-2:-1]) is not None):
        centre, deviation, _ = usual(rest)
        if abs(centre) > FAR_ORIGIN * deviation > 0:
            centre = _number(rest[-2:-1]) or centre
            inner = (
                (*_scaled(rest[:-2], 1, -centre), Constant(0.0), "min")
                if rest[1:]
                else _less(rest, centre)
            )
            yield [(coefficient, inner), (coefficient * centre, ())]
    elif rest[-1] == "max" and (threshold := _number(rest[-2:-1])):
        hinge = (*_scaled(rest[:-2], 1, -threshold), Constant(0.0), "max")
        yield [(coefficient, hinge), (coefficient * threshold, ())]
    elif rest[-1] == "tanh":
        size, inside = abs(coefficient), _scaled(rest[:-1], -2.0 if coefficient > 0 else 2.0)
        yield [
            (2 * size, (Constant(1.0), Constant(1.0), *inside, "exp", "add", "div")),
            (-size, ()),
        ]
    for k, factor in enumerate(factors if len(factors) > 1 else ()):
        core, shift, scale = _shifted(factor)
        centre, _, values = usual(core)
        if shift and not values.min() <= -shift <= values.max():
            is_test = len(np.unique(values)) <= 2
            centre, others = 0.0 if is_test else centre, factors[:k] + factors[k + 1 :]
            main, inner = _product(others), _product([*others, _less(core, centre)])
            yield [(coefficient * scale * (shift + centre), main), (coefficient * scale, inner)]


def _respelled(tree: Tree, problem: Problem, is_allowed: Callable[[Tree], bool]) -> Tree:
    parts = [_split(term) for term in opened_terms(tree)]
    if not is_allowed(best := _sum(parts)):
        return tree
    for term in sorted((term for term in parts if term[1]), key=lambda term: len(term[1]) > 1):
        others = [other for other in parts if other is not term]
        for better in _respellings(*term, problem):
            if is_allowed(trial := _sum(others + better)):
                best, parts = trial, others + better
                break
    return best


def _outer_respelled(tree: Tree, problem: Problem) -> Tree:
    """As `b*exp(S)`, a logistic curve, or `max(S, c)`, with no factor round S."""
    parts = [_split(term) for term in opened_terms(tree)]
    (factor, rest), shift = next(t for t in parts if t[1]), sum(c for c, rest in parts if not rest)
    if rest[-1] == "tanh":
        return _sum([*next(_respellings(factor, rest, problem)), (shift, ())])
    if rest[-1] == "exp":
        inner = [_split(term) for term in terms(rest[:-1])]
        factor *= float(np.exp(sum(c for c, part in inner if not part)))
        better = _sum([(factor, (*_sum([t for t in inner if t[1]]), "exp")), (shift, ())])
        return better if 1 / _MOST_FACTOR < abs(factor) < _MOST_FACTOR else tree
    if rest[-1] in ("min", "max") and (limit := _number(rest[-2:-1])) is not None:
        name = "max" if (rest[-1] == "max") == (factor > 0) else "min"
        return (*_scaled(rest[:-2], factor, shift), Constant(factor * limit + shift), name)
    return tree


def tidied(formula: Formula) -> Formula:
    """With `x - 3` for `x + -3`, and `x` for `1*x`, as rounding may leave them."""
    start, stop = split_outer(tree := formula.tree)
    plain = _sum([_split(term) for term in terms(tree[start:stop])])
    formula = min(formula, Formula(tree[:start] + plain + tree[stop:]), key=lambda f: f.size)
    nodes = list(formula.tree)
    for at, (number, operator) in enumerate(pairwise(formula.tree)):
        if isinstance(number, Constant) and number.value < 0 and operator in ("add", "sub"):
            nodes[at : at + 2] = Constant(-number.value), "sub" if operator == "add" else "add"
    return Formula(tuple(nodes))


def readable(formula: Formula, problem: Problem, is_allowed: Callable[[Formula], bool]) -> Formula:
    """With brackets opened, products centred, hinges at zero and sigmoids as logistic curves.

    Each of those costs nodes, so it is done only where that is allowed.
    """

    def outside(tree: Tree) -> Tree:
        if split_outer(tree) == (0, len(tree)):
            return tree
        return better if is_allowed(Formula(better := _outer_respelled(tree, problem))) else tree

    with np.errstate(all="ignore"):
        start, stop = split_outer(tree := outside(formula.tree))
        before, after = tree[:start], tree[stop:]
        inner = _respelled(
            tree[start:stop], problem, lambda x: is_allowed(Formula(before + x + after))
        )
        tree = before + inner + after
        # Centring leaves a new constant within an exponential.
        return Formula(outside(tree) if "exp" in after else tree)
