"""Fits a Model by SyRe."""

import numpy as np

from termwise.data.dataset import Dataset
from termwise.formula import Formula
from termwise.formula.tree import Constant, total
from termwise.model import Model
from termwise.runtime.resources import Resources
from termwise.search.rescaling import Rescaling
from termwise.search.syre import Settings, search


def fit_syre(data: Dataset, settings: Settings, resources: Resources) -> tuple[Model, np.ndarray]:
    """The model, and the best fitness in each generation.

    A correlation has no scale, so a straight line carries the evolved formula onto the target's.
    """
    rescaling = Rescaling.of(data.problem)
    problem = rescaling.problem(data.problem)
    program, history = search(problem, settings, resources.seed, resources.progress)
    evolved = problem.formula(program)
    values, weights = evolved.evaluate(problem.by_name), problem.weights
    offset, parts = float(np.average(problem.y, weights=weights)), []
    if np.isfinite(values).all() and np.ptp(values) > 0:
        (variance, covariance), _ = np.cov(values, problem.y, aweights=weights)
        # Outliers can tilt the line downwards, which would reverse the ranks that were evolved.
        slope = float(abs(covariance) if history[-1] > 0 else covariance) / float(variance)
        offset -= slope * float(np.average(values, weights=weights))
        parts = [(Constant(slope), *evolved.tree, "mul")]
    formula = rescaling.restore(Formula(total([*parts, (Constant(offset),)]))).simplify()
    member = data.member(formula)
    return data.model("syre", member, [member]), history
