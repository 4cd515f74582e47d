"""Works out each concept's ancestors, depth and information content."""

from graphlib import CycleError, TopologicalSorter
from itertools import chain

import numpy as np

from termwise.errors import InputError
from termwise.similarity.taxonomy.source import Source
from termwise.similarity.words import KINDS

MAX_DEPTH = 200
MAX_ANCESTORS = 20_000_000
"""Summed over all concepts."""


def _parents_first(source: Source, parents: list[list[int]]) -> list[int]:
    while True:
        try:
            return list(TopologicalSorter(dict(enumerate(parents))).static_order())
        except CycleError as error:
            cycle = error.args[1]
            if not source.forgive_cycles:
                names = " > ".join(source.names[concept] for concept in cycle[:12])
                raise InputError(
                    f"it has a cycle, so a term is its own ancestor: {names}"
                ) from None
            parents[cycle[1]].remove(cycle[0])


def _information(
    counts: np.ndarray, root: np.ndarray, owner: np.ndarray, ancestor: np.ndarray
) -> dict[str, np.ndarray]:
    """Three estimates of how specific each concept is: 0 for a root, and more further down."""

    def beneath(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(ancestor, amounts[owner], len(root))

    mass, size = beneath(counts + 1.0), beneath(np.ones(len(root)))
    leaves, above = beneath(size == 1), np.bincount(owner)
    return {
        "corpus": np.log(mass[root] / mass),
        "seco": 1 - np.log(size) / np.log(np.maximum(size[root], 2)),
        "sanchez": np.log((leaves[root] + 1) / (leaves / above + 1)),
    }


def index_hierarchy(source: Source) -> dict[str, np.ndarray]:
    """Where a part of speech has several top concepts, `source` gains a root above them."""
    parents: list[list[int]] = [[] for _ in source.names]
    for child, parent in dict.fromkeys(source.parents):
        parents[child].append(parent)
    order, roots = _parents_first(source, parents), np.zeros(len(KINDS), np.int64)
    for kind in set(source.kinds):
        tops = [k for k, above in enumerate(parents) if not above and source.kinds[k] == kind]
        if len(tops) > 1:
            order.insert(0, root := source.add("(root)", kind=kind))
            parents.append([])
            for top in tops:
                parents[top].append(root)
        roots[kind] = root if len(tops) > 1 else tops[0]

    steps: list[dict[int, int]] = [{} for _ in parents]
    longest, held = [0] * len(parents), 0
    for concept in order:
        mine = steps[concept] = {concept: 0}
        for parent in parents[concept]:
            longest[concept] = max(longest[concept], longest[parent] + 1)
            for ancestor, distance in steps[parent].items():
                mine[ancestor] = min(mine.get(ancestor, MAX_DEPTH), distance + 1)
        held += len(mine)
        if longest[concept] > MAX_DEPTH or held > MAX_ANCESTORS:
            raise InputError(
                f"it is past the limit of {MAX_DEPTH} levels or {MAX_ANCESTORS:,} ancestors in all"
            )

    kinds, depths = np.array(source.kinds), np.array(longest)
    owner = np.repeat(np.arange(len(steps)), list(map(len, steps)))
    ancestors = np.fromiter(chain.from_iterable(steps), np.int32)
    distances = np.fromiter(chain.from_iterable(map(dict.values, steps)), np.int32)
    ranked, root_of = np.lexsort((ancestors, owner)), roots[kinds]
    concepts, uses = np.array([(s.concept, s.uses) for s in source.senses]).T
    information = _information(np.bincount(concepts, uses, len(steps)), root_of, owner, ancestors)
    return {
        "kinds": kinds,
        "ancestor_starts": np.r_[0, np.cumsum(np.bincount(owner))],
        "ancestors": ancestors[ranked],
        "distances": distances[ranked],
        "least_depths": np.array(
            [mine[top] for mine, top in zip(steps, root_of.tolist(), strict=True)]
        ),
        "depths": depths,
        "heights": np.array([depths[kinds == kind].max(initial=1) for kind in KINDS]),
        **{f"information_{name}": values for name, values in information.items()},
    }
