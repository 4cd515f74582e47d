"""Looks a law up: short expressions of the columns meet the target with operators inverted.

Each side is listed once, and a tree of nearest neighbours finds the pairs that a straight line
joins. So the pairs that are compared number the product of the lists' lengths, at the cost of
their sum. It finds deep nests of functions, towards which no series of better fits leads.
"""

from functools import cache

import numpy as np

from termwise.formula import Formula
from termwise.formula.tree import Constant, Tree, Variable, substitute
from termwise.problem import Problem
from termwise.search.grammar import Grammar
from termwise.search.laws.enumeration import ExpressionBank, enumerate_expressions, fingerprints

_FORMS = (
    *("square(a)", "sqrt(a)", "exp(a)", "log(a)", "sin(a)", "cos(a)", "1/a"),
    *("a + b", "a - b", "b - a", "a*b", "a/b", "b/a"),
)
_INVERSIONS = {
    "sqrt(a)": "square(a)",
    "square(a)": "sqrt(a)",
    "log(a)": "exp(a)",
    "exp(a)": "log(a)",
    "asin(a)": "sin(a)",
    "acos(a)": "cos(a)",
    "1/a": "1/a",
    "-a": "-a",
    "a - b": "a + b",
    "a + b": "a - b",
    "a/b": "a*b",
    "a*b": "a/b",
}
"""What is done to the target, and what undoes that."""
_ROWS, _ENTRIES, _MATCHES, _AT_ONCE = 16, 240_000, 24, 4096
_NUDGE, _FAINT, _SPIKE = 1e-8, 0.01, 0.92
"""A inverted target is passed over if a nudge of the target moves its shape this many times as
much, or if one row is this share of its shape. Either would match almost anything."""
_OPERATOR_NATS = 0.5
"""What an operator must earn, in the logarithm of the gap between two shapes."""


@cache
def _tree(text: str) -> Tree:
    return Formula.parse(text).tree


def _shapes(values: np.ndarray) -> np.ndarray:
    """Each row with the same offset, length and sign as any straight line of it."""
    centred = values - values.mean(axis=1, keepdims=True)
    signs = np.einsum("ij,j->i", centred, np.sqrt(np.arange(values.shape[1])))
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred)) + 1e-150
    centred /= np.copysign(lengths, signs)[:, None]
    return centred


class ExpressionIndex:
    def __init__(self, problem: Problem, grammar: Grammar) -> None:
        from scipy.spatial import KDTree

        self.names = problem.names
        self.forms = [_tree(text) for text in _FORMS if grammar.allows(Formula(_tree(text)))]
        self.inversions = [
            (_tree(text), _tree(back))
            for text, back in _INVERSIONS.items()
            if grammar.allows(Formula(_tree(back)))
        ]
        columns = problem.columns[:, :_ROWS]
        self.bank = enumerate_expressions(
            columns, self.forms, None, _ENTRIES, np.random.default_rng(0)
        )
        shapes = _shapes(self.bank.values)
        self.distinct = np.unique(fingerprints(shapes), return_index=True)[1]
        self.neighbours = KDTree(shapes[self.distinct], 32, balanced_tree=False)

    def _expression(self, at: int) -> Tree:
        rule, a, b = (int(field[at]) for field in self.bank[1:4])
        if rule < 0:
            return (Variable.of(self.names[at]),)
        return substitute(self.forms[rule], {"a": self._expression(a), "b": self._expression(b)})

    def _law(self, inverted: ExpressionBank, at: int, entry: int) -> Formula:
        u, v = self.bank.values[entry], inverted.values[at, :_ROWS]
        slope = np.sum((u - u.mean()) * v) / np.sum((u - u.mean()) ** 2)
        offset = v.mean() - slope * u.mean()
        tree = self._expression(entry)
        tree += (Constant(float(slope)), "mul") * bool(abs(slope - 1) > 1e-7)
        tree += (Constant(float(offset)), "add") * bool(abs(offset) > 1e-7 * v.std())
        while inverted.rules[at] >= 0:
            operands = {"a": tree, "b": self._expression(inverted.b[at])}
            tree, at = substitute(self.inversions[inverted.rules[at]][1], operands), inverted.a[at]
        return Formula(tree)

    def _hits(self, values: np.ndarray, start: int, tolerance: float) -> tuple[np.ndarray, ...]:
        """The inverted targets that have a near entry, those entries, and the gaps between them."""
        shapes = _shapes(values[:, :_ROWS])
        moves = np.linalg.norm(_shapes(values[:, _ROWS:]) - shapes, axis=1) / _NUDGE
        asked = np.flatnonzero((moves > _FAINT) & (np.abs(shapes).max(axis=1) < _SPIKE))
        gaps, nearest = self.neighbours.query(shapes[asked], eps=1, distance_upper_bound=tolerance)
        asked, nearest, gaps = (each[gaps < tolerance] for each in (asked, nearest, gaps))
        return start + asked, self.distinct[nearest], gaps / np.minimum(moves[asked], 1)

    def matches(self, y: np.ndarray, tolerance: float, most: int, seed: int) -> list[Formula]:
        """The best formulas within that relative error, from about `most` inverted targets."""
        y, random = y[:_ROWS], np.random.default_rng(seed)
        nudged = y * (1 + _NUDGE * random.standard_normal(_ROWS))
        partners = self.bank.taken(np.arange(min(len(self.bank.a), most // 4)))
        partners = partners._replace(values=np.tile(partners.values, 2))
        rules = [rule for rule, _ in self.inversions]
        inverted = enumerate_expressions(np.r_[y, nudged][None], rules, partners, most, random)
        hits = [
            self._hits(inverted.values[start : start + _AT_ONCE], start, tolerance)
            for start in range(0, len(inverted.values), _AT_ONCE)
        ]
        asked, entries, gaps = map(np.concatenate, zip(*hits, strict=True))
        costs = np.log(gaps + 1e-9)
        costs += _OPERATOR_NATS * (inverted.operators[asked] + self.bank.operators[entries])
        best = np.argsort(costs, kind="stable")[:_MATCHES]
        return [self._law(inverted, asked[k], entries[k]) for k in best]
