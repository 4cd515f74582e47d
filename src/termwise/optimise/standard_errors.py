"""Standard errors of a formula's constants, given its form."""

from dataclasses import replace

import numpy as np

from termwise.losses import Loss
from termwise.model.member import Estimate
from termwise.optimise.least_squares import ConstantOptimiser
from termwise.problem import Problem

_SINGULAR, _INVOLVED = 1e-11, 1e-3
"""A direction this weak is unknown, and so is each constant with this large a part in it."""
_WINDOW = 0.4
"""In robust deviations."""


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
    if loss.is_robust:  # The slope of the loss is averaged over a window.
        loss = replace(loss, width=max(loss.width, _WINDOW)).rescaled_to(y, values)
        _, roots, steps = loss.step(y, values)
        curvature = np.average(roots**2 * (np.abs(steps) <= loss.scale), weights=problem.weights)
        pulls = roots**2 * steps
        return float(np.average(pulls**2, weights=problem.weights) / curvature**2)
    _, roots, steps = loss.step(y, values)
    return float(np.average((roots * steps) ** 2, weights=problem.weights))


def estimates(constants: ConstantOptimiser, values: np.ndarray, rows: int) -> tuple[Estimate, ...]:
    """The optimiser's problem may be a sample of all the `rows` that were fitted."""
    problem, formula = constants.problem, constants.formula(values)
    if problem.loss.is_robust:
        constants = ConstantOptimiser(
            formula, replace(problem, loss=Loss()), places=constants.places
        )
    if not 0 < len(values) < rows:
        return ()
    with np.errstate(all="ignore"):
        error, unit = constants.error(values), constants.unit
        local = constants.linearise(values, error)
        scaled = replace(problem, y=problem.y / unit)
        variance = _dispersion(scaled, problem.values(formula) / unit) / (rows - len(values))
        variance = 1 / rows if problem.loss.is_binary else variance
        errors = standard_errors(local.H, variance / error / error)
    return tuple(
        Estimate(value, None if e is None else float(f"{e * scale:.4g}"))
        for value, e, scale in zip(values.tolist(), errors, local.scales, strict=True)
    )
