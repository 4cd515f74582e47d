"""One pass over all the rows, for each column's range, gaps and categories."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from termwise.data.blocks import Block, Blocks
from termwise.errors import InputError

MAX_LEVELS = 1000


@dataclass
class ColumnStats:
    low: float = np.inf
    high: float = -np.inf
    gaps: int = 0
    levels: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, values: np.ndarray) -> "ColumnStats":
        if values.dtype == object:
            return cls(levels=Counter(values.tolist()))
        low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
        return cls(float(low), float(high), int(np.count_nonzero(np.isnan(values))))

    def add(self, other: "ColumnStats", name: str) -> None:
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)
        self.gaps += other.gaps
        self.levels.update(other.levels)
        if len(self.levels) > MAX_LEVELS:
            raise InputError(
                f"column {name!r} has more than the limit of {MAX_LEVELS:,} categories; "
                "merge some, or leave it out"
            )

    @property
    def commonest(self) -> tuple[str, ...]:
        return tuple(sorted(self.levels, key=lambda level: (-self.levels[level], level)))


@dataclass
class TableStats:
    inputs: dict[str, ColumnStats]
    target: ColumnStats
    lengths: list[int]
    """The rows in each block."""

    @property
    def rows(self) -> int:
        return sum(self.lengths)


def _survey(block: Block, number: int) -> TableStats:
    inputs = {name: ColumnStats.of(values) for name, values in block.inputs.items()}
    return TableStats(inputs, ColumnStats.of(block.y), [len(block.y)])


def survey(blocks: Blocks) -> TableStats:
    whole = TableStats(
        {column.name: ColumnStats() for column in blocks.roles.inputs}, ColumnStats(), []
    )
    for part in blocks.map(_survey):
        for name, stats in part.inputs.items():
            whole.inputs[name].add(stats, name)
        whole.target.add(part.target, blocks.roles.target.name)
        whole.lengths += part.lengths
    return whole
