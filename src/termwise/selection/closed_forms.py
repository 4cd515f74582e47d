"""Constants with short names: whole numbers, fractions, multiples of pi, and their roots."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.rewrite import product_of
from termwise.formula.tree import Constant, Node, Tree, named_constant, negated

_LARGEST, _MOST_PRODUCT = 32, 200


class _ClosedForm(NamedTuple):
    """`(above/below * pi**power)**root`, and the nats that it takes to say so."""

    value: float
    nats: float
    above: int
    below: int
    power: int
    root: float


@cache
def _catalogue() -> np.ndarray:
    """Zero and one cost less than nothing, since the nodes round them go too."""
    names = [_ClosedForm(0.0, -3.0, 0, 1, 0, 1)]
    for p in range(1, _LARGEST + 1):
        for q in range(1, min(_LARGEST, _MOST_PRODUCT // p) + 1):
            for power in range(-3, 4) if math.gcd(p, q) == 1 else ():
                nats = 1.6 * math.log(p * q) + 1.5 * abs(power) + (2.0 if power else 0.5)
                value = p / q * math.pi**power
                names.append(_ClosedForm(value, -1.0 if value == 1 else nats, p, q, power, 1))
                if p * q <= 12 and (abs(power) == 1 or (not power and math.sqrt(p * q) % 1)):
                    names.append(_ClosedForm(math.sqrt(value), nats + 2.5, p, q, power, 0.5))
    return np.array(sorted(names))


def best_closed_form(value: float, deviation: float, rational: bool) -> tuple[float, float]:
    """The likeliest closed form of a measured constant, and its nats with those of the misfit."""
    names = _catalogue()
    nats = names[:, 1] + ((abs(value) - names[:, 0]) / deviation) ** 2 / 2
    best = int(
        np.argmin(np.where(rational & ((names[:, 4] != 0) | (names[:, 5] != 1)), np.inf, nats))
    )
    return math.copysign(names[best, 0], value) + 0.0, float(nats[best])


def _closed_form_of(value: float) -> _ClosedForm | None:
    names = _catalogue()
    at = min(int(np.searchsorted(names[:, 0], abs(value) * (1 - 1e-14))), len(names) - 1)
    return (
        _ClosedForm(*names[at].tolist())
        if math.isclose(names[at, 0], abs(value), rel_tol=1e-14)
        else None
    )


def is_closed_form(value: float) -> bool:
    return _closed_form_of(value) is not None


def closed_form_nats(value: float) -> float:
    """Those of a closed-form constant that stands in a formula, and otherwise none."""
    return max(name.nats, 0.5) if (name := _closed_form_of(value)) else 0.0


def _with_pi(name: _ClosedForm) -> Tree | None:
    if name.root != 1 or not name.power:
        return None
    return product_of(name.above / name.below, {(named_constant("pi"),): float(name.power)})


def _written_out(name: _ClosedForm) -> Tree | None:
    """A root, or a fraction whose decimals never end."""
    if name.root == 1 and (name.power or 10**5 % name.below == 0):
        return None
    tree = product_of(
        name.above,
        {(named_constant("pi"),): name.power, (Constant(name.below),): -(name.below > 1)},
    )
    if name.root == 1:
        return tree
    if name.above == 1 and name.power <= 0:
        inside = product_of(name.below, {(named_constant("pi"),): -name.power})
        return (Constant(1.0), *inside, "sqrt", "div")
    return (*tree, "sqrt")


def _replaced(formula: Formula, spelling: Callable[[_ClosedForm], Tree | None]) -> Formula:
    nodes: list[Node] = []
    for node in formula.tree:
        name = _closed_form_of(node.value) if isinstance(node, Constant) and not node.name else None
        if isinstance(node, Constant) and name and (tree := spelling(name)):
            nodes += negated(tree) if node.value < 0 else tree
        elif node == "sqrt" and nodes[-1] == "exp":
            nodes[-1:] = Constant(0.5), "mul", "exp"
        else:
            nodes.append(node)
    return Formula(tuple(nodes))


def in_closed_form(formula: Formula) -> Formula:
    """The formula with its closed-form constants as people write them."""
    return _replaced(_replaced(formula, _with_pi).simplify(), _written_out)
