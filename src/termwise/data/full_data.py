"""All the rows of a table that the search saw only a sample of, for the final fit."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from termwise.data.blocks import Block, Blocks
from termwise.data.encoding import Encoding
from termwise.problem import Problem

Posing = Callable[[Problem], Problem]


def _results(
    encoding: Encoding, pose: Posing, function: Callable[[Problem], Any], block: Block, number: int
) -> list[Any]:
    return list(pose(encoding.problem(block)).map(function)) if len(block.y) else []


class FullData(NamedTuple):
    blocks: Blocks
    encoding: Encoding
    rows: int
    pose: Posing = lambda problem: problem

    def map(self, function: Callable[[Problem], Any]) -> Iterator[Any]:
        parts = self.blocks.map(partial(_results, self.encoding, self.pose, function))
        return (result for part in parts for result in part)

    def only(self, keys: set[Any]) -> "FullData":
        """With just these variables, and one if there are none."""
        leaves = tuple(leaf for leaf in self.encoding.leaves if leaf.key in keys)
        return self._replace(
            encoding=self.encoding._replace(leaves=leaves or self.encoding.leaves[:1])
        )
