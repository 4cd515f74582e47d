"""Products of powers of the columns, from a straight line through their logarithms."""

import numpy as np

from termwise.formula import Formula
from termwise.formula.rewrite import product_of
from termwise.formula.tree import Constant, Variable
from termwise.problem import Problem

_MOST_COLUMNS = 40


def _exponents(logs: np.ndarray, target: np.ndarray, roots: np.ndarray) -> np.ndarray:
    design = np.vstack([logs, np.ones(len(target))]).T * roots[:, None]
    return np.linalg.lstsq(design, target * roots, rcond=1e-9)[0][:-1]


def power_laws(problem: Problem) -> list[Formula]:
    """The best product with whole exponents, with halves, and with any; none if none applies."""
    sign = np.sign(np.median(problem.y))
    problem = problem.rows(problem.y * sign > 0)
    usable = np.flatnonzero((problem.columns > 0).all(axis=1))
    if not 0 < len(usable) <= min(_MOST_COLUMNS, len(problem.y) - 2):
        return []
    logs, target = np.log(problem.columns[usable]), np.log(sign * problem.y)
    # Noise that is added to the target swamps the logarithms of its least values.
    roots = np.sqrt(problem.weights) * np.exp(np.minimum(target - np.median(target), 0))
    exponents, found = _exponents(logs, target, roots), []
    for powers in (
        exponents.round(),
        (2 * exponents).round() / 2,
        exponents * (abs(exponents) > 0.05),
    ):
        level = np.average(target - powers @ logs, weights=roots**2 + 1e-300)
        if abs(level) < 80 and np.abs(powers).max() < 20:
            bases = [(Variable.of(problem.names[k]),) for k in usable]
            factors = dict(zip(bases, powers.tolist(), strict=True))
            tree = (Constant(float(sign * np.exp(level))), *product_of(1.0, factors), "mul")
            found.append(Formula(tree))
    return list(dict.fromkeys(found))
