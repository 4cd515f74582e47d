"""Hashes of rows, and a small sketch of a table's by which its rows are known again."""

import re
from collections.abc import Iterable

import numpy as np

from termwise.errors import InputError

_KEPT = 128
"""The sketch holds this many of the least hashes, as in bottom-k MinHash."""
_BY_CHANCE, _SEEN = 0.05, 0.2
"""The most of a table's rows that may repeat if it is to have a sketch, and the share of other
rows that must then be among them to count as more than chance."""


def row_hashes(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """64 bits for each row of these columns of numbers, by SplitMix64's mixing."""
    hashes = np.zeros(rows, np.uint64)
    for column in columns:
        numbers = np.where(np.isnan(column), np.nan, column + 0.0)
        hashes += np.asarray(numbers, np.float64).view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
    return hashes


def _short_hashes(columns: list[np.ndarray]) -> np.ndarray:
    """In order, each once. Saving a table may change its numbers' last digits."""
    rounded = (np.ldexp(np.round(m * 2**20), e) for m, e in map(np.frexp, columns))
    with np.errstate(over="ignore"):
        return np.unique(row_hashes(rounded, len(columns[-1])) >> np.uint64(32))


def fingerprint(columns: list[np.ndarray]) -> str:
    """In hexadecimal. Empty if rows repeat so often that new ones would match by chance."""
    hashes = _short_hashes(columns)
    is_telling = len(hashes) >= (1 - _BY_CHANCE) * len(columns[-1])
    return hashes[:_KEPT].astype(">u4").tobytes().hex() * is_telling


def checked(sketch: str) -> str:
    if not re.fullmatch("([0-9a-f]{8})*", sketch):
        raise InputError("it is damaged: its 'fingerprint' is not a run of hashes")
    return sketch


def were_seen(sketch: str, columns: list[np.ndarray]) -> bool:
    """Whether many of these rows were in the table of that fingerprint."""
    kept, hashes = np.frombuffer(bytes.fromhex(sketch), ">u4"), _short_hashes(columns)
    testable = hashes[hashes <= kept[-1]] if len(kept) == _KEPT else hashes
    return bool(np.isin(testable, kept).sum() > max(_SEEN * len(testable), 2))
