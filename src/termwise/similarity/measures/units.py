"""Cuts texts into units (terms of the taxonomy, or unknown words) and lines them up in pairs."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from termwise.engine.jit import kernel
from termwise.similarity import spaces
from termwise.similarity.taxonomy import Taxonomy
from termwise.similarity.words import STOP_WORDS, is_content, is_symbol

_LONGEST_TERM = 6


class Sparse(NamedTuple):
    """A sparse matrix's rows, for compiled code. Each row's columns are in order."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: csr_array) -> "Sparse":
        matrix.sort_indices()
        starts, columns = (np.asarray(part, np.int32) for part in (matrix.indptr, matrix.indices))
        return cls(starts, columns, np.asarray(matrix.data, np.float32))


@kernel
def _best_matches(
    values: np.ndarray, links: np.ndarray, shapes: np.ndarray, best: np.ndarray
) -> None:
    """For each pair, each left unit's greatest value and then each right unit's."""
    link = slot = 0
    for pair in range(len(shapes)):
        lefts, rights = shapes[pair, 0], shapes[pair, 1]
        for i in range(slot, slot + lefts):
            for j in range(slot + lefts, slot + lefts + rights):
                value = values[links[link]]
                best[i] = value if value > best[i] else best[i]
                best[j] = value if value > best[j] else best[j]
                link += 1
        slot += lefts + rights


def _spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges from each start, end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


class Units:
    """The units of a batch of text pairs, and the couples of units that face one another."""

    def __init__(self, texts: Sequence[list[str]], pairs: np.ndarray, taxonomy: Taxonomy) -> None:
        """`pairs` has a row of two numbers in `texts` for each pair."""
        self.taxonomy, self.texts, self.pairs = taxonomy, texts, pairs
        cuts = [self._cut(words) if len(words) > 1 else words for words in texts]
        numbers: dict[str, int] = {}
        flat = np.array([numbers.setdefault(name, len(numbers)) for cut in cuts for name in cut])
        self.names = list(numbers)
        self.uses = taxonomy.lexicon.senses_of(self.names)
        """Units by concepts."""
        self.known = np.diff(self.uses.indptr) > 0

        lengths = np.fromiter(map(len, cuts), np.int64)
        starts = np.cumsum(lengths) - lengths
        self.shapes = lengths[pairs]
        self.slots = flat[_spans(starts[pairs].ravel(), self.shapes.ravel())]
        """The units of the first pair's left text, of its right text, of the second's left..."""
        self.sides = np.repeat(np.arange(pairs.size), self.shapes.ravel())
        """The side, counted in the same way, that each slot belongs to."""
        on_left = self.sides % 2 == 0
        facing = pairs[self.sides[on_left] // 2, 1]
        left = np.repeat(self.slots[on_left], lengths[facing])
        right = flat[_spans(starts[facing], lengths[facing])]
        codes = np.minimum(left, right) * len(self.names) + np.maximum(left, right)
        codes, self.links = np.unique(codes, return_inverse=True)
        self.couples = np.column_stack(np.divmod(codes, len(self.names)))

    def _cut(self, words: list[str]) -> list[str]:
        """The whole text if it is a term; else its longest terms and other words of content."""
        knows = self.taxonomy.lexicon.knows
        if knows(whole := " ".join(words)):
            return [whole]
        stops = STOP_WORDS if any(map(is_content, words)) else frozenset()
        units, at = [], 0
        while at < len(words):
            end = at + 1
            if words[at] not in stops:
                for longer in range(at + 2, min(at + _LONGEST_TERM, len(words)) + 1):
                    if words[longer - 1] not in stops and knows(" ".join(words[at:longer])):
                        end = longer
                units.append(" ".join(words[at:end]))
            at = end
        return [unit for unit in units if len(unit) > 1 or not is_symbol(unit)] or units

    @cached_property
    def senses(self) -> csr_array:
        """Units by concepts: the chance of each sense."""
        return spaces.scale_rows(self.uses, self.uses.sum(axis=1))

    @property
    def unknown(self) -> list[str]:
        """The words, other than numbers, symbols and stop words, that the taxonomy lacks."""
        names = (self.names[unit] for unit in np.unique(self.slots[~self.known[self.slots]]))
        return [name for name in names if not name[0].isdigit() and is_content(name)]

    @cached_property
    def importance(self) -> np.ndarray:
        """How much each slot's unit says."""
        weigh = self.taxonomy.weight
        return np.array([math.hypot(*map(weigh, name.split())) for name in self.names])[self.slots]

    @cached_property
    def weights(self) -> np.ndarray:
        """For means within a side. Lone terms need no weighing, and so no index of glosses."""
        return np.ones(len(self.slots)) if len(self.slots) == self.pairs.size else self.importance

    def by_side(self, amounts: np.ndarray) -> np.ndarray:
        """The sum of an amount over each side's slots, with a row for each pair."""
        return np.bincount(self.sides, amounts, self.pairs.size).reshape(-1, 2)

    @cached_property
    def comparable(self) -> np.ndarray:
        """For each pair, whether both texts have a known unit."""
        return np.all(self.by_side(self.known[self.slots]) > 0, axis=1)

    def best_matches(self, values: np.ndarray) -> np.ndarray:
        """For each slot, the greatest of the couples' values facing it; -inf if all are NaN."""
        best = np.full(len(self.slots), -np.inf)
        _best_matches(np.ascontiguousarray(values, np.float64), self.links, self.shapes, best)
        return best

    def mean(self, amounts: np.ndarray) -> np.ndarray:
        """Each side's weighted mean of an amount."""
        return self.by_side(self.weights * amounts) / self.by_side(self.weights)

    def align(self, values: np.ndarray, top: float = 1.0) -> np.ndarray:
        """Extends a measure from couples to pairs: the weighted mean of each unit's best match.

        An unknown word matches only itself, as `top`. If a text has no other words, it is NaN.
        """
        same = self.couples[:, 0] == self.couples[:, 1]
        best = self.best_matches(np.where(same & np.isnan(values), top, values))
        means = self.mean(np.where(np.isfinite(best), best, 0)).mean(axis=1)
        return np.where(self.comparable, means, np.nan)
