"""Splits a smaller problem off a close approximation: a long part that uses only some columns.

If the rest of the formula is right, that part's values are those of a short law of its own.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from termwise.engine.programs import VARIABLE
from termwise.formula import Formula
from termwise.formula.tree import Constant, Tree, leaves, starts
from termwise.problem import Problem
from termwise.runtime.checkpoint import checkpointable

_SHORTEST = 9


class _Joins(NamedTuple):
    constant_free_share: str
    inverse: str
    neutral: float


_SUM, _PRODUCT = _Joins("add", "sub", 0.0), _Joins("mul", "div", 1.0)


@checkpointable
class Subproblem(NamedTuple):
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

    def substituted(self, program: np.ndarray) -> np.ndarray:
        """The whole program, with a solution of the smaller problem in the part's place."""
        program, is_variable = program.copy(), program["op"] == VARIABLE
        program["column"][is_variable] = self.columns[program["column"][is_variable]]
        return np.concatenate([self.before, program, self.after], dtype=program.dtype)


def _operands(tree: Tree, joins: _Joins) -> list[tuple[Tree, str]]:
    """The terms of a sum or the factors of a product, each with the operator that joins it on."""
    if tree[-1] not in joins[:2]:
        return [(tree, joins.constant_free_share)]
    middle, flipped = (
        starts(tree)[-2],
        {joins.constant_free_share: joins.inverse, joins.inverse: joins.constant_free_share},
    )
    right = _operands(tree[middle:-1], joins)
    if tree[-1] == joins.inverse:
        right = [(part, flipped[operator]) for part, operator in right]
    return _operands(tree[:middle], joins) + right


def _joined(operands: list[tuple[Tree, str]], joins: _Joins) -> Tree:
    (first, operator), *rest = sorted(
        operands, key=lambda pair: pair[1] != joins.constant_free_share
    )
    first = (
        first
        if operator == joins.constant_free_share
        else (Constant(joins.neutral), *first, operator)
    )
    return sum(((*part, operator) for part, operator in rest), first)


def _parts(tree: Tree) -> list[tuple[Tree, Tree, Tree]]:
    """Each subtree, and its terms or factors in the same columns, with what comes round them."""
    found = []
    for end, start in enumerate(starts(tree), 1):
        joins = _PRODUCT if tree[end - 1] in _PRODUCT[:2] else _SUM
        before, after, operands = tree[:start], tree[end:], _operands(tree[start:end], joins)
        found.append((before, tree[start:end], after))
        for columns in dict.fromkeys(frozenset(leaves(part)) for part, _ in operands):
            mine = [pair for pair in operands if columns >= set(leaves(pair[0]))]
            if others := [pair for pair in operands if pair not in mine]:
                pieces = _joined(others, joins), _joined(mine, joins)
                found.append((before + pieces[0], pieces[1], (joins.constant_free_share, *after)))
    return found


def draw_subproblem(
    whole: Problem, program: np.ndarray, random: np.random.Generator, most_columns: int = 0
) -> Subproblem | None:
    """A part with at most that many columns, or else with fewer than the program has."""
    tree = whole.formula(program).simplify().tree
    most = most_columns or len(leaves(tree)) - 1
    parts = [
        (before, part, after)
        for before, part, after in _parts(tree)
        if after and len(part) >= _SHORTEST and 0 < len(leaves(part)) <= most
    ]
    if not parts:
        return None
    weights = np.array([(len(part) / len(leaves(part))) ** 2 for _, part, _ in parts])
    pieces = parts[random.choice(len(parts), p=weights / weights.sum())]
    subproblem = Subproblem(*(whole.program(Formula(piece)) for piece in pieces))
    y = subproblem.problem(whole).y
    return subproblem if 0 < np.ptp(y) < 1e30 else None
