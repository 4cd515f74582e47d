"""Least squares by the normal equations, built up one row of the design at a time.

The vectors to regress on come first in `System.rows`, and then the target. Factoring a row
expresses it in the orthonormal basis of those before it, and leaves its squared residual.
"""

from typing import Any, NamedTuple

import numpy as np

from termwise.engine.jit import device_function, inline
from termwise.engine.scoring import NEGLIGIBLE
from termwise.engine.simd import (
    CACHE_LINE,
    REGISTER,
    TILE,
    aligned,
    broadcast,
    load,
    reduce_sum,
    store,
)

_CHUNK = 4096
"""Products are summed in float32 over this many values, and in float64 beyond."""


class System(NamedTuple):
    rows: np.ndarray
    gram: np.ndarray
    """The rows' inner products, in the lower triangle."""
    factor: np.ndarray
    """Cholesky's factor, with reciprocals on the diagonal; zero there leaves a row out."""
    solution: np.ndarray

    @classmethod
    def sized(cls, vectors: int, length: int) -> "System":
        room = vectors + 8  # Products are taken four rows at a time, and so overrun.
        # One extra cache line to a row keeps the rows from competing for the same cache sets.
        rows = aligned(room, length + CACHE_LINE)
        return cls(rows, np.zeros((room, room)), np.zeros((room, room)), np.zeros(room))


@inline
def _add_products(sums: Any, a: Any, b: Any) -> Any:
    return sums[0] + a * b[0], sums[1] + a * b[1], sums[2] + a * b[2], sums[3] + a * b[3]


@inline
def _add_totals(out: np.ndarray, at: int, sums: Any) -> None:
    out[at] += reduce_sum(sums[0])
    out[at + 1] += reduce_sum(sums[1])
    out[at + 2] += reduce_sum(sums[2])
    out[at + 3] += reduce_sum(sums[3])


@device_function
def fill_gram(rows: np.ndarray, length: int, first: int, last: int, gram: np.ndarray) -> None:
    """Fill the Gram matrix's rows `first:last`, in blocks of four by four held in registers."""
    for i in range(first, last + 3):
        for j in range(i + 7):
            gram[i, min(j, len(gram) - 1)] = 0.0
    zero = broadcast(0.0, REGISTER)
    for start in range(0, length, _CHUNK):
        for i in range(first, last, 4):
            for j in range(0, min(i + 4, last), 4):
                s0 = s1 = s2 = s3 = (zero, zero, zero, zero)
                for at in range(start, min(start + _CHUNK, length), REGISTER):
                    b = (
                        load(rows[j], at, REGISTER),
                        load(rows[j + 1], at, REGISTER),
                        load(rows[j + 2], at, REGISTER),
                        load(rows[j + 3], at, REGISTER),
                    )
                    s0 = _add_products(s0, load(rows[i], at, REGISTER), b)
                    s1 = _add_products(s1, load(rows[i + 1], at, REGISTER), b)
                    s2 = _add_products(s2, load(rows[i + 2], at, REGISTER), b)
                    s3 = _add_products(s3, load(rows[i + 3], at, REGISTER), b)
                _add_totals(gram[i], j, s0)
                _add_totals(gram[i + 1], j, s1)
                _add_totals(gram[i + 2], j, s2)
                _add_totals(gram[i + 3], j, s3)


@inline
def copy_triangle(source: np.ndarray, gram: np.ndarray, rows: int) -> None:
    for row in range(rows):
        for k in range(np.uint64(row + 1)):
            gram[row, k] = source[row, k]


@device_function
def cholesky_row(gram: np.ndarray, factor: np.ndarray, row: int, basis: int, ridge: float) -> float:
    """Factor `row` against the first `basis` rows, and give its squared residual."""
    mine, left = factor[row], gram[row, row] * (1 + ridge)
    for j in range(np.uint64(basis)):
        theirs, part = factor[j], gram[row, j]
        for k in range(j):
            part -= mine[k] * theirs[k]
        part = part * theirs[j] if theirs[j] != 0 else 0.0
        mine[j] = part
        left -= part * part
    usable = 0.5 * ridge * gram[row, row] + NEGLIGIBLE < left < np.inf
    mine[row] = 1 / np.sqrt(left) if usable else 0.0
    return left


@inline
def solve(factor: np.ndarray, basis: int, solution: np.ndarray) -> None:
    """Turn coordinates in the orthonormal basis, given in `solution`, into coefficients."""
    for j in range(basis - 1, -1, -1):
        row = factor[j]
        coefficient = solution[j] * row[j]
        solution[j] = coefficient
        for k in range(np.uint64(j if row[j] != 0 else 0)):
            solution[k] -= coefficient * row[k]


@device_function
def leave_one_out(
    rows: np.ndarray, length: int, factor: np.ndarray, basis: int
) -> tuple[float, float]:
    """The squared error if each value of the residual, `rows[basis]`, were left out of the fit.

    Also gives the sum of `h*h/(1 - h)` over the leverages `h`, which is large when a coefficient
    rests on one value. The rows become the orthonormal basis itself.
    """
    squares, reliance, one = 0.0, 0.0, broadcast(1.0, TILE)
    for at in range(0, length, TILE):
        free = one
        for j in range(basis):
            vector = load(rows[j], at, TILE)
            for k in range(j):
                vector -= broadcast(factor[j, k], TILE) * load(rows[k], at, TILE)
            vector = vector * broadcast(factor[j, j], TILE) if factor[j, j] != 0 else one - one
            store(rows[j], at, vector)
            free -= vector * vector
        error = load(rows[basis], at, TILE) / free
        squares += reduce_sum(error * error)
        reliance += abs(reduce_sum((one - free) * (one - free) / free))
    return squares, reliance
