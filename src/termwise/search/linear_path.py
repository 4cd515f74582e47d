"""Linear formulas that follow a ridge regression with fewer and fewer columns.

They keep its shrinkage, and in float64 they can tell apart columns that are all but collinear.
"""

import numpy as np

from termwise.formula import Formula
from termwise.formula.tree import Constant, Tree, Variable, total
from termwise.optimise.ridge import Ridge
from termwise.problem import Problem

_ROWS, _COLLINEAR = 4096, 1e-12


def linear_path(whole: Problem, ridge: Ridge, max_size: int) -> list[Formula]:
    """By forward selection against the ridge's own values, smallest first."""
    problem, used = whole.rows(slice(_ROWS)), np.flatnonzero(ridge.slopes)
    values = ridge.intercept + ridge.slopes @ problem.columns
    weights = problem.weights * problem.loss.step(problem.y, problem.shifted(values))[1] ** 2
    centres = np.average(problem.columns[used], axis=1, weights=weights)
    design = (problem.columns[used] - centres[:, None]) * np.sqrt(weights)
    gram = design @ design.T
    products, left, chosen, path = gram @ ridge.slopes[used], gram.copy(), [], []
    shared, mean = products.copy(), np.average(values, weights=weights)
    while (is_free := left.diagonal() > _COLLINEAR * gram.diagonal()).any():
        chosen.append(k := int(np.argmax(is_free * shared**2 / (np.abs(left.diagonal()) + 1e-300))))
        slopes = np.linalg.solve(gram[np.ix_(chosen, chosen)], products[chosen])
        # Rounded, they are the same for any number of BLAS threads.
        numbers = [float(f"{v:.9g}") for v in (*slopes, mean - slopes @ centres[chosen])]
        leaves = [Variable.of(problem.names[at]) for at in used[chosen]]
        parts: list[Tree] = [(Constant(c), x, "mul") for c, x in zip(numbers, leaves, strict=False)]
        if (formula := Formula(total([*parts, (Constant(numbers[-1]),)]))).size > max_size:
            break
        path.append(formula)
        shared = shared - left[k] * shared[k] / left[k, k]
        left = left - np.outer(left[k], left[k]) / left[k, k]
    return path
