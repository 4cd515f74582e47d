"""A classifier's terms as odds ratios, where they have one."""

import math

import numpy as np

from termwise.formula import Formula
from termwise.formula.printer import write_name
from termwise.formula.tree import Constant, Variable
from termwise.model.contents import Contents
from termwise.model.figures import figure
from termwise.model.wording import amount, fact, per, printable, scaled

_LEAST_EFFECT = 0.01
"""In log-odds. A smaller slope is given per 10 or 100 of its column, not as `x1.00`."""


def _unit(slope: float, low: float, high: float) -> float:
    """A power of ten that is within the amount's range."""
    decades = max(math.ceil(math.log10(_LEAST_EFFECT) - math.log10(abs(slope))), 0)
    return 10.0 ** min(decades, math.floor(math.log10(high - low or 1)))


def _effect(model: Contents, term: Formula) -> tuple[float, str] | None:
    """A change in the log-odds, and what brings it about."""
    slope, core, _ = scaled(term.tree)
    if not 0 < abs(slope) < math.inf:
        return None
    if words := fact(core):
        return slope, f"if {words}"
    match core:
        case [Variable() as x, "log"]:
            return slope * math.log(2), f"per doubling of {amount((x,))}"
        case [Variable() as x, Constant(), "add" | "sub"]:
            words = amount((x,))
        case [Variable() as x, Constant(k), "max"]:
            words = amount((x, Constant(k), "sub", Constant(0.0), "max"))
        case _:
            words = amount(core)
    if not words:
        return None
    unit = _unit(slope, *Formula(core).bounds(model.ranges))
    return slope * unit, per(unit, words)


def _lines(model: Contents, formula: Formula) -> list[str]:
    lines, terms = [], formula.terms
    for term in terms:
        if effect := _effect(model, term):
            (leaf,), others = term.leaves, (other for other in terms if other is not term)
            is_shared = any(leaf in other.leaves for other in others)
            with np.errstate(over="ignore"):
                ratio = figure(np.exp(effect[0]), 3)
            lines.append(f"  x{ratio:<6} {effect[1]}{', besides its other terms' * is_shared}")
    return lines


def odds_ratios(model: Contents) -> str:
    """A table for each class against the one whose log-odds are 0. Empty if no term has a ratio."""
    zero = Formula((Constant(0.0),))
    formulas = (zero, *model.formulas) if len(model.classes) == 2 else model.formulas
    if not model.classes or zero not in formulas:
        return ""
    rival, tables = model.classes[formulas.index(zero)], []
    for label, formula in zip(model.classes, formulas, strict=True):
        if lines := _lines(model, formula):
            title = f"Odds that {write_name(model.target)} is {label}, against {rival}"
            tables.append("\n".join(map(printable, [title, *lines])))
    return "\n\n".join(tables)
