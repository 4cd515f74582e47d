"""Laws in which a function of the target is a polynomial of the second degree: a linear problem."""

from itertools import combinations_with_replacement

import numpy as np

from termwise.formula import Formula
from termwise.formula.tree import Constant, Tree, Variable, compute, substitute, total
from termwise.problem import Problem
from termwise.search.laws.transforms import TRANSFORMS

_MOST_COLUMNS, _ROWS, _CLOSE = 12, 400, 1e-4


def polynomial_laws(whole: Problem) -> list[Formula]:
    """Only those that are all but exact, without the terms that they do not need."""
    problem, found = whole.rows(slice(_ROWS)), []
    leaves = list(map(Variable.of, problem.names))
    if len(leaves) > _MOST_COLUMNS or len(problem.y) < (len(leaves) + 2) ** 2:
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
