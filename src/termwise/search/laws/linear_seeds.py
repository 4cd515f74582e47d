"""Starting formulas from linear regressions: products of powers, and quadratics."""

from itertools import combinations_with_replacement

import numpy as np

from termwise.formula import Formula
from termwise.formula.rewrite import product_of
from termwise.formula.tree import Constant, Tree, Variable, compute, substitute, total
from termwise.problem import Problem
from termwise.search.laws.transforms import TRANSFORMS

_MOST_COLUMNS, _LEAST_POWER, _MOST_POWER = 40, 0.05, 20
_QUADRATIC_COLUMNS, _ROWS, _CLOSE = 12, 400, 1e-4
"""A quadratic is tried on so many columns and rows, and kept if its error is this small a share."""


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
        exponents * (abs(exponents) > _LEAST_POWER),
    ):
        level = np.average(target - powers @ logs, weights=roots**2 + 1e-300)
        if abs(level) < 80 and np.abs(powers).max() < _MOST_POWER:
            bases = [(Variable.of(problem.names[k]),) for k in usable]
            factors = dict(zip(bases, powers.tolist(), strict=True))
            tree = (Constant(float(sign * np.exp(level))), *product_of(1.0, factors), "mul")
            found.append(Formula(tree))
    return list(dict.fromkeys(found))


def polynomial_laws(whole: Problem) -> list[Formula]:
    """Those in which a function of the target is a quadratic, without needless terms."""
    problem, found = whole.rows(slice(_ROWS)), []
    leaves = list(map(Variable.of, problem.names))
    if len(leaves) > _QUADRATIC_COLUMNS or len(problem.y) < (len(leaves) + 2) ** 2:
        return []
    terms: list[Tree] = [(Constant(1.0),), *((leaf,) for leaf in leaves)]
    terms += [(*pair, "mul") for pair in combinations_with_replacement(leaves, 2)]
    design = np.array([compute(t, np, problem.by_name) + 0 * problem.y for t in terms]).T
    norms = np.linalg.norm(design, axis=0) + 1e-300
    for forward, inverse in (map(Formula.parse, texts) for texts in TRANSFORMS):
        target = forward.evaluate({"y": problem.y})
        if not np.abs(target).max() < 1e30:
            continue
        parts = np.linalg.lstsq(design / norms, target, rcond=1e-12)[0]
        parts *= np.abs(parts) > _CLOSE * np.linalg.norm(target - target.mean())
        if np.std(design / norms @ parts - target) < _CLOSE * target.std():
            pairs = zip((parts / norms).tolist(), terms, strict=True)
            polynomial = total([(Constant(c), *term, "mul") for c, term in pairs if c])
            found.append(Formula(substitute(inverse.tree, {"y": polynomial})))
    return found
