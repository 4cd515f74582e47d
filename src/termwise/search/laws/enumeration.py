"""Lists expressions in order of their number of operators, by their values on a few rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from termwise.formula.tree import Tree, compute, leaves

_LARGEST, _FLATTEST = 1e40, 1e-7
_LEAST_SHARE = 0.08
"""A last level of which less than this would fit is not begun."""


class ExpressionBank(NamedTuple):
    """Entry `k` is `rules[k]` applied to the entries `a[k]` and `b[k]`. The first have no rule."""

    values: np.ndarray
    rules: np.ndarray
    a: np.ndarray
    b: np.ndarray
    operators: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "ExpressionBank":
        none = np.full(len(values), -1)
        return cls(values, none, none, none, none + 1)

    def level(self, operators: int) -> range:
        return range(*np.searchsorted(self.operators, [operators, operators + 1]))

    def taken(self, chosen: np.ndarray) -> "ExpressionBank":
        return ExpressionBank(*(field[chosen] for field in self))


def fingerprints(values: np.ndarray) -> np.ndarray:
    """A number for each row, which rows that differ only by rounding nearly always share."""
    mixed = np.einsum("ij,j->i", values, np.sqrt(np.arange(2.0, values.shape[1] + 2)))
    return mixed.view(np.int64) >> 16


def _level(
    bank: ExpressionBank,
    rules: Sequence[Tree],
    partners: ExpressionBank | None,
    room: int,
    random: np.random.Generator,
) -> tuple[list[ExpressionBank], bool]:
    """The entries with one operator more, or about `room` of them; and whether that is all."""
    level, others = int(bank.operators[-1]), partners or bank
    blocks = []
    for number, rule in enumerate(rules):
        if len(leaves(rule)) == 1:
            blocks.append((number, bank.level(level), range(1)))
        else:
            shares = range(level + 1 if partners else level // 2 + 1)
            blocks += [(number, bank.level(level - k), others.level(k)) for k in shares]
    share, found = room / sum(len(a) * len(b) for _, a, b in blocks), []
    for number, lefts, rights in blocks if share > _LEAST_SHARE else ():
        count = len(lefts) * len(rights)
        a, b = np.divmod(random.choice(count, int(min(share, 1) * count), False), len(rights) or 1)
        a, b = a + lefts.start, b + rights.start
        values = compute(rules[number], np, {"a": bank.values[a], "b": others.values[b]})
        size, spread = np.einsum("ij,ij->i", values, values), values - values[:, :1]
        is_usable = np.einsum("ij,ij->i", spread, spread) > _FLATTEST**2 * size
        made = ExpressionBank(values, np.full(len(a), number), a, b, np.full(len(a), level + 1))
        found.append(made.taken(is_usable & (size < _LARGEST**2)))
    return found, share >= 1


def enumerate_expressions(
    starts: np.ndarray,
    rules: Sequence[Tree],
    partners: ExpressionBank | None,
    most: int,
    random: np.random.Generator,
) -> ExpressionBank:
    """What the rules make of the `starts`, as `a`, with the `partners` or themselves as `b`."""
    bank, is_whole = ExpressionBank.of(starts), True
    known = fingerprints(starts)
    with np.errstate(all="ignore"):
        while is_whole:
            count = len(bank.values)
            found, is_whole = _level(bank, rules, partners, max(most - count, 0), random)
            prints = np.concatenate([known, *(fingerprints(each.values) for each in found)])
            is_new = np.zeros(len(prints), bool)
            is_new[np.unique(prints, return_index=True)[1]] = is_new[:count] = True
            ends = np.cumsum([count, *(len(each.values) for each in found)])
            for k, chosen in enumerate(np.split(is_new, ends)[1:-1]):
                found[k] = found[k].taken(chosen)
            bank = ExpressionBank(*map(np.concatenate, zip(bank, *found, strict=True)))
            known, is_whole = prints[is_new], is_whole and len(bank.values) > count
    return bank
