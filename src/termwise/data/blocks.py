"""Training rows, a block at a time, so that a table need never be in memory whole."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from termwise.errors import DataWarning
from termwise.model import Column
from termwise.model.columns import read_target
from termwise.tables.dialect import Conventions
from termwise.tables.table import Table

T = TypeVar("T")
_KEPT_BYTES = 2**28
_BLOCK_CELLS = 2**21


def numbered(labels: np.ndarray) -> tuple[dict[str, int], np.ndarray]:
    """A number for each distinct label, in order of first appearance, and each row's number."""
    numbers: dict[str, int] = {}
    return numbers, np.array([numbers.setdefault(x, len(numbers)) for x in labels.tolist()], int)


class Block(NamedTuple):
    """Rows of positive weight that have a target."""

    inputs: dict[str, np.ndarray]
    y: np.ndarray
    """Numbers, or the classes' labels as text."""
    weights: np.ndarray
    groups: np.ndarray | None
    counts: np.ndarray | None = None
    """In a sample, the table's rows that each one stands for. The weights include this."""

    def take(self, rows: np.ndarray) -> "Block":
        inputs = {name: values[rows] for name, values in self.inputs.items()}
        groups, counts = (None if each is None else each[rows] for each in self[3:])
        return Block(inputs, self.y[rows], self.weights[rows], groups, counts)

    @classmethod
    def joined(cls, blocks: list["Block"]) -> "Block":
        if len(blocks) == 1:
            return blocks[0]
        inputs = {k: np.concatenate([b.inputs[k] for b in blocks]) for k in blocks[0].inputs}
        y, weights, groups, counts = (
            None if part[0] is None else np.concatenate(part)
            for part in list(zip(*blocks, strict=True))[1:]
        )
        return cls(inputs, np.asarray(y), np.asarray(weights), groups, counts)


class Part(NamedTuple):
    """Some rows of the inputs, and of the target, weights and groups. A file is both."""

    inputs: Table
    answers: Table


@dataclass(frozen=True)
class Roles:
    """Which column serves what. Of each `Column`, only the name and the kind count yet."""

    inputs: tuple[Column, ...]
    target: Column
    weight: str | None = None
    group: str | None = None

    def read(self, part: Part) -> Block:
        y, rows = read_target(part.answers, self.target)
        table, answers = part if isinstance(rows, slice) else (each.take(rows) for each in part)
        weights = answers.numbers(self.weight) if self.weight else np.ones(len(y))
        if (weights < 0).any():
            raise answers.fault(str(self.weight), int(weights.argmin()), "the weight is negative")
        inputs = {column.name: column.read(table) for column in self.inputs}
        for column in self.inputs:
            if not column.levels:
                table.finite(column.name, inputs[column.name], gaps=True)
        block = Block(inputs, y, weights, answers.labels(self.group) if self.group else None)
        return block if weights.all() else block.take(weights > 0)


def slices(part: Part) -> list[Part]:
    step = _BLOCK_CELLS // (len(part.inputs.names) + 1) + 1024
    starts = range(0, part.inputs.rows or 1, step)
    return [Part(*(table.take(slice(k, k + step)) for table in part)) for k in starts]


class Blocks:
    """Each pass reads the parts again, unless their blocks were few enough to keep."""

    conventions = Conventions()
    """Those of the rows that have been read."""

    def __init__(self, parts: Callable[[], Iterable[Part]], roles: Roles) -> None:
        self.parts, self.roles = parts, roles
        self._kept: list[Block] | None = None
        self._is_first_pass = True

    def _read(self) -> Iterator[Block]:
        kept: list[Block] = []
        room = _KEPT_BYTES * self._is_first_pass
        for part in self.parts():
            if self._is_first_pass:
                block = self.roles.read(part)
            else:
                with warnings.catch_warnings(action="ignore", category=DataWarning):
                    block = self.roles.read(part)
            self.conventions = part.inputs.dialect.conventions
            room -= 8 * len(block.y) * (len(block.inputs) + 2)
            kept = [*kept, block] if room > 0 else []
            yield block
        self._kept, self._is_first_pass = kept or None, False

    def map(self, function: Callable[[Block, int], T]) -> Iterable[T]:
        """The function's result for each block and its number, in order."""
        return (function(block, k) for k, block in enumerate(self._kept or self._read()))
