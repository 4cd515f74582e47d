"""Measures from the hierarchy, each taken over every pairing of two units' senses."""

from typing import NamedTuple

import numpy as np

from termwise.engine.jit import inline, kernel
from termwise.similarity.measures.units import Sparse, Units

CLASSIC = ("path", "lch", "wup", "li", "res", "lin", "jcn", "faith", "wpath")
NAMES = (*CLASSIC, "usual", "is_a", "average", "synonym")
_PATH, _LCH, _WUP, _LI, _RES, _LIN, _JCN, _FAITH, _WPATH, _USUAL, _IS_A, _AVERAGE, _SYNONYM = range(
    13
)
CLOSEST, LIKELIEST = 0, 1
_NO_KIND = 9


class _Hierarchy(NamedTuple):
    ancestor_starts: np.ndarray
    ancestors: np.ndarray
    """Each concept's ancestors, itself included, in numerical order."""
    distances: np.ndarray
    least_depths: np.ndarray
    depths: np.ndarray
    """By the longest path from the root."""
    kinds: np.ndarray
    heights: np.ndarray
    information: np.ndarray


@inline
def _meet(tree: _Hierarchy, a: int, b: int) -> tuple[int, int, float, int, int, bool]:
    """What two concepts' common ancestors give.

    These are the shortest path and the ancestor on it, Wu and Palmer's value, the greatest depth,
    the most informative ancestor, and whether one concept is above the other.
    """
    i, j = tree.ancestor_starts[a], tree.ancestor_starts[b]
    shortest, nearest, wup, lowest, deepest, richest, above = 10**6, -1, 0.0, -1, 0, -1, False
    while i < tree.ancestor_starts[a + 1] and j < tree.ancestor_starts[b + 1]:
        mine, theirs = tree.ancestors[i], tree.ancestors[j]
        if mine == theirs:
            steps, depth = tree.distances[i] + tree.distances[j], tree.depths[mine]
            if steps < shortest:
                shortest, nearest = steps, mine
            value = 2 * (depth + 1) / (2 * (depth + 1) + steps)
            if tree.least_depths[mine] > lowest or (
                tree.least_depths[mine] == lowest and value > wup
            ):
                lowest, wup = tree.least_depths[mine], value
            if richest < 0 or tree.information[mine] > tree.information[richest]:
                richest = mine
            deepest, above = (
                max(deepest, depth),
                above or steps == max(tree.distances[i], tree.distances[j]),
            )
        i += int(mine <= theirs)
        j += int(theirs <= mine)
    return shortest, nearest, 1.0 if a == b else wup, deepest, richest, above


@inline
def _raise(row: np.ndarray, measure: int, value: float) -> bool:
    higher = not value <= row[measure]
    row[measure] = value if higher else row[measure]
    return higher


@inline
def _note(choice: np.ndarray, a: int, b: int, ancestor: int) -> None:
    choice[0], choice[1], choice[2] = a, b, ancestor


@inline
def greatest(matrix: Sparse, row: int) -> float:
    most = 0.0
    for at in range(matrix.starts[row], matrix.starts[row + 1]):
        most = max(most, matrix.values[at])
    return most


@kernel
def _compare(
    tree: _Hierarchy, senses: Sparse, couples: np.ndarray, out: np.ndarray, chosen: np.ndarray
) -> None:
    for couple in range(len(couples)):
        u, v, row = couples[couple, 0], couples[couple, 1], out[couple]
        commonest, kind = greatest(senses, u) * greatest(senses, v), _NO_KIND
        mass = mean = shared = 0.0
        for i in range(senses.starts[u], senses.starts[u + 1]):
            for j in range(senses.starts[v], senses.starts[v + 1]):
                a, b = senses.columns[i], senses.columns[j]
                if tree.kinds[a] != tree.kinds[b]:
                    continue
                steps, nearest, wup, depth, richest, above = _meet(tree, a, b)
                res, both = tree.information[richest], tree.information[a] + tree.information[b]
                lin = 2 * res / both if both > 0 else 1.0 * (a == b)
                wpath = 1 / (1 + steps * np.exp(res * np.log(0.8)))
                # Concepts are in order of part of speech, so nouns, if both have them, come first.
                if tree.kinds[a] <= kind:
                    kind = tree.kinds[a]
                    if _raise(row, _PATH, 1 / (1 + steps)):
                        _note(chosen[CLOSEST, couple], a, b, nearest)
                        row[_LCH] = np.log(max(2 * tree.heights[kind] / (1 + steps), 1.0))
                    _raise(row, _WUP, wup)
                    _raise(row, _LI, np.exp(-0.2 * steps) * np.tanh(0.6 * depth))
                    _raise(row, _RES, res)
                    _raise(row, _LIN, lin)
                    _raise(row, _JCN, 1 / (1 + both - 2 * res))
                    _raise(row, _FAITH, lin / (2 - lin))
                    _raise(row, _WPATH, wpath)
                chance = senses.values[i] * senses.values[j]
                usual = (chance / commonest) ** 0.125
                if _raise(row, _USUAL, usual * np.sqrt(lin * wpath)):
                    _note(chosen[LIKELIEST, couple], a, b, richest)
                _raise(row, _IS_A, usual * above / (1 + 0.3 * steps))
                mass, mean = mass + chance, mean + chance * lin
                shared += np.sqrt(chance) * (a == b)
        if mass:
            row[_AVERAGE], row[_SYNONYM] = mean / np.sqrt(mass), shared


class Comparison(NamedTuple):
    values: dict[str, np.ndarray]
    """Each measure for each couple; NaN if a unit is unknown."""
    tops: dict[str, float]
    """The greatest values of the measures that do not end at 1."""
    chosen: np.ndarray
    """Each couple's CLOSEST and LIKELIEST senses, with their common ancestor; -1 if it has none."""


def compare(units: Units, estimate: str) -> Comparison:
    store, information = units.taxonomy.store, units.taxonomy.information(estimate)
    tree = _Hierarchy(*(store[name] for name in _Hierarchy._fields[:-1]), information)  # type: ignore[call-arg]
    out = np.full((len(units.couples), len(NAMES)), np.nan)
    chosen = np.full((2, len(out), 3), -1)
    _compare(tree, Sparse.of(units.senses), units.couples, out, chosen)
    # Known terms with no part of speech in common are as far apart as can be.
    out[units.known[units.couples].all(axis=1) & (chosen[CLOSEST, :, 0] < 0)] = 0
    tops = {"res": float(information.max()), "lch": float(np.log(2 * tree.heights[0]))}
    return Comparison(dict(zip(NAMES, out.T, strict=True)), tops, chosen)
