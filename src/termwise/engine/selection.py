"""Choosing parents: tournaments and epsilon-lexicase."""

import numpy as np

from termwise.engine.jit import inline, kernel
from termwise.engine.randomness import below, new_stream, restart

_WORST = np.float32(1e37)
"""Stands for an undefined error. Sums and differences of it are still finite in float32."""


@inline
def tournament(losses: np.ndarray, size: int, stream: np.ndarray) -> int:
    """The fittest of `size` members drawn at random."""
    winner = below(stream, len(losses))
    least = losses[np.uint64(winner)]
    for _ in range(size - 1):
        rival = below(stream, len(losses))
        loss = losses[np.uint64(rival)]
        winner = rival if loss < least else winner
        least = min(loss, least)
    return winner


@kernel
def _filter_by_cases(
    errors: np.ndarray, slack: np.ndarray, seed: int, stream: np.ndarray, work: np.ndarray
) -> None:
    """Fill `work[0]` with one survivor for each member; `work[1:]` is scratch."""
    cases, members = errors.shape
    chosen, pool, order = work[0], work[1], work[2]
    for case in range(cases):
        order[case] = case
    for child in range(members):
        restart(stream, seed, child)
        for member in range(members):
            pool[member] = member
        alive, used = members, 0
        while alive > 1 and used < cases:
            swap = used + below(stream, cases - used)
            order[used], order[swap] = order[swap], order[used]
            error = errors[order[used]]
            least = error[pool[0]]
            for k in range(1, alive):
                least = min(least, error[pool[k]])
            limit, kept = least + slack[order[used]], 0
            for k in range(alive):
                pool[kept] = pool[k]
                kept += int(error[pool[k]] <= limit)
            alive, used = kept, used + 1
        chosen[child] = pool[below(stream, alive)]


def lexicase(errors: np.ndarray, seed: int) -> np.ndarray:
    """One parent for each member, from absolute `errors` with a row for each member.

    Cases come in random order, and each drops the members whose error exceeds the best
    remaining one by more than the population's median absolute deviation on that case.
    """
    by_case = np.fmin(errors.T, _WORST, order="C")
    middle = len(errors) // 2
    ranked = np.sort(by_case, axis=1)
    ranked -= ranked[:, [middle]]
    np.abs(ranked, out=ranked).sort(axis=1)
    work = np.empty((3, max(errors.shape)), np.uint32)
    _filter_by_cases(by_case, ranked[:, middle].copy(), seed, new_stream(), work)
    return work[0, : len(errors)].astype(np.int64)
