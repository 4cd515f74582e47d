"""Fits the named constants of a formula, such as `a*exp(-k*t)`, from many starting points."""

from collections.abc import Mapping, Sequence

import numpy as np

from termwise.formula import Formula
from termwise.formula.tree import Constant, Variable, substitute
from termwise.optimise.least_squares import ConstantOptimiser
from termwise.problem import Problem

_DRAWS, _STARTS, _SCREENING_ROWS = 4000, 8, 200
"""Values are drawn, the best by error and by shape are descended from, on this many rows."""
_SCATTER = 1.2
"""The deviation of a draw's logarithm round the scale that it was drawn for."""
_SCREENING_ITERATIONS, _ITERATIONS = 40, 2000
_SCREENING_TOLERANCE, _TOLERANCE = 1e-4, 1e-14
_TIE = 1.0001
"""Of starts whose errors are this close, the plainest is kept."""


def named_optimiser(formula: Formula, names: Sequence[str], problem: Problem) -> ConstantOptimiser:
    """One value serves every place at which its name stands."""
    places = [[at for at, n in enumerate(formula.tree) if n == Variable(name)] for name in names]
    numeric = Formula(substitute(formula.tree, dict.fromkeys(names, (Constant(1.0),))))
    return ConstantOptimiser(numeric, problem, places=places)


def _starts(
    formula: Formula, names: Sequence[str], problem: Problem, initial: Mapping[str, float]
) -> np.ndarray:
    """Ones, and the best of many draws on the scales of the target and the columns."""
    random = np.random.default_rng(0)
    ins = np.array([np.abs(problem.by_name.get(x.key, 1)).mean() or 1 for x in formula.leaves])
    out = np.abs(problem.y).mean() or 1
    scales = np.r_[np.ones(len(ins)), ins, 1 / ins, out / ins, np.full(len(ins), out)]
    shape = len(names), _DRAWS
    draws = random.choice(scales, shape) * random.lognormal(0, _SCATTER, shape)
    draws *= random.choice([1, 1, -1], shape)
    draws[:, 0] = 1.0
    for name, value in initial.items():
        draws[names.index(name)] = value
    values = formula.evaluate(problem.by_name | dict(zip(names, draws[:, :, None], strict=True)))
    values = values + np.zeros(len(problem.y))
    errors = problem.loss.step(problem.y, problem.shifted(values))[0] @ problem.weights
    values -= values.mean(axis=1, keepdims=True)
    likeness = np.abs(values @ (problem.y - problem.y.mean())) / np.linalg.norm(values, axis=1)
    by_error = np.argsort(errors, kind="stable")[:_STARTS]
    by_shape = np.argsort(-np.nan_to_num(likeness, posinf=0), kind="stable")[:_STARTS]
    starts = draws[:, np.r_[0, by_error, by_shape]].T
    return starts[np.sort(np.unique(starts, axis=0, return_index=True)[1])]


def fit_named(
    formula: Formula,
    names: Sequence[str],
    problem: Problem,
    initial: Mapping[str, float] | None = None,
) -> tuple[Formula, np.ndarray]:
    """The formula with numbers for those names, and the numbers."""
    if not names:
        return formula, np.empty(0)
    few = problem.rows(np.random.default_rng(0).permutation(len(problem.y))[:_SCREENING_ROWS])
    screener, optimiser = (named_optimiser(formula, names, rows) for rows in (few, problem))
    with np.errstate(all="ignore"):
        starts = _starts(formula, names, few, initial or {})
    trials = [screener.fit(_SCREENING_ITERATIONS, _SCREENING_TOLERANCE, s)[:2] for s in starts]
    least = min(error for _, error in trials)
    best = next(values for values, error in trials if error <= _TIE * least + screener.exact_error)
    values = optimiser.fit(_ITERATIONS, _TOLERANCE, best)[0]
    return optimiser.formula(values), values
