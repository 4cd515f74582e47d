"""A linear model under any loss, with the ridge penalty that does best on rows left out."""

from typing import NamedTuple

import numpy as np

from termwise.problem import Problem

_PENALTIES = 10.0 ** np.arange(3.5, -8, -0.5)
"""On standardised columns, in rows' worth of evidence that a slope is zero."""
_MOST_COLUMNS, _MOST_CELLS, _COMPONENT_ROWS = 400, 2**21, 1024
"""Beyond these, only the first rows are used, and the principal components of the very first."""
_ITERATIONS, _PATIENCE = 4, 4
"""Reweightings for each penalty, and the worse penalties after which no smaller is tried."""
_INTERPOLATING = 0.99
"""At this mean leverage, the errors on rows left out are mostly rounding."""
_LONGEST_STEP = 4.0
"""On the scale of a link."""


class Ridge(NamedTuple):
    slopes: np.ndarray
    intercept: float
    left_out: np.ndarray
    """Each row's value, offset included, had that row been left out of the fit."""

    def values(self, rows: Problem) -> np.ndarray:
        return rows.shifted(self.intercept + self.slopes @ rows.columns)


def _components(columns: np.ndarray) -> np.ndarray:
    """They are chosen without the target, which would flatter the errors on rows left out."""
    first = columns[:, :_COMPONENT_ROWS]
    strengths, directions = (part[..., -_MOST_COLUMNS:] for part in np.linalg.eigh(first.T @ first))
    is_real = strengths > 1e-12 * strengths[-1]
    return (first @ directions[:, is_real] / np.sqrt(strengths[is_real])).T


def fit_ridge(whole: Problem) -> Ridge:
    problem = whole.rows(slice(_MOST_CELLS // min(len(whole.names), _MOST_COLUMNS)))
    y, weights, loss = problem.y, problem.weights, problem.loss
    centre, scale = problem.columns.mean(axis=1), problem.columns.std(axis=1)
    scale[scale == 0] = np.inf
    standard = (problem.columns - centre[:, None]) / scale[:, None]
    basis = _components(standard) if len(standard) > _MOST_COLUMNS else np.eye(len(standard))
    design = np.vstack([basis @ standard, np.ones(len(y))])
    solution = np.r_[np.zeros(len(basis)), loss.link(np.average(y, weights=weights))]
    fits: list[tuple[float, np.ndarray, np.ndarray]] = []
    gram = (design * weights) @ design.T
    for penalty in _PENALTIES:
        penalties = np.r_[np.full(len(basis), penalty), 1e-9]
        for _ in range(1 if loss.is_quadratic else _ITERATIONS):
            values = problem.shifted(solution @ design)
            _, roots, steps = loss.rescaled_to(y, values).step(y, values)
            curvatures = weights * roots**2
            gram = gram if loss.is_quadratic else (design * curvatures) @ design.T
            inverse = np.linalg.inv(gram + np.diag(penalties))
            step = inverse @ (design @ (curvatures * steps) - penalties * solution)
            if not loss.is_in_target_units:
                step /= max(np.abs(step @ design).max() / _LONGEST_STEP, 1)
            solution = solution + step
        leverages = np.minimum(curvatures * np.sum(inverse @ design * design, axis=0), 1 - 1e-9)
        if fits and leverages.mean() > _INTERPOLATING:
            break
        moved = step @ design
        left_out = values + moved - (steps - moved) * leverages / (1 - leverages)
        fits.append((float(weights @ loss.step(y, left_out)[0]), solution, left_out))
        worse = len(fits) - 1 - np.argmin([fit[0] for fit in fits])
        if worse >= _PATIENCE and not loss.is_quadratic:
            break
    _, solution, left_out = min(fits, key=lambda fit: fit[0])
    slopes = solution[:-1] @ basis / scale
    return Ridge(slopes, float(solution[-1] - slopes @ centre), left_out)
