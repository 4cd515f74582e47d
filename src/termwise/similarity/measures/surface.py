"""Measures from the texts' own spelling. They apply whether or not the taxonomy knows a word."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, diags_array

from termwise.similarity import spaces
from termwise.similarity.measures.units import Units
from termwise.similarity.measures.vectors import dots
from termwise.similarity.words import is_content

_STOP_WEIGHT = 0.15
NEGATIONS = frozenset({"no", "not", "nor", "never", "none", "nobody", "nothing", "without"})


def letter_grams(words: Iterable[str]) -> csr_array:
    """Words by their runs of two to four characters, in rows of unit length."""
    padded = (f" {word} " for word in words)
    grams = ([w[k : k + n] for n in (2, 3, 4) for k in range(len(w) - n + 1)] for w in padded)
    return spaces.unit_rows(spaces.count_words(grams, {}))


def _cosine(units: Units, features: Callable[[list[str]], csr_array]) -> np.ndarray:
    """The cosine of two texts, each the sum of its words' features, weighted by their rarity."""
    numbers: dict[str, int] = {}
    counts = spaces.count_words(units.texts, numbers).sqrt()
    weights = [units.taxonomy.weight(w) if is_content(w) else _STOP_WEIGHT for w in numbers]
    texts = spaces.unit_rows(counts @ diags_array(weights) @ features(list(numbers)))
    return np.minimum(dots(texts, texts, units.pairs), 1)


def ngram(units: Units) -> np.ndarray:
    return _cosine(units, letter_grams)


def overlap(units: Units) -> np.ndarray:
    stem = units.taxonomy.lexicon.stem
    return _cosine(units, lambda words: spaces.count_words(([stem(w)] for w in words), {}))


def _sets(units: Units, items: Callable[[list[str]], set]) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, how many items both texts have, and how many either has."""
    sets = list(map(items, units.texts))
    sizes = [(len(sets[i] & sets[j]), len(sets[i] | sets[j])) for i, j in units.pairs.tolist()]
    shared, either = np.array(sizes, float).T
    return shared, either


def word_order(units: Units) -> np.ndarray:
    stem = units.taxonomy.lexicon.stem
    shared, either = _sets(units, lambda words: set(pairwise(["", *map(stem, words), ""])))
    return shared / either


def numbers_differ(units: Units) -> np.ndarray:
    shared, either = _sets(units, lambda words: {word for word in words if word[0].isdigit()})
    return (either - shared) / (either + 1)


def negation(units: Units) -> np.ndarray:
    negated = np.array([not NEGATIONS.isdisjoint(words) for words in units.texts])[units.pairs]
    return 1.0 * (negated[:, 0] != negated[:, 1])


def length(units: Units) -> np.ndarray:
    return np.log(np.array(list(map(len, units.texts)))[units.pairs].mean(axis=1))
