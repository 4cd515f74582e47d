"""A classifier as a points scorecard, which a person can fill in by hand."""

import math
from itertools import count

import numpy as np

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.formula.printer import write_name
from termwise.formula.tree import Tree, tight_bounds
from termwise.model.contents import Contents
from termwise.model.contributions import inner_sum
from termwise.model.wording import amount, fact, per, printable, scaled

_TO_DOUBLE = 20
"""The points that double the odds, as is usual in credit scoring."""
_PER_LOG_ODDS = _TO_DOUBLE / math.log(2)
_MOST_COLUMNS, _MOST_NODES = 3, 15
"""The most in a term that someone can be asked to work out."""
_PERCENTAGES = (1, 2, *range(5, 100, 5), 98, 99)


def _refusal(reason: str) -> InputError:
    return InputError(f"cannot make a scorecard: {reason}")


def _unit(slope: float, reach: float) -> float:
    """The least round unit at which whole points stray by at most one, over that reach."""
    first = math.floor(-math.log10(abs(slope)))
    units = (digit * 10.0**decade for decade in count(first) for digit in (1, 2, 5))
    return next(
        u for u in units if round(slope * u) and abs(round(slope * u) / u - slope) * reach <= 1
    )


def _line(model: Contents, slope: float, core: Tree) -> tuple[int, str, float]:
    """Its points, what they are for, and how many their rounding takes from a usual row."""
    if words := fact(core):
        return round(slope), f"if {words}", 0.0
    quantity = Formula(core)
    if len(quantity.variables) > _MOST_COLUMNS or len(core) > _MOST_NODES:
        raise _refusal(
            f"the term in {str(quantity)[:60]} is too long to work out by hand; "
            "fit with the plain style, or take a smaller formula with --max-size"
        )
    low, high = tight_bounds(core, model.ranges)
    usual = float(quantity.evaluate({column.name: column.usual for column in model.used}))
    if not math.isfinite(high - low + usual):
        raise _refusal(f"{quantity} may have no finite value within the training ranges")
    unit = _unit(slope, max(high - usual, usual - low))
    points = round(slope * unit)
    return points, per(unit, amount(core) or str(quantity)), (slope - points / unit) * usual


def scorecard(model: Contents, chosen: int) -> str:
    """The points for each term, and the probability of that class at each total."""
    if len(model.classes) != 2:
        found = f"has {len(model.classes)}" if model.classes else "predicts numbers"
        raise _refusal(f"it needs two classes, and this model {found}")
    if inner_sum(model.formula) != model.formula:
        raise _refusal("the formula has a function round its sum, so its terms do not add up")
    lines, even = [], 0.0
    for term in model.formula.terms:
        coefficient, core, _ = scaled(term.tree)
        if not math.isfinite(slope := float(coefficient) * _PER_LOG_ODDS * (1 if chosen else -1)):
            raise _refusal(f"{term} has no finite value")
        with np.errstate(all="ignore"):
            points, words, rest = _line(model, slope, core) if core and slope else (0, "", slope)
        even -= rest
        if points:
            lines.append(f"{points:>+8}  {words}")
    if not lines:
        raise _refusal("the formula gives every row the same probability")
    lines += [
        f"{'':10}where {write_name(c.name)} is in days since {c.origin}"
        for c in model.used
        if c.origin
    ]
    totals = {p: round(even + _PER_LOG_ODDS * math.log(p / (100 - p))) for p in _PERCENTAGES}
    page = [
        f"Scorecard: the probability that {write_name(model.target)} is {model.classes[chosen]}",
        "",
        "Add up the points. Part of an amount earns its part of them, to the nearest point.",
        "",
        *lines,
        "",
        f"Take the nearest total. Every {_TO_DOUBLE} points double the odds.",
        "",
        "   total  probability",
        *(f"{total:>8}  {p:>10}%" for p, total in totals.items()),
    ]
    return "".join(f"{printable(line)}\n" for line in page)
