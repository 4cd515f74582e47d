"""A weighted sample of a large table that keeps its rare regions and rare categories.

Each column, and the target, is cut into strata: its categories, or 16 equal parts of its range
and its gaps. A row is drawn with the greatest chance that any of its strata asks for, and weighs
the inverse of that chance, so the sample's loss estimates the whole table's without bias.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from termwise.data.blocks import Block, Blocks
from termwise.data.statistics import ColumnStats, TableStats

_MOST_ROWS, _FEWEST_ROWS, _CELLS = 2**17, 2**14, 2**24
_BINS, _STRATUM_ROWS = 16, 256
_STREAM = np.random.SeedSequence(0, spawn_key=tuple(b"sampling"))
"""Not a plain seed, or a column that was generated from the same one would decide the draw."""


def _strata(values: np.ndarray, stats: ColumnStats) -> np.ndarray:
    if stats.levels:
        numbers = {level: k for k, level in enumerate(stats.levels)}
        return np.fromiter(map(numbers.__getitem__, values.tolist()), np.intp, len(values))
    places = (values - stats.low) * (0.999 * _BINS / (stats.high - stats.low or 1.0))
    return np.fmin(places, _BINS).astype(np.intp)


class _Sampler(NamedTuple):
    survey: TableStats
    wanted: int
    chances: list[np.ndarray]
    """For each column and then the target, what each of its strata asks for."""

    def _columns(self, block: Block) -> Iterator[tuple[np.ndarray, ColumnStats]]:
        yield from ((block.inputs[name], stats) for name, stats in self.survey.inputs.items())
        yield block.y, self.survey.target

    def stats(self, block: Block, number: int) -> list[np.ndarray]:
        return [
            np.bincount(_strata(values, stats), minlength=len(stats.levels) or _BINS + 1)
            for values, stats in self._columns(block)
        ]

    def draw(self, block: Block, number: int) -> Block:
        usual = self.wanted / self.survey.rows
        chances = np.full(len(block.y), usual)
        for (values, stats), asked in zip(self._columns(block), self.chances, strict=True):
            if asked.max() > usual:
                np.maximum(chances, asked[_strata(values, stats)], out=chances)
        # A row's luck depends on its place in the table, and not on how that was cut into blocks.
        stream = np.random.PCG64(_STREAM).advance(sum(self.survey.lengths[:number]))
        drawn = np.random.Generator(stream).random(len(chances)) < chances
        sample = block.take(drawn)
        return sample._replace(weights=sample.weights / chances[drawn], counts=1 / chances[drawn])


def sample_size(survey: TableStats) -> int:
    variables = sum(min(len(stats.levels), 100) or 1 for stats in survey.inputs.values())
    return min(max(_CELLS // variables, _FEWEST_ROWS), _MOST_ROWS)


def draw_sample(blocks: Blocks, survey: TableStats) -> Block:
    sampler = _Sampler(survey, sample_size(survey), [])
    counts: list[np.ndarray] = []
    for part in blocks.map(sampler.stats):
        counts = [a + b for a, b in zip(counts, part, strict=True)] if counts else part
    rows = min(_STRATUM_ROWS, sampler.wanted / sum(map(np.count_nonzero, counts)))
    chances = [np.minimum(rows / np.maximum(count, 1), 1) * (count > 0) for count in counts]
    return Block.joined(list(blocks.map(sampler._replace(chances=chances).draw)))
