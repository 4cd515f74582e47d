"""Bags of words and latent semantic analysis."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array, diags_array

DIMENSIONS = 300


def count_words(documents: Iterable[Iterable[str]], numbers: dict[str, int]) -> csr_array:
    """Documents by words. Words that `numbers` lacks are added to it."""
    columns: list[int] = []
    starts = [0]
    for document in documents:
        columns += [numbers.setdefault(word, len(numbers)) for word in document]
        starts.append(len(columns))
    parts = (
        np.ones(len(columns), np.float32),
        np.array(columns, np.int32),
        np.array(starts, np.int32),
    )
    counts = csr_array(parts, shape=(len(starts) - 1, max(len(numbers), 1)))
    counts.sum_duplicates()
    return counts


def rarity(counts: csr_array) -> np.ndarray:
    """Each word's inverse document frequency."""
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.log((counts.shape[0] + 2) / (documents + 1)).astype(np.float32)


def scale_rows(matrix: csr_array, divisors: np.ndarray) -> csr_array:
    factors = (1 / np.where(divisors > 0, divisors, 1)).astype(matrix.dtype)
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def unit_rows(matrix: csr_array) -> csr_array:
    return scale_rows(matrix, np.sqrt(matrix.multiply(matrix).sum(axis=1)))


def weigh_words(counts: csr_array, weights: np.ndarray) -> csr_array:
    """TF-IDF rows of unit length."""
    return unit_rows(csr_array(counts.sqrt() @ diags_array(weights)))


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)


def latent_words(documents: csr_array) -> np.ndarray:
    """Words by dimensions: the documents' leading right singular vectors, by a randomised SVD."""
    # Fewer dimensions than documents are what lets related words meet.
    rank = max(min(DIMENSIONS, min(documents.shape) // 3), 1)
    basis = np.random.default_rng(0).standard_normal((documents.shape[1], rank + 20), np.float32)
    transposed = csr_array(documents.T)
    for _ in range(4):
        basis = transposed @ (documents @ basis)
        values, axes = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        kept = values > 1e-6 * values[-1]
        basis = basis @ (axes[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    projected = documents @ basis
    axes = np.linalg.eigh((projected.T @ projected).astype(np.float64))[1]
    return basis @ axes[:, ::-1][:, :rank].astype(np.float32)
