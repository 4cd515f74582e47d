"""Who does a search's jobs: this machine's threads, or a Dask cluster's workers."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, Self

from termwise.engine.threads import Team


class Crew(Protocol):
    size: int

    def map(self, function: Callable[..., Any], shared: Any, jobs: Sequence[Any]) -> list[Any]:
        """`function(shared, job)` for each job. Only its result may be relied on."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *exception: object) -> None: ...


class Threads(Team):
    def map(self, function: Callable[..., Any], shared: Any, jobs: Sequence[Any]) -> list[Any]:
        results, queue = [None] * len(jobs), iter(enumerate(jobs))

        def work(share: int) -> None:
            for number, job in queue:
                results[number] = function(shared, job)

        self.run(work, min(self.size, len(jobs)))
        return results
