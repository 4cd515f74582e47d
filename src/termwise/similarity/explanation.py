"""Why a pair got its score."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from termwise.formula import Formula
from termwise.formula.outer import split_outer
from termwise.formula.tree import Constant, Variable, substitute
from termwise.similarity.columns import SIDES
from termwise.similarity.measures.catalogue import CATALOGUE, Batch
from termwise.similarity.measures.contrasts import Contrast
from termwise.similarity.measures.senses import CLASSIC, CLOSEST, LIKELIEST
from termwise.similarity.measures.units import Units


class Match(NamedTuple):
    """A term of one text and its counterpart in the other; the senses are "" if they have none."""

    left: str
    right: str
    left_sense: str
    right_sense: str
    ancestor: str


def find_matches(units: Units, formula: Formula) -> list[Match]:
    """For one pair: each left term with its best match, in the senses that the formula sees.

    The classic measures take the closest senses, however rare; the others prefer common ones.
    """
    classic = any(name.partition("_")[0] in CLASSIC for name in formula.variables)
    batch, matches = Batch(units), []
    chosen = batch.comparison("").chosen[CLOSEST if classic else LIKELIEST]
    lefts, rights = np.split(units.slots, units.shapes[0, :1])
    couples = units.links.reshape(-1, len(rights))
    for left, row in zip(lefts, couples, strict=True):
        best = int(np.argmax(batch.umbc[row])) if len(rights) > 1 else 0
        first, second, ancestor = chosen[row[best]].tolist()
        senses = (first, second) if left <= rights[best] else (second, first)
        texts = [units.taxonomy.describe(k) if k >= 0 else "" for k in (*senses, ancestor)]
        matches.append(Match(units.names[left], units.names[rights[best]], *texts))
    return list(dict.fromkeys(matches))


@dataclass(frozen=True)
class Explanation:
    left: str
    right: str
    score: float
    limits: tuple[float, float]
    formula: Formula
    """The one that applied: the model's own, or its fallback."""
    measures: dict[str, float]
    matches: list[Match]
    unknown: list[str]
    """Words that the taxonomy lacks."""
    remark: str
    """Anything that stands between the model's main formula and the score."""
    contrasts: dict[str, Contrast]
    """By measure: the negations, numbers or symbols that set the left text apart, and the right."""

    def _lines(self) -> Iterator[str]:
        low, high = self.limits
        scale = f"on a scale of {low:g} to {high:g}"
        yield f"{self.left!r} and {self.right!r}: {self.score:.3g} {scale}"
        if self.unknown:
            yield f"Not in the taxonomy: {', '.join(self.unknown)}"
        for match in self.matches:
            yield f"\n{match.left} ~ {match.right}"
            if match.ancestor:
                yield f"  senses           {match.left_sense}\n{'':19}{match.right_sense}"
                yield f"  common ancestor  {match.ancestor}"
        yield "\nMeasures"
        for name, value in self.measures.items():
            meaning = CATALOGUE[name].meaning if name in CATALOGUE else "your own"
            yield f"  {name:<11} {value:6.3f}  {meaning}"
            for side, items in zip(SIDES, self.contrasts.get(name, ()), strict=False):
                if items:
                    yield f"{'':22}only on the {side}: {', '.join(map(repr, items))}"
        yield "\nArithmetic"
        shown = {name: (Constant(float(f"{v:.3g}")),) for name, v in self.measures.items()}
        tree, (start, stop) = self.formula.tree, split_outer(self.formula.tree)
        inner = Formula(tree[start:stop])
        for term in inner.terms:
            filled = (
                f" = {Formula(substitute(term.tree, shown))}"
                if term.size > 1 and term.variables
                else ""
            )
            yield f"  {float(term.evaluate(self.measures)):+8.3f}  {term}{filled}"
        yield f"  {float(inner.evaluate(self.measures)):8.3f}  in all"
        if inner != self.formula:
            outer = Formula((*tree[:start], Variable("total"), *tree[stop:]))
            yield f"  {float(self.formula.evaluate(self.measures)):8.3f}  {outer}"
        if self.remark:
            yield self.remark

    def __str__(self) -> str:
        return "\n".join(self._lines())

    __repr__ = __str__
