"""Other ways to look at the same data, in one of which a law may be easy to find.

A transform applies an invertible function to the target, weighs errors absolutely or relatively,
and takes rows from everywhere or from one neighbourhood, in which a fast wave is a slow one.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from termwise.engine.programs import VARIABLE, encode
from termwise.formula import Formula
from termwise.formula.tree import Constant, Variable, substitute
from termwise.problem import Problem
from termwise.search.grammar import Grammar

TRANSFORMS = {
    ("y", "y"): 10,
    ("log(y)", "exp(y)"): 4,
    ("square(y)", "sqrt(y)"): 3,
    ("1/y", "1/y"): 2,
    ("1/square(y)", "1/sqrt(y)"): 1,
    ("sqrt(y)", "square(y)"): 1,
    ("exp(y)", "log(y)"): 2,
    ("asin(y)", "sin(y)"): 3,
    ("sin(y)", "asin(y)"): 1,
    ("cos(y)", "acos(y)"): 1,
}
"""Each function of the target and its inverse, and how often it is tried."""
_ROWS, _LOCAL_SHARE = (128, 128, 256), 0.25


class TargetTransform(NamedTuple):
    problem: Problem
    inverse: np.ndarray
    """The program that gives the target from its one variable, the transformed target."""

    def restored(self, program: np.ndarray) -> np.ndarray:
        at = int(np.argmax(self.inverse["op"] == VARIABLE))
        return np.concatenate(
            [self.inverse[:at], program, self.inverse[at + 1 :]], dtype=program.dtype
        )


@cache
def _parsed(texts: tuple[str, str]) -> tuple[Formula, Formula, Formula]:
    forward, inverse = map(Formula.parse, texts)
    return forward, forward.diff("y"), inverse


def relative(y: np.ndarray, quantile: float) -> np.ndarray:
    """Weights for relative error, except on values below that quantile of their sizes."""
    sizes = np.abs(y) / (np.abs(y).max() or 1.0)
    return 1 / np.maximum(sizes, max(np.quantile(sizes, quantile), 1e-6)) ** 2


def reweighted(problem: Problem, factors: np.ndarray) -> Problem:
    weights = problem.weights * factors
    return replace(problem, weights=weights / weights.mean())


def relatively(problem: Problem) -> Problem:
    """Weighted for relative error, except near zero if the target changes sign."""
    crosses = problem.y.min() <= 0 <= problem.y.max()
    return reweighted(problem, relative(problem.y, 0.1 * crosses))


def _rows(problem: Problem, random: np.random.Generator) -> np.ndarray:
    count, rows = random.choice(_ROWS), random.permutation(len(problem.y))
    if random.random() < _LOCAL_SHARE:
        offsets = problem.columns - problem.columns[:, rows[:1]]
        offsets /= problem.columns.std(axis=1, keepdims=True) + 1e-300
        distances = np.einsum(
            "ij,ij,i->j", offsets, offsets, random.exponential(size=len(offsets)) ** 2
        )
        reach = max(round(len(rows) * random.uniform(0.05, 0.3)), _ROWS[0])
        rows = random.permutation(np.argsort(distances, kind="stable")[:reach])
    return rows[:count]


def draw_transform(whole: Problem, grammar: Grammar, seed: int) -> TargetTransform:
    random = np.random.default_rng(seed)
    problem = whole.rows(_rows(whole, random))
    choices = [texts for texts, count in TRANSFORMS.items() for _ in range(count)]
    with np.errstate(all="ignore"):
        while True:
            texts = choices[random.integers(len(choices))]
            forward, slope, inverse = _parsed(texts)
            origin, unit = 0.0, 1.0
            if "asin" in texts[0] and (np.abs(whole.y).max() > 1 or random.random() < 0.3):
                origin, unit = (whole.y.max() + whole.y.min()) / 2, np.ptp(whole.y) / 1.9999
            elif texts[0].startswith(("log", "sq", "1/sq")) and np.median(problem.y) < 0:
                unit = -1.0
            y = (problem.y - origin) / unit
            target = forward.evaluate({"y": y})
            back = inverse.evaluate({"y": target})
            usable = np.isclose(back, y, 1e-6, 0) & (np.abs(target) < 1e12)
            if texts[0] == "y" or (usable.mean() > 0.9 and grammar.allows(inverse)):
                break
        if texts[0] != "y":
            problem, y, target = problem.rows(usable), y[usable], target[usable]
        style, floor = random.integers(4), random.uniform(0.05, 0.6)
        factors = (
            relative(target if style == 1 else problem.y, floor) if style % 2 else np.ones(len(y))
        )
        if style >= 2:  # Errors count as they would in the target itself.
            factors = factors / (slope.evaluate({"y": y}) ** 2 + 1e-100)
            factors = np.clip(factors, 1e-100, np.quantile(factors, 0.9) + 1e-100)
    outer = (Variable("y"), Constant(unit), "mul", Constant(origin), "add")
    program = encode(substitute(outer, {"y": inverse.tree}), ["y"])
    return TargetTransform(reweighted(replace(problem, y=target), factors), program)
