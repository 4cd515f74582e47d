"""Pairs of texts, from a list, an array, a frame or a file's table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from termwise.errors import InputError
from termwise.similarity.words import split
from termwise.tables.table import Table, as_table

MAX_WORDS = 500


@dataclass(frozen=True)
class Pairs:
    table: Table
    columns: tuple[str, str]
    """The table's two columns of text."""
    texts: list[str]
    """Each distinct text once."""
    words: list[list[str]]
    numbers: np.ndarray
    """A row for each pair: its left and its right text's place in `texts`."""

    @classmethod
    def of(cls, pairs: Any) -> "Pairs":
        """A table's texts are its columns `left` and `right`, or else its first two."""
        if isinstance(pairs, list | tuple | zip):
            rows = list(pairs)
            if any(isinstance(row, str) or len(row) != 2 for row in rows):
                raise InputError("each pair must be two texts, as in [('car', 'bicycle')]")
            sides = [np.array([row[side] for row in rows], object) for side in (0, 1)]
            pairs = Table(("left", "right"), sides, len(rows))
        table = as_table(pairs)
        named = [name for name in table.names if name]
        if len(named) < 2:
            raise InputError("pairs need two columns of text")
        left, right = ("left", "right") if table.has("left") and table.has("right") else named[:2]
        columns = table.names[table.position(left)], table.names[table.position(right)]
        for column in () if (left, right) == ("left", "right") else columns:
            if table.rows and not any(map(str.isalpha, "".join(map(str, table.cells(column))))):
                raise InputError(f"pairs need two columns of text, and {column!r} has no letters")
        places: dict[Any, int] = {}
        flat = [
            places.setdefault(text, len(places))
            for c in columns
            for text in table.cells(c).tolist()
        ]
        numbers = np.array(flat, np.int64).reshape(2, -1).T
        words = [split(text) if isinstance(text, str) else [] for text in places]
        for number, (text, found) in enumerate(zip(places, words, strict=True)):
            if not 1 <= len(found) <= MAX_WORDS:
                row, side = np.argwhere(numbers == number)[0]
                problem = (
                    f"the text has more than {MAX_WORDS} words"
                    if found
                    else f"{text!r} is empty, or is not text with a word in it"
                )
                raise InputError(f"column {columns[side]!r}, {table.places([row])}: {problem}")
        return cls(table, columns, list(places), words, numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def ordered(self) -> np.ndarray:
        """`numbers`, each pair in alphabetical order, so that no result depends on the sides."""
        texts = np.array(self.texts, object)[self.numbers]
        return np.where(texts[:, :1] <= texts[:, 1:], self.numbers, self.numbers[:, ::-1])

    def identities(self) -> np.ndarray:
        """`numbers`, with one number for all texts that have the same words."""
        seen: dict[tuple[str, ...], int] = {}
        same = [seen.setdefault(tuple(words), len(seen)) for words in self.words]
        return np.array(same, np.int64)[self.numbers]
