"""Pairs of texts, from a list, an array, a frame or a file's table."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from termwise.errors import DataWarning, InputError
from termwise.similarity.columns import SIDES, text_columns
from termwise.similarity.words import Splitter, split
from termwise.tables.table import Table, as_table

MAX_WORDS = 500


@dataclass(frozen=True)
class Pairs:
    """The rows of a table that have both of their texts."""

    table: Table
    columns: tuple[str, str]
    """The table's two columns of text."""
    present: np.ndarray
    """For each of the table's rows, whether it is one of the pairs."""
    split: Splitter
    texts: list[str]
    """Each distinct text once."""
    words: list[list[str]]
    numbers: np.ndarray
    """A row for each pair: its left and its right text's place in `texts`."""

    @classmethod
    def of(cls, pairs: Any, split: Splitter = split) -> "Pairs":
        if isinstance(pairs, Pairs):
            return pairs
        if isinstance(pairs, list | tuple | zip):
            rows = list(pairs)
            if any(isinstance(row, str) or len(row) != 2 for row in rows):
                raise InputError("each pair must be two texts, as in [('car', 'bicycle')]")
            sides = [np.array([row[side] for row in rows], object) for side in (0, 1)]
            pairs = Table(SIDES, sides, len(rows))
        table = as_table(pairs)
        columns = text_columns(table)
        places: dict[str, int] = {}
        flat = [
            places.setdefault(text if isinstance(text, str) else "", len(places))
            for c in columns
            for text in table.cells(c).tolist()
        ]
        numbers, words = np.array(flat, np.int64).reshape(2, -1).T, list(map(split, places))
        lengths = np.array(list(map(len, words)), np.int64)[numbers]
        present = lengths.min(axis=1) > 0
        faults = {
            f"the text has more than {MAX_WORDS} words": lengths > MAX_WORDS,
            "the text is empty, or has no word in it": (lengths == 0) & ~present.any(),
        }
        for problem, where in faults.items():
            for row, side in np.argwhere(where)[:1]:
                raise table.fault(columns[side], row, problem)
        if not present.all():
            lost = table.places(np.flatnonzero(~present))
            message = f"a text is empty, or has no word in it, so there is no result for {lost}"
            warnings.warn(message, DataWarning, stacklevel=3)
        return cls(table, columns, present, split, list(places), words, numbers[present])

    def pick(self, table: Table, name: str) -> np.ndarray:
        """The pairs' numbers from a column that has a row for each of `self.table`'s."""
        values = table.unchecked(name, gaps=not self.present.all())
        return table.finite(name, np.where(self.present, values, 0.0), gaps=False)[self.present]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value for each pair to one for each row, with NaN where a text is missing."""
        rows = np.full(len(self.present), np.nan)
        rows[self.present] = values
        return rows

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
