"""Measures from the words of definitions: gloss overlap and latent semantic analysis."""

import numpy as np
from scipy.sparse import csr_array

from termwise.engine.jit import inline, kernel
from termwise.similarity import spaces
from termwise.similarity.measures.units import Sparse, Units


@inline
def _dot(a: Sparse, row: int, b: Sparse, other: int) -> float:
    i, j, total = a.starts[row], b.starts[other], 0.0
    while i < a.starts[row + 1] and j < b.starts[other + 1]:
        mine, theirs = a.columns[i], b.columns[j]
        total += a.values[i] * b.values[j] * (mine == theirs)
        i += int(mine <= theirs)
        j += int(theirs <= mine)
    return total


@kernel
def _dots(a: Sparse, b: Sparse, couples: np.ndarray, out: np.ndarray) -> None:
    for couple in range(len(couples)):
        out[couple] = _dot(a, couples[couple, 0], b, couples[couple, 1])


def dots(a: csr_array, b: csr_array, couples: np.ndarray) -> np.ndarray:
    """For each couple `(i, j)`, the product of `a[i]` and `b[j]`."""
    out = np.empty(len(couples))
    _dots(Sparse.of(a), Sparse.of(b), couples, out)
    return out


def cosines(vectors: np.ndarray, couples: np.ndarray) -> np.ndarray:
    vectors = spaces.unit_vectors(vectors)
    blocks = np.array_split(couples, len(couples) // 4096 + 1)
    return np.concatenate([np.einsum("ij,ij->i", *vectors[block.T]) for block in blocks])


@kernel
def _best_overlap(
    senses: Sparse, glosses: Sparse, couples: np.ndarray, spread: np.ndarray, out: np.ndarray
) -> None:
    """`spread` holds one gloss at a time, word by word, and is zero between calls."""
    for couple in range(len(couples)):
        u, v = couples[couple, 0], couples[couple, 1]
        for i in range(senses.starts[u], senses.starts[u + 1]):
            mine = range(glosses.starts[senses.columns[i]], glosses.starts[senses.columns[i] + 1])
            for at in mine:
                spread[glosses.columns[at]] = glosses.values[at]
            for j in range(senses.starts[v], senses.starts[v + 1]):
                total, sense = 0.0, senses.columns[j]
                for at in range(glosses.starts[sense], glosses.starts[sense + 1]):
                    total += spread[glosses.columns[at]] * glosses.values[at]
                out[couple] = max(out[couple], total)
            for at in mine:
                spread[glosses.columns[at]] = 0


def lesk(units: Units) -> np.ndarray:
    """The greatest overlap between the extended glosses of a couple's senses."""
    glosses, out = units.taxonomy.glosses("extended"), np.zeros(len(units.couples))
    spread = np.zeros(glosses.shape[1], np.float32)
    _best_overlap(Sparse.of(units.senses), Sparse.of(glosses), units.couples, spread, out)
    return np.sqrt(np.minimum(out, 1))


def blended_glosses(units: Units, name: str) -> csr_array:
    """Units by words: the senses' glosses, the commoner ones counting for more."""
    senses = csr_array(units.senses.sqrt()).astype(np.float32)
    return spaces.unit_rows(senses @ units.taxonomy.glosses(name))


def own_words(units: Units) -> csr_array:
    """Units by words: the stems in each unit's own name, as far as the glosses have them."""
    numbers, stem = units.taxonomy.words, units.taxonomy.lexicon.stem
    stems = ([s for s in map(stem, name.split()) if s in numbers] for name in units.names)
    return spaces.unit_rows(spaces.count_words(stems, numbers))


def mention(units: Units) -> np.ndarray:
    """How prominently each unit's name stands in the other's definitions."""
    names, glosses = own_words(units), blended_glosses(units, "definitions")
    return np.sqrt(dots(names, glosses, units.couples) + dots(glosses, names, units.couples))


def latent_units(units: Units) -> np.ndarray:
    """Units by latent dimensions: from their senses' glosses, and from their use in others'."""
    latent = units.taxonomy.latent
    defined, used = blended_glosses(units, "extended") @ latent, own_words(units) @ latent
    return spaces.unit_vectors(spaces.unit_vectors(defined) + 0.5 * spaces.unit_vectors(used))
