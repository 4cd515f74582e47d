"""Stability selection: refit on halves of the rows, and count the columns and terms that recur.

The halves are drawn without replacement, since a copy of a row would mislead the search's own
validation. Estimates from halves scatter about as much as those from whole new tables would.
"""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from termwise.data.dataset import MIN_ROWS, Dataset
from termwise.errors import InputError
from termwise.fitting.pipeline import fit_default
from termwise.formula.operators import Operator
from termwise.formula.outer import split_outer
from termwise.formula.tree import Tree, Variable, fold
from termwise.model import Model
from termwise.runtime.resources import Resources
from termwise.search.settings import Settings
from termwise.tables.table import format_names
from termwise.validation import check_whole

REFITS = 20
"""Enough for a share's standard error to be about 0.1 at most."""
_SPARE_SHARE, _SPARE_NODES = 0.25, 6
"""A refit may outgrow the model by this share of its size, or else by one short term."""
_MIN_GROUPS = 2
"""In a half: the search validates on groups that it did not see."""
_NOTABLE = 0.25
"""A share from which a reader is told of what the formula lacks."""


def halves(data: Dataset, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Masks of rows without end, in complementary pairs that share out each class evenly.

    No group is divided, and a class that only one half would have is lent to the other.
    """
    y = data.problem.y
    groups = np.arange(len(y)) if data.groups is None else data.groups
    count = groups.max() + 1
    if np.sort(np.bincount(groups))[: count // 2].sum() < MIN_ROWS or count < 2 * _MIN_GROUPS:
        raise InputError(
            f"there are too few rows to refit on half: each half needs {MIN_ROWS} rows"
            + ("" if data.groups is None else f" and {_MIN_GROUPS} groups")
        )
    strata = np.zeros(count)
    if data.classes:
        for rarity, label in enumerate(np.argsort(-np.bincount(y.astype(int)), kind="stable")):
            strata[groups[y == label]] = rarity
    while True:
        places = np.argsort(np.lexsort((random.random(count), strata)))
        for side in (0, 1):
            half = (places % 2 == side)[groups]
            for lost in np.setdiff1d(y, y[half]) if data.classes else ():
                half |= groups == random.choice(groups[y == lost])
            yield half


def _check_alike(model: Model, data: Dataset) -> None:
    own, given = (
        {(c.name, bool(c.levels), bool(c.origin)) for c in each.columns} for each in (model, data)
    )
    odd = {name for name, *_ in given - own} | {c.name for c in model.used} - {*data.names}
    if odd:
        raise InputError(
            f"refits need the fit's columns, each of the same kind, but {format_names(sorted(odd))}"
            " is new, absent or changed"
        )
    if {*data.classes} != {*model.classes}:
        classes = format_names(list(map(str, model.classes)))
        raise InputError(f"refits need rows of each of the model's classes and no other: {classes}")


def refit(
    model: Model, data: Dataset, settings: Settings, resources: Resources, count: int = REFITS
) -> list[Model]:
    """Models like this one, each from a fresh search of half the data. Ctrl-C keeps those done."""
    check_whole("refits", count, 2)
    _check_alike(model, data)
    if not settings.guesses:  # A guess may be larger than the formula that came of it.
        limit = model.size + max(round(_SPARE_SHARE * model.size), _SPARE_NODES)
        settings = replace(settings, max_size=min(limit, settings.max_size))
    models: list[Model] = []
    # Not the plain seed, from which a fit draws its held-out rows.
    draws = halves(data, np.random.default_rng([resources.seed, *b"halves"]))
    try:
        while len(models) < count:
            part = data.divided(~next(draws))[0]
            weights = part.problem.weights / part.problem.weights.mean()
            own = replace(
                resources,
                seed=resources.seed + 1 + len(models),
                checkpoint=None,
                progress=lambda share: resources.progress((len(models) + share) / count),
            )
            part = replace(part, problem=replace(part.problem, weights=weights))
            fitted, budget = fit_default(part, settings, own)
            if budget.interrupted:
                raise KeyboardInterrupt
            models.append(fitted)
    except KeyboardInterrupt:
        if len(models) < 2:
            raise
        warnings.warn(f"Interrupted after {len(models)} of {count} refits.", stacklevel=2)
    return models


class Recurrence(NamedTuple):
    kind: str
    """Either "column", used anywhere, or "term", with just these columns in whatever shape."""
    names: tuple[str, ...]
    share: float
    """Of the refits."""
    in_formula: bool

    @property
    def is_notable(self) -> bool:
        return self.in_formula or self.share >= _NOTABLE


def _term_columns(tree: Tree) -> list[set[str]]:
    """Within any outer function, and with constant factors multiplied into their brackets."""

    def apply(operator: Operator, *operands: list[set[str]]) -> list[set[str]]:
        terms = [term for operand in operands for term in operand]
        is_linear = (
            operator.name in ("add", "sub", "neg")
            or (operator.name == "mul" and not all(operands))
            or (operator.name == "div" and not operands[1])
        )
        return terms if is_linear or not terms else [set().union(*terms)]

    inner = tree[slice(*split_outer(tree))]
    return fold(inner, lambda leaf: [{leaf.name}] if isinstance(leaf, Variable) else [], apply)


def _parts(model: Model) -> set[tuple[str, tuple[str, ...]]]:
    terms = {("term", tuple(sorted(t))) for f in model.formulas for t in _term_columns(f.tree)}
    return terms | {("column", (column.name,)) for column in model.used}


def recurrences(model: Model, refits: Sequence[Model]) -> list[Recurrence]:
    """Each column and then each term of any of these models, the commonest first."""
    own, counts = _parts(model), Counter(part for each in refits for part in _parts(each))
    found = (Recurrence(*part, counts[part] / len(refits), part in own) for part in {*own, *counts})
    return sorted(found, key=lambda row: (row.kind, -row.share, not row.in_formula, row.names))


def meaning(refits: Sequence[Model]) -> str:
    """What a reader must know of the shares."""
    return (
        f"Each share is of {len(refits)} fresh searches, each on a random half of the rows. A term "
        "recurs if a refit has one with just the same columns, in any shape. A low share marks an "
        "effect that is weak, or that other columns can stand in for; a high one does not show a "
        f"cause. What the formula lacks is listed if its share is at least {_NOTABLE:.0%}."
    )
