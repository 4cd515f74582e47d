"""A search's jobs on a running Dask cluster, which also redoes those of a lost worker."""

import uuid
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

from termwise.errors import InputError

_PATIENCE = 30
"""Seconds to wait for the scheduler, and for a first worker."""


class _Parcel:
    """Keeps Dask from looking inside its contents for tasks."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents


def _kept(parcel: _Parcel, prepare: Callable[[], object]) -> _Parcel:
    prepare()
    return parcel


def _do(function: Callable[..., Any], shared: _Parcel, jobs: _Parcel) -> _Parcel:
    return _Parcel([function(shared.contents, job) for job in jobs.contents])


class DaskExecutor:
    def __init__(self, address: str, prepare: Callable[[], object] = int) -> None:
        """A worker calls `prepare` before its jobs, so that their clocks need not cover that."""
        try:
            from distributed import Client
        except ImportError:
            raise InputError('a scheduler needs Dask: pip install "termwise[dask]"') from None
        try:
            self.client = Client(address, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self.client.wait_for_workers(1, _PATIENCE)
        except TimeoutError:
            self.client.close()
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        self.size = sum(self.client.nthreads().values())
        self._shared = self._sent = None
        self._prepare = prepare

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.client.close()

    def _submit(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        return self.client.submit(function, *arguments, key=f"termwise-{uuid.uuid4()}", **options)

    def map(self, function: Callable[..., Any], shared: Any, jobs: Sequence[Any]) -> list[Any]:
        """`shared` travels once, as a task, so that the scheduler can always make it again."""
        if shared is not self._shared:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._shared, self._sent = (
                    shared,
                    self._submit(_kept, _Parcel(shared), self._prepare),
                )
        workers = [w for w, threads in self.client.nthreads().items() for _ in range(threads)]
        places: list[Any] = [[worker] for worker in workers[: len(jobs)]] or [None]
        futures = [
            self._submit(
                _do,
                function,
                self._sent,
                _Parcel(jobs[k :: len(places)]),
                workers=place,
                allow_other_workers=bool(place),
            )
            for k, place in enumerate(places)
        ]
        results: list[Any] = [None] * len(jobs)
        for k, parcel in enumerate(self.client.gather(futures)):
            results[k :: len(places)] = parcel.contents
        return results
