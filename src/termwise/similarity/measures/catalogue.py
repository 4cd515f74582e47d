"""Every built-in measure by name, over a batch of pairs whose shared work is done once."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from termwise.similarity.measures import contrasts, links, senses, surface, vectors
from termwise.similarity.measures.units import Units


class Batch:
    def __init__(self, units: Units) -> None:
        self.units = units
        self.comparison = cache(partial(senses.compare, units))

    def aligned(self, values: np.ndarray) -> np.ndarray:
        """A measure of couples that needs both units to be known, extended to the pairs."""
        units = self.units
        return units.align(np.where(units.known[units.couples].all(axis=1), values, np.nan))

    def from_hierarchy(self, name: str, estimate: str = "") -> np.ndarray:
        values, tops, _ = self.comparison(estimate)
        return self.units.align(values[name], tops.get(name, 1.0))

    @cached_property
    def linked(self) -> np.ndarray:
        return np.exp(-0.25 * links.route_costs(self.units))

    @cached_property
    def antonymy(self) -> np.ndarray:
        return links.antonymy(self.units)

    @cached_property
    def latent(self) -> np.ndarray:
        return vectors.latent_units(self.units)

    @cached_property
    def umbc(self) -> np.ndarray:
        """For couples: latent similarity, raised by a short route, or else alike spelling."""
        units = self.units
        latent = np.maximum(vectors.cosines(self.latent, units.couples), 0)
        meaning = (0.5 * latent + 0.6 * self.linked) * (1 - 0.5 * self.antonymy)
        grams = surface.letter_grams(units.names)
        spelling = vectors.dots(grams, grams, units.couples)
        return np.minimum(np.maximum(meaning, np.where(spelling > 0.5, spelling, 0)), 1)

    @cached_property
    def matches(self) -> np.ndarray:
        return self.units.best_matches(self.umbc)

    def lsa(self) -> np.ndarray:
        units = self.units
        sides = csr_array(
            (units.weights, (units.sides, units.slots)), (units.pairs.size, len(units.names))
        )
        vectors_of_sides = sides @ self.latent
        cosines = vectors.cosines(vectors_of_sides, np.arange(units.pairs.size).reshape(-1, 2))
        return np.where(units.comparable, np.clip(cosines, 0, 1), np.nan)

    def gloss(self) -> np.ndarray:
        glosses = vectors.blended_glosses(self.units, "extended")
        return self.aligned(np.sqrt(vectors.dots(glosses, glosses, self.units.couples)))

    def antonym(self) -> np.ndarray:
        return self.units.mean(self.units.best_matches(self.antonymy)).mean(axis=1)

    def unmatched(self) -> np.ndarray:
        return np.sqrt(self.units.by_side(self.units.importance * (1 - self.matches)).sum(axis=1))

    def of_units(self, amounts: np.ndarray) -> np.ndarray:
        return self.units.mean(amounts[self.units.slots]).mean(axis=1)


class Measure(NamedTuple):
    compute: Callable[[Batch], np.ndarray]
    meaning: str
    is_context: bool = False
    """Whether it describes the texts rather than their likeness."""


def _hierarchy(name: str, meaning: str, estimate: str = "") -> Measure:
    return Measure(lambda batch: batch.from_hierarchy(name, estimate), meaning)


def _surface(
    compute: Callable[[Units], np.ndarray], meaning: str, is_context: bool = False
) -> Measure:
    return Measure(lambda batch: compute(batch.units), meaning, is_context)


_INFORMED = {
    "res": "Resnik: the information in the most specific common ancestor",
    "lin": "Lin: shared information over the senses' own",
    "jcn": "Jiang-Conrath: 1/(1 + information not shared)",
    "faith": "FaITH: shared information over all information",
    "wpath": "path length, shortened under an informative ancestor",
}
# fmt: off
DEFAULTS = {
    "path": _hierarchy("path", "1/(1 + steps between the closest senses)"),
    "lch": _hierarchy("lch", "Leacock-Chodorow: path length against the taxonomy's depth"),
    "wup": _hierarchy("wup", "Wu-Palmer: the common ancestor's depth against the senses'"),
    "li": _hierarchy("li", "Li: a short path under a deep ancestor"),
    **{name: _hierarchy(name, meaning) for name, meaning in _INFORMED.items()},
    "usual": _hierarchy("usual", "Lin and wpath, with rare senses discounted"),
    "average": _hierarchy("average", "Lin, averaged over the senses by their frequency"),
    "synonym": _hierarchy("synonym", "how much of the terms' use is in senses that they share"),
    "is_a": _hierarchy("is_a", "whether one term is a kind of the other, and how nearly"),
    "linked": Measure(lambda b: b.aligned(b.linked),
                      "a short route between common senses, across parts of speech too"),
    "antonym": Measure(Batch.antonym, "whether the terms are opposites"),
    "lesk": Measure(lambda b: b.aligned(vectors.lesk(b.units)),
                    "adapted Lesk: words shared by two senses' extended definitions"),
    "gloss": Measure(Batch.gloss, "words shared by the extended definitions of all senses"),
    "mention": Measure(lambda b: b.aligned(vectors.mention(b.units)),
                       "whether one term is used to define the other"),
    "lsa": Measure(Batch.lsa, "the cosine in a latent semantic analysis of the definitions"),
    "umbc": Measure(lambda b: b.units.mean(b.matches).mean(axis=1),
                    "each word's best match in the other text, by LSA, route and spelling"),
    "coverage": Measure(lambda b: b.units.mean(b.matches**2).min(axis=1),
                        "close matches, in the text that has fewer of them"),
    "unmatched": Measure(Batch.unmatched, "the content with no match in the other text"),
    "ngram": _surface(surface.ngram, "shared runs of two to four characters"),
    "overlap": _surface(surface.overlap, "shared words, rare ones counting for more"),
    "word_order": _surface(surface.word_order, "shared pairs of adjacent words"),
    "numbers": _surface(surface.numbers_differ, "numbers that only one text has"),
    "negation": _surface(surface.negation, "whether only one text is negated"),
    "length": _surface(surface.length, "the logarithm of the number of words", True),
    "frequency": Measure(lambda b: b.of_units(np.log1p(b.units.uses.sum(axis=1))),
                         "how much the terms are used", True),
    "depth": Measure(lambda b: b.of_units(b.units.senses @ b.units.taxonomy.store["depths"]),
                     "how deep the terms lie in the taxonomy", True),
    "polarity": _surface(contrasts.polarity, "whether one text denies what the other does not"),
    "amounts": _surface(contrasts.amounts, "numbers that differ, in digits or in words"),
    "symbols": _surface(contrasts.symbols, "whether signs or other symbols differ"),
}
# fmt: on
CATALOGUE = DEFAULTS | {
    f"{name}_{estimate}": _hierarchy(name, f"{meaning} ({estimate} estimate)", estimate)
    for name, meaning in _INFORMED.items()
    for estimate in ("corpus", "seco", "sanchez")
}
SURFACE = ("ngram", "overlap", "word_order", "numbers", "negation", "length", *contrasts.FINDERS)
"""The measures that mean the same whether or not the taxonomy knows the words."""
CORE = ("wpath", "faith", "is_a", "linked", "lesk", "gloss", "lsa", "umbc")
"""Four from the hierarchy and four from the definitions. Their mean is a fit's first guess."""
