"""An indexed taxonomy. Each part of the index is built when a measure first needs it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from termwise.errors import InputError
from termwise.similarity import spaces
from termwise.similarity.taxonomy.hierarchy import index_hierarchy
from termwise.similarity.taxonomy.lexicon import Lexicon, index_lexicon
from termwise.similarity.taxonomy.source import Source
from termwise.similarity.taxonomy.store import Arrays, Store, pack_matrix, pack_texts
from termwise.similarity.words import Splitter, is_content


def _index_concepts(source: Source, split: Splitter) -> Arrays:
    if len(source.names) < 2 or not any(split(sense.term) for sense in source.senses):
        raise InputError("it has fewer than two terms")
    arrays = index_hierarchy(source) | index_lexicon(source, split)
    for name in ("parents", "kin", "associates", "antonyms"):
        ends = np.array(getattr(source, name), np.int64).reshape(-1, 2).T
        links = csr_array((np.ones(ends.shape[1]), ends), shape=(len(source.names),) * 2)
        arrays |= pack_matrix(name, (links if name == "parents" else links + links.T) > 0)
    counted = np.array([any(sense.uses for sense in source.senses)])
    texts = {"names": pack_texts(source.names), "glosses": pack_texts(source.glosses)}
    return arrays | texts | {"counted": counted}


class Taxonomy:
    def __init__(self, store: Store, read: Callable[[], Source], split: Splitter) -> None:
        store.require("concepts", lambda: _index_concepts(read(), split))
        self.store, self.lexicon, self._split = store, Lexicon(store), split

    @cached_property
    def _texts(self) -> tuple[list[str], list[str]]:
        return self.store.texts("names"), self.store.texts("glosses")

    def describe(self, concept: int) -> str:
        """The concept's names and, if it has one, its definition."""
        name, gloss = (texts[concept] for texts in self._texts)
        definition = gloss.partition('; "')[0]
        return f"{name} ({definition})" if definition else name

    def information(self, estimate: str) -> np.ndarray:
        """Information content by "corpus", "seco" or "sanchez"; "" is the first that applies."""
        counted = self.store["counted"][0]
        if estimate == "corpus" and not counted:
            raise InputError("this taxonomy has no corpus counts; use Seco's or Sánchez's estimate")
        return self.store[f"information_{estimate or ('corpus' if counted else 'seco')}"]

    def _index_glosses(self) -> Arrays:
        numbers: dict[str, int] = {}

        def stems(text: str) -> list[str]:
            return [self.lexicon.stem(word) for word in self._split(text) if is_content(word)]

        terms = spaces.count_words(map(stems, self.lexicon.terms), numbers)
        glosses = spaces.count_words(map(stems, self._texts[1]), numbers)
        terms.resize(terms.shape[0], glosses.shape[1])
        own = glosses + (((self.lexicon.senses > 0).T @ terms) > 0)
        weights = spaces.rarity(own)
        extended = own = spaces.weigh_words(own, weights)
        parents = self.store.matrix("parents")
        for links in (
            parents,
            csr_array(parents.T),
            *map(self.store.matrix, ("kin", "associates")),
        ):
            extended = extended + 0.7 * spaces.unit_rows(links @ own)
        return {
            "words": pack_texts(numbers),
            "word_weights": weights,
            **pack_matrix("definitions", own),
            **pack_matrix("extended", spaces.unit_rows(extended)),
        }

    def glosses(self, name: str) -> csr_array:
        """Concepts by words: their own "definitions", or those "extended" by their neighbours'."""
        self.store.require("glosses", self._index_glosses)
        return self.store.matrix(name)

    @cached_property
    def words(self) -> dict[str, int]:
        """Each word stem's column in the glosses."""
        self.store.require("glosses", self._index_glosses)
        return {word: number for number, word in enumerate(self.store.texts("words"))}

    def weight(self, word: str) -> float:
        """How much a word says, by its rarity in the glosses: up to 1, for one that they lack."""
        number = self.words.get(self.lexicon.stem(word))
        most = np.log(len(self.store["kinds"]) + 2)
        return 1.0 if number is None else float(self.store["word_weights"][number] / most)

    @cached_property
    def latent(self) -> np.ndarray:
        """Words by the latent dimensions of the extended glosses."""

        def build() -> Arrays:
            return {"latent": spaces.latent_words(self.glosses("extended"))}

        self.store.require("latent space", build)
        return self.store["latent"]
