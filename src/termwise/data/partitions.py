"""A Dask DataFrame's rows, worked on where its partitions are."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from termwise.data.blocks import Block, Blocks, Part, Roles
from termwise.errors import InputError
from termwise.tables.table import Table, as_table

T = TypeVar("T")


def partition_table(frame: Any) -> Table:
    """Its columns go by name, even if the names are numbers."""
    return as_table(frame.set_axis(list(map(str, frame.columns)), axis=1))


def _bundle(*pieces: Any) -> tuple[Any, ...]:
    return pieces


def _part(names: list[str], bundle: tuple[Any, ...]) -> Part:
    frame, *answers = bundle
    if any(len(series) != len(frame) for series in answers):
        raise InputError("X and y must have the same rows in each partition")
    return Part(partition_table(frame), Table(names, answers, len(frame)))


class Partitions:
    def __init__(self, frame: Any, answers: dict[str, Any], scheduler: Any) -> None:
        for name, series in answers.items():
            if getattr(series, "npartitions", None) != frame.npartitions:
                raise InputError(
                    f"with a Dask DataFrame, {name} must be a Dask Series partitioned alike"
                )
        parts = frame.map_partitions(
            _bundle, *answers.values(), meta=frame, enforce_metadata=False, clear_divisions=True
        )
        # Dask's optimiser may merge or shuffle the partitions of X and of y in different ways.
        self.parts = [(list(answers), each) for each in parts.to_delayed(optimize_graph=False)]
        self.scheduler = scheduler
        if scheduler:  # Ours is a second client, which must not overtake the user's `persist`.
            from distributed import futures_of

            for future in futures_of(parts):
                future.exception()

    def compute(self, function: Callable[..., T], calls: list[tuple]) -> list[T]:
        import dask

        tasks = [dask.delayed(function, pure=False)(*call) for call in calls]
        return list(dask.compute(*tasks, scheduler=self.scheduler))

    def first(self) -> Part:
        """The opening rows, from which the columns' kinds are told."""

        def opening(*part: Any) -> Part:
            return Part(*(table.take(np.arange(min(table.rows, 10_000))) for table in _part(*part)))

        for part in self.parts:
            if (found := self.compute(opening, [part])[0]).inputs.rows:
                break
        return found


class PartitionBlocks(Blocks):
    def __init__(self, partitions: Partitions, roles: Roles) -> None:
        self.partitions, self.roles = partitions, roles

    def map(self, function: Callable[[Block, int], T]) -> Iterator[T]:
        roles = self.roles

        def task(number: int, *part: Any) -> T:
            return function(roles.read(_part(*part)), number)

        calls = [(number, *part) for number, part in enumerate(self.partitions.parts)]
        return iter(self.partitions.compute(task, calls))
