"""Who does a search's jobs: this machine's threads, or a Dask cluster's workers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, Self


class Executor(Protocol):
    size: int

    def map(self, function: Callable[..., Any], shared: Any, jobs: Sequence[Any]) -> list[Any]:
        """`function(shared, job)` for each job. Only its result may be relied on."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *exception: object) -> None: ...


class ThreadExecutor:
    """Ordinary threads that live for one fit. Numba's own can hang under fork or nesting."""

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

    def map(self, function: Callable[..., Any], shared: Any, jobs: Sequence[Any]) -> list[Any]:
        results, queue = [None] * len(jobs), iter(enumerate(jobs))

        def work(share: int) -> None:
            for number, job in queue:
                results[number] = function(shared, job)

        self.run(work, min(self.size, len(jobs)))
        return results
