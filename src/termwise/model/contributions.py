"""What each term and each column contributes to a formula's values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.outer import split_outer
from termwise.formula.printer import write
from termwise.formula.tree import Tree
from termwise.losses import root_mean_square
from termwise.model.columns import Column

Values = Mapping[str, np.ndarray]
Labelled = Mapping[str, Formula]
"""Formulas, each under what goes before the names of its contributions."""
_SAMPLE = 500
_AT_ONCE = 1_000_000


def with_labels(formulas: Sequence[Formula], classes: Sequence[object]) -> dict[str, Formula]:
    if len(formulas) == 1:
        return {"": formulas[0]}
    return {f"{k}: ": formula for k, formula in zip(classes, formulas, strict=True)}


def inner_sum(formula: Formula) -> Formula:
    """The sum that one function stands round, or else the formula itself."""
    return Formula(formula.tree[slice(*split_outer(formula.tree))])


def sample_rows(rows: int, most: int = _SAMPLE) -> np.ndarray:
    return np.random.default_rng(0).choice(rows, min(rows, most), replace=False)


def by_term(formulas: Labelled, values: Values, rows: int) -> dict[str, np.ndarray]:
    """Each term's value, under its text. They add up to the formula."""
    parts: dict[str, np.ndarray] = {}
    for label, formula in formulas.items():
        for term in formula.terms:
            text = label + write(term.tree)
            parts[text] = parts.get(text, np.zeros(rows)) + term.evaluate(values)
    return parts


def by_column(
    formulas: Labelled, values: Values, columns: Sequence[Column]
) -> dict[str, np.ndarray]:
    """How much higher a formula is than it would be with that one column at its usual value."""
    return {
        label + name: effect
        for label, formula in formulas.items()
        for name, effect in _effects(formula, values, columns).items()
    }


def _effects(formula: Formula, values: Values, columns: Sequence[Column]) -> dict[str, np.ndarray]:
    names = formula.variables
    usual = {column.name: column.usual for column in columns}
    if not names:
        return {}
    rows, actual = len(values[names[0]]), formula.evaluate(values)
    effects: dict[str, np.ndarray] = {}
    # A large formula costs less to evaluate once on many rows than often on few.
    batch = _AT_ONCE // (len(names) * rows + 1) + 1
    for changed in (names[k : k + batch] for k in range(0, len(names), batch)):
        stacked = {name: np.tile(values[name], (len(changed), 1)) for name in names}
        for k, name in enumerate(changed):
            stacked[name][k] = usual[name]
        effects.update(zip(changed, actual - formula.evaluate(stacked), strict=True))
    return effects


def _ranked(parts: dict[str, np.ndarray]) -> dict[str, float]:
    finite = {name: part[np.isfinite(part)] for name, part in parts.items()}
    sizes = {
        k: root_mean_square(v - v.mean()) if len(v) and np.ptp(v) else 0.0
        for k, v in finite.items()
    }
    return {k: float(f"{sizes[k]:.4g}") for k in sorted(sizes, key=lambda k: -sizes[k])}


def term_importances(formulas: Labelled, values: Values) -> dict[str, float]:
    with np.errstate(all="ignore"):
        return _ranked(by_term(formulas, values, len(next(iter(values.values()), [0]))))


class Importance(NamedTuple):
    """The standard deviation of each contribution over the rows, in the target's units."""

    terms: dict[str, float]
    columns: dict[str, float]
    inner_terms: Mapping[str, float] = {}
    """If a function stands round the sum: that sum's terms, in its own units."""

    @classmethod
    def of(cls, formulas: Labelled, values: Values, columns: Sequence[Column]) -> "Importance":
        """From up to 500 rows, drawn at random; the most important come first."""
        rows = len(next(iter(values.values()), [0]))
        picks = sample_rows(rows)
        sample = {
            name: values[name][picks] for each in formulas.values() for name in each.variables
        }
        sums = {label: inner_sum(formula) for label, formula in formulas.items()}
        with np.errstate(all="ignore"):
            return cls(
                term_importances(formulas, sample),
                _ranked(by_column(formulas, sample, columns)),
                term_importances(sums, sample) if sums != formulas else {},
            )

    def shares(self, label: str, formula: Formula) -> dict[Tree, float]:
        """Each varying term's part of the total of their importances, if there are two or more."""
        known = self.inner_terms or self.terms
        varying = (term.tree for term in inner_sum(formula).terms if term.variables)
        sizes = {term: known.get(label + write(term), 0.0) for term in varying}
        total = sum(sizes.values())
        return {k: size / total for k, size in sizes.items()} if len(sizes) > 1 and total else {}
