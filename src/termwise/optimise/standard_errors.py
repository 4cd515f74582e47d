"""Standard errors of a formula's constants, given its form."""

from dataclasses import replace

import numpy as np

from termwise.formula import Formula
from termwise.losses import Loss
from termwise.model.member import Estimate
from termwise.optimise.least_squares import ConstantOptimiser
from termwise.problem import Problem

_SINGULAR, _INVOLVED = 1e-11, 1e-3


def standard_errors(gram: np.ndarray, variance: float) -> list[float | None]:
    """From the products of the derivatives. None where others can stand in for a constant."""
    with np.errstate(all="ignore"):
        norms = np.sqrt(gram.diagonal()) + 1e-300
        strengths, directions = np.linalg.eigh(np.nan_to_num(gram / norms / norms[:, None]))
        weak = strengths < _SINGULAR
        errors = np.sqrt(variance * (directions[:, ~weak] ** 2 @ (1 / strengths[~weak]))) / norms
    known = (np.linalg.norm(directions[:, weak], axis=1) < _INVOLVED) & np.isfinite(errors)
    return [float(error) if ok else None for error, ok in zip(errors, known, strict=True)]


def _dispersion(problem: Problem, values: np.ndarray) -> float:
    """The mean square of a step, in the units of the system that `estimates` sets up."""
    loss, y = problem.loss, problem.y
    if loss.family == "huber":  # The slope of the loss is averaged over a window.
        loss = loss._replace(width=max(loss.width, 0.4)).rescaled_to(y, values)
        _, roots, steps = loss.step(y, values)
        curvature = np.average(roots**2 * (np.abs(steps) <= loss.scale), weights=problem.weights)
        pulls = roots**2 * steps
        return float(np.average(pulls**2, weights=problem.weights) / curvature**2)
    _, roots, steps = loss.step(y, values)
    return float(np.average((roots * steps) ** 2, weights=problem.weights))


def estimates(formula: Formula, problem: Problem, rows: int) -> tuple[Estimate, ...]:
    """In the order of the formula's text. The problem may be a sample of all the `rows` fitted."""
    is_robust = problem.loss.family == "huber"
    constants = ConstantOptimiser(formula, replace(problem, loss=Loss()) if is_robust else problem)
    values = constants.start
    if not 0 < len(values) < rows:
        return ()
    with np.errstate(all="ignore"):
        error, unit = constants.error(values), constants.unit
        local = constants.linearise(values, error)
        scaled = replace(problem, y=problem.y / unit)
        variance = _dispersion(scaled, problem.values(formula) / unit) / (rows - len(values))
        variance = 1 / rows if problem.loss.family == "logistic" else variance
        errors = standard_errors(local.H, variance / error / error)
    return tuple(
        Estimate(value, None if e is None else float(f"{e * scale:.4g}"))
        for value, e, scale in zip(values.tolist(), errors, local.scales, strict=True)
    )
