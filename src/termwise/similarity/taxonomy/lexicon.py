"""Looks terms up, in any inflected form."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from termwise.similarity.taxonomy.source import Source
from termwise.similarity.taxonomy.store import Arrays, Store, pack_matrix, pack_texts
from termwise.similarity.words import NOUN, Splitter, regular_bases

ANY_KIND = -1


def index_lexicon(source: Source, split: Splitter) -> dict[str, np.ndarray]:
    def normalise(text: str) -> str:
        return " ".join(split(text))

    numbers: dict[str, int] = {}
    weights: dict[tuple[int, int], float] = {}
    for term, concept, uses, rank in source.senses:
        if term := normalise(term):
            key = numbers.setdefault(term, len(numbers)), concept
            # Where the corpus is silent, the editors' order of senses still counts.
            weights[key] = max(weights.get(key, 0), uses + 1 / (1 + rank))
    senses = sorted(weights)
    terms, concepts = np.array(senses).T
    forms = (
        f"{normalise(form)}\t{normalise(base)}\t{kind}" for form, base, kind in source.irregular
    )
    return {
        "terms": pack_texts(numbers),
        "irregular": pack_texts(forms),
        "sense_starts": np.r_[0, np.cumsum(np.bincount(terms))],
        "sense_concepts": concepts,
        "sense_weights": np.array([weights[sense] for sense in senses]),
    }


class Lexicon:
    def __init__(self, store: Store) -> None:
        self.store, self.terms = store, store.texts("terms")
        self._numbers = dict(zip(self.terms, range(len(self.terms)), strict=True))
        self._irregular: dict[str, list[tuple[str, int]]] = {}
        for form, base, kind in (line.split("\t") for line in store.texts("irregular") if line):
            self._irregular.setdefault(form, []).append((base, int(kind)))
        self._stems: dict[str, str] = {}
        store.require("word forms", self._index_forms)
        self._forms = store.matrix("forms")

    def _index_forms(self) -> Arrays:
        """Most words asked about are terms, so their senses in all forms are worked out once."""
        return pack_matrix("forms", self._gather([self.entries(term) for term in self.terms]))

    @cached_property
    def senses(self) -> csr_array:
        """Terms by concepts: how much each term is used in each sense."""
        parts = tuple(self.store[f"sense_{part}"] for part in ("weights", "concepts", "starts"))
        return csr_array(parts, shape=(len(self.terms), len(self.store["kinds"])))

    @cached_property
    def _uses(self) -> np.ndarray:
        """Terms by parts of speech."""
        return self.senses @ np.eye(4)[self.store["kinds"]]

    def _bases(self, word: str) -> list[tuple[str, int]]:
        irregular = self._irregular.get(word)
        if irregular is None:
            return regular_bases(word)
        condition_on = {kind for _, kind in irregular}
        return irregular + [base for base in regular_bases(word) if base[1] not in condition_on]

    def entries(self, term: str) -> list[tuple[int, int]]:
        """The terms that this may be a form of, each with the part of speech that it must be."""
        numbers, forms = self._numbers, [(term, ANY_KIND), *self._bases(term)]
        if " " in term:  # "field mice" and "gave up" inflect at one end or the other.
            (first, _, tail), (head, _, last) = term.partition(" "), term.rpartition(" ")
            forms += [(f"{head} {base}", kind) for base, kind in self._irregular.get(last, ())]
            forms += [(f"{base} {tail}", kind) for base, kind in self._bases(first)]
        found = [
            (numbers[form], kind)
            for form, kind in forms
            if form in numbers and (kind == ANY_KIND or self._uses[numbers[form], kind])
        ]
        # Subject headings are often plural.
        return found or ([(numbers[term + "s"], NOUN)] if term + "s" in numbers else [])

    def stem(self, word: str) -> str:
        """The most used term that the word may be a form of, or else the word."""
        if word not in self._stems:
            uses = {
                self.terms[term]: self._uses[term].sum()
                if kind == ANY_KIND
                else self._uses[term, kind]
                for term, kind in self.entries(word)
            }
            self._stems[word] = max(uses, key=uses.__getitem__, default=word)
        return self._stems[word]

    def knows(self, name: str) -> bool:
        return name in self._numbers or bool(self.entries(name))

    def senses_of(self, names: Sequence[str]) -> csr_array:
        """Names by concepts: the senses of every term that each name may be a form of."""
        rows = np.array([self._numbers.get(name, -1) for name in names])
        others = np.flatnonzero(rows < 0)
        found = self._gather([self.entries(names[k]) for k in others.tolist()]).astype(np.float32)
        order = np.argsort(np.argsort(rows < 0, kind="stable"))
        return vstack([self._forms[rows[rows >= 0]], found], format="csr")[order]

    def _gather(self, entries: Sequence[list[tuple[int, int]]]) -> csr_array:
        """One row of `senses` for each list of entries."""
        flat = [number for row, found in enumerate(entries) for e in found for number in (row, *e)]
        rows, terms, kinds = np.array(flat, np.int64).reshape(-1, 3).T
        found = self.senses[terms].tocoo()
        wanted = kinds[found.row]
        kept = (wanted == ANY_KIND) | (wanted == self.store["kinds"][found.col])
        places = rows[found.row[kept]], found.col[kept]
        return csr_array((found.data[kept], places), shape=(len(entries), found.shape[1]))
