"""Splits a smaller problem off a close approximation: a long part that uses only some columns.

If the rest of the formula is right, that part's values are those of a short law of its own.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from termwise.engine.programs import VARIABLE
from termwise.formula import Formula
from termwise.formula.tree import Tree, leaves, starts, terms, total
from termwise.search.journal import recorded
from termwise.search.problem import Problem

_SHORTEST = 9


@recorded
class Split(NamedTuple):
    before: np.ndarray
    part: np.ndarray
    after: np.ndarray
    """One program, in three pieces."""

    @property
    def columns(self) -> np.ndarray:
        return np.unique(self.part["column"][self.part["op"] == VARIABLE])

    def problem(self, whole: Problem) -> Problem:
        y = whole.values(whole.formula(self.part))
        return replace(whole.only([whole.names[k] for k in self.columns]), y=y)

    def grafted(self, program: np.ndarray) -> np.ndarray:
        """The whole program, with a solution of the smaller problem in the part's place."""
        program, is_variable = program.copy(), program["op"] == VARIABLE
        program["column"][is_variable] = self.columns[program["column"][is_variable]]
        return np.concatenate([self.before, program, self.after], dtype=program.dtype)


def _parts(tree: Tree) -> list[tuple[Tree, Tree, Tree]]:
    """Each subtree, and each sum's terms in the same columns, with what comes before and after."""
    found = []
    for end, start in enumerate(starts(tree), 1):
        before, after, summands = tree[:start], tree[end:], terms(tree[start:end])
        for columns in dict.fromkeys(frozenset(leaves(term)) for term in summands):
            mine = [term for term in summands if columns >= set(leaves(term))]
            others = [term for term in summands if term not in mine]
            rest = (total(others), ("add",)) if others else ((), ())
            found.append((before + rest[0], total(mine), rest[1] + after))
    return found


def draw_split(whole: Problem, program: np.ndarray, random: np.random.Generator) -> Split | None:
    tree = whole.formula(program).simplify().tree
    used = len(leaves(tree))
    parts = [p for p in _parts(tree) if len(p[1]) >= _SHORTEST and len(leaves(p[1])) < used]
    if not parts:
        return None
    weights = np.array([(len(part) / len(leaves(part))) ** 2 for _, part, _ in parts])
    pieces = parts[random.choice(len(parts), p=weights / weights.sum())]
    split = Split(*(whole.program(Formula(piece)) for piece in pieces))
    y = split.problem(whole).y
    return split if 0 < np.ptp(y) < 1e30 else None
