"""A team of ordinary threads. Numba's own threading layers can hang under fork or nesting."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self


class Team:
    """Runs shares of a job at once. It lives for one fit, so a fork never inherits it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool = ThreadPoolExecutor(max(size - 1, 1), thread_name_prefix="termwise")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown()

    def run(self, task: Callable[[int], object], shares: int) -> None:
        """Call `task(share)` for each share, the first on this thread, and wait for them all."""
        others = [self._pool.submit(task, share) for share in range(1, shares)]
        task(0)
        for other in others:
            other.result()
