"""Rows that are copies of others: they weigh in the loss, but add no evidence."""

import warnings

import numpy as np

from termwise.data.blocks import Block, numbered
from termwise.errors import DataWarning
from termwise.model.fingerprint import row_hashes

_BEYOND_CHANCE = 10
"""How many times more often than independent columns would make them, inputs must repeat."""
_MEASURED = 20
"""A column with this many different numbers is a measurement, and not a choice among a few."""
_SAME_TARGET = 0.8
"""The least share of the pairs of rows with equal inputs that have equal targets too."""


def _codes(values: np.ndarray) -> np.ndarray:
    return numbered(values)[1] if values.dtype == object else values


def _counts(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_counts=True)[1]


def _pairs(counts: np.ndarray) -> float:
    return float(counts @ (counts - 1.0))


def _are_copies(block: Block, counts: np.ndarray, input_counts: np.ndarray) -> bool:
    """In a table of few possible rows, equal rows are separate observations."""
    if _pairs(counts) < _SAME_TARGET * _pairs(input_counts):
        return bool(np.gcd.reduce(counts) > 1 and counts.max() <= 10)  # A table, several times.
    chance, rows = 1.0, len(block.y)
    for values in block.inputs.values():
        column_counts = _counts(_codes(values))
        if len(column_counts) >= _MEASURED and object not in (values.dtype, block.y.dtype):
            return True
        chance *= float(np.sum((column_counts / rows) ** 2))
    return _pairs(input_counts) > _BEYOND_CHANCE * chance * rows * (rows - 1)


def merge_copies(block: Block) -> Block:
    """Each row once, with the weight of all its copies, so that no validation divides them."""
    rows = len(block.y)
    if block.y.dtype != object and len(_counts(block.y)) == rows:
        return block
    groups = [] if block.groups is None else [block.groups]
    inputs = row_hashes(map(_codes, [*block.inputs.values(), *groups]), rows)
    hashes = inputs ^ row_hashes([_codes(block.y)], rows)
    _, firsts, originals, counts = np.unique(hashes, True, True, True)
    if not 3 <= len(firsts) < rows or not _are_copies(block, counts, _counts(inputs)):
        return block
    message = f"{rows - len(firsts):,} rows repeat others, so they add weight but no evidence"
    warnings.warn(message, DataWarning, stacklevel=2)
    merged = block.take(firsts)._replace(weights=np.bincount(originals, block.weights))
    return merged.take(np.argsort(firsts))
