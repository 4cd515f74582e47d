"""Latent semantic analysis of the user's own corpus."""

from collections.abc import Callable, Iterable

import numpy as np

from termwise.errors import InputError
from termwise.similarity import spaces
from termwise.similarity.words import STOP_WORDS, bare_words


def corpus_lsa(documents: Iterable[str]) -> Callable[[str, str], float]:
    """A measure named `corpus_lsa`: two texts' cosine in the latent space of these documents.

    It is 0 for a text with none of the corpus's words.
    """
    numbers: dict[str, int] = {}
    content = ([word for word in bare_words(text) if word not in STOP_WORDS] for text in documents)
    counts = spaces.count_words(filter(None, content), numbers)
    if min(counts.shape) < 3:
        raise InputError("a corpus needs at least three documents and three different words")
    weights = spaces.rarity(counts)
    latent = spaces.latent_words(spaces.weigh_words(counts, weights)) * weights[:, None]

    def corpus_lsa(left: str, right: str) -> float:
        rows = (
            [numbers[word] for word in bare_words(text) if word in numbers]
            for text in (left, right)
        )
        a, b = spaces.unit_vectors(np.array([latent[row].sum(axis=0) for row in rows]))
        return float(a @ b)

    return corpus_lsa
