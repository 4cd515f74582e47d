"""One pass over all the rows, for each column's range, gaps and categories."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from termwise.errors import InputError
from termwise.fitting.blocks import Block, Blocks

MAX_LEVELS = 1000


@dataclass
class Tally:
    low: float = np.inf
    high: float = -np.inf
    gaps: int = 0
    levels: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, values: np.ndarray) -> "Tally":
        if values.dtype == object:
            return cls(levels=Counter(values.tolist()))
        low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
        return cls(float(low), float(high), int(np.count_nonzero(np.isnan(values))))

    def add(self, other: "Tally", name: str) -> None:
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
class Survey:
    inputs: dict[str, Tally]
    target: Tally
    lengths: list[int]
    """The rows in each block."""

    @property
    def rows(self) -> int:
        return sum(self.lengths)


def _survey(block: Block, number: int) -> Survey:
    inputs = {name: Tally.of(values) for name, values in block.inputs.items()}
    return Survey(inputs, Tally.of(block.y), [len(block.y)])


def survey(blocks: Blocks) -> Survey:
    whole = Survey({column.name: Tally() for column in blocks.roles.inputs}, Tally(), [])
    for part in blocks.map(_survey):
        for name, tally in part.inputs.items():
            whole.inputs[name].add(tally, name)
        whole.target.add(part.target, blocks.roles.target.name)
        whole.lengths += part.lengths
    return whole
