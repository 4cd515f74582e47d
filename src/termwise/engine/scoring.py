"""Scores programs by their error after linear scaling, `a + b*program`."""

from typing import NamedTuple

import numpy as np

from termwise.engine.evaluation import BLOCK, Machine, assemble, run
from termwise.engine.jit import inline, kernel
from termwise.engine.programs import Population
from termwise.engine.simd import REGISTER, aligned, broadcast, load, padded, reduce_sum

_WIDTH = 2 * REGISTER
FLAT = 1e-5
"""Values whose deviation is under this share of their size differ by float32 rounding alone."""
NEGLIGIBLE = 1e-30
"""A sum of float32 squares below this has lost its digits to underflow."""


class Target(NamedTuple):
    """What programs are to match. Both arrays are zero in the padding."""

    weights: np.ndarray
    """They sum to 1."""
    weighted: np.ndarray
    """The target, standardised, times the weights."""

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray) -> "Target":
        arrays = aligned(2, padded(len(values)))
        shares = weights / weights.sum()
        centred = values - np.sum(shares * values)
        deviation = np.sqrt(np.sum(shares * centred**2))
        arrays[:, : len(values)] = shares, shares * centred / (deviation or 1.0)
        return cls(arrays[0], arrays[1])


class Scorer(NamedTuple):
    """One thread's working memory for scoring."""

    machine: Machine
    values: np.ndarray
    sums: np.ndarray
    """For each member: its first value, then the weighted sums of f, f*f and f*target."""

    @classmethod
    def sized(cls, population: Population) -> "Scorer":
        sums = np.zeros((len(population.lengths), 4))
        return cls(Machine.sized(population.room), aligned(BLOCK), sums)


@inline
def _accumulate(
    values: np.ndarray, target: Target, start: int, stop: int, sums: np.ndarray
) -> None:
    # Taking the first value off every value keeps the variance from cancelling.
    first = broadcast(sums[0], _WIDTH)
    plain = squares = products = broadcast(0.0, _WIDTH)
    for at in range(start, stop, _WIDTH):
        f = load(values, at - start, _WIDTH) - first
        share = f * load(target.weights, at, _WIDTH)
        plain += share
        squares += share * f
        products += f * load(target.weighted, at, _WIDTH)
    sums[1] += reduce_sum(plain)
    sums[2] += reduce_sum(squares)
    sums[3] += reduce_sum(products)


@inline
def loss_of(sums: np.ndarray) -> float:
    """The share of the variance that a program leaves, from its row of `Scorer.sums`."""
    variance = sums[2] - sums[1] * sums[1]
    if not sums[2] < np.inf:
        return np.inf
    if variance <= FLAT * (FLAT * sums[0] * sums[0] + sums[2]) + NEGLIGIBLE:
        return 1.0
    return 1 - sums[3] * sums[3] / variance


@kernel
def score(
    population: Population,
    first: int,
    last: int,
    columns: np.ndarray,
    target: Target,
    scorer: Scorer,
) -> None:
    """Set the losses of members `first:last` to the share of the variance that they leave.

    A flat program leaves all of it, and one that is not finite on every row loses infinitely.
    """
    for start in range(0, columns.shape[1], BLOCK):
        stop = min(start + BLOCK, columns.shape[1])
        for member in range(first, last):
            count = assemble(population.nodes[member], population.lengths[member], scorer.machine)
            run(scorer.machine, count, columns, start, stop, scorer.values)
            sums = scorer.sums[member]
            if start == 0:
                sums[0], sums[1], sums[2], sums[3] = scorer.values[0], 0.0, 0.0, 0.0
            _accumulate(scorer.values, target, start, stop, sums)
    for member in range(first, last):
        population.losses[member] = loss_of(scorer.sums[member])
