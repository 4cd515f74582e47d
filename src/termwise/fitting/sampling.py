"""A weighted sample of a large table that keeps its rare regions and rare categories.

Each column, and the target, is cut into strata: its categories, or 16 equal parts of its range
and its gaps. A row is drawn with the greatest chance that any of its strata asks for, and weighs
the inverse of that chance, so the sample's loss estimates the whole table's without bias.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from termwise.fitting.blocks import Block, Blocks
from termwise.fitting.survey import Survey, Tally

_MOST_ROWS, _FEWEST_ROWS, _CELLS = 2**17, 2**14, 2**24
_BINS, _STRATUM_ROWS = 16, 256
_STREAM = np.random.SeedSequence(0, spawn_key=tuple(b"sampling"))
"""Not a plain seed, or a column that was generated from the same one would decide the draw."""


def _strata(values: np.ndarray, tally: Tally) -> np.ndarray:
    if tally.levels:
        numbers = {level: k for k, level in enumerate(tally.levels)}
        return np.fromiter(map(numbers.__getitem__, values.tolist()), np.intp, len(values))
    places = (values - tally.low) * (0.999 * _BINS / (tally.high - tally.low or 1.0))
    return np.fmin(places, _BINS).astype(np.intp)


class _Sampler(NamedTuple):
    survey: Survey
    wanted: int
    chances: list[np.ndarray]
    """For each column and then the target, what each of its strata asks for."""

    def _columns(self, block: Block) -> Iterator[tuple[np.ndarray, Tally]]:
        yield from ((block.inputs[name], tally) for name, tally in self.survey.inputs.items())
        yield block.y, self.survey.target

    def tally(self, block: Block, number: int) -> list[np.ndarray]:
        return [
            np.bincount(_strata(values, tally), minlength=len(tally.levels) or _BINS + 1)
            for values, tally in self._columns(block)
        ]

    def draw(self, block: Block, number: int) -> Block:
        usual = self.wanted / self.survey.rows
        chances = np.full(len(block.y), usual)
        for (values, tally), asked in zip(self._columns(block), self.chances, strict=True):
            if asked.max() > usual:
                np.maximum(chances, asked[_strata(values, tally)], out=chances)
        # A row's luck depends on its place in the table, and not on how that was cut into blocks.
        stream = np.random.PCG64(_STREAM).advance(sum(self.survey.lengths[:number]))
        drawn = np.random.Generator(stream).random(len(chances)) < chances
        sample = block.take(drawn)
        return sample._replace(weights=sample.weights / chances[drawn], counts=1 / chances[drawn])


def sample_size(survey: Survey) -> int:
    variables = sum(min(len(tally.levels), 100) or 1 for tally in survey.inputs.values())
    return min(max(_CELLS // variables, _FEWEST_ROWS), _MOST_ROWS)


def draw_sample(blocks: Blocks, survey: Survey) -> Block:
    sampler = _Sampler(survey, sample_size(survey), [])
    counts: list[np.ndarray] = []
    for part in blocks.map(sampler.tally):
        counts = [a + b for a, b in zip(counts, part, strict=True)] if counts else part
    rows = min(_STRATUM_ROWS, sampler.wanted / sum(map(np.count_nonzero, counts)))
    chances = [np.minimum(rows / np.maximum(count, 1), 1) * (count > 0) for count in counts]
    return Block.joined(list(blocks.map(sampler._replace(chances=chances).draw)))
