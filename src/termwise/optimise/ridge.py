"""A linear model under any loss, with the ridge penalty that does best on rows left out."""

from typing import NamedTuple

import numpy as np

from termwise.problem import Problem

_PENALTIES = 10.0 ** np.arange(3.5, -8, -0.5)
"""On standardised columns, in rows' worth of evidence that a slope is zero."""
_MOST_COLUMNS, _MOST_CELLS = 400, 2**21
"""Beyond these, only the columns most like the target and the first rows are used."""
_ITERATIONS, _PATIENCE = 4, 4
"""Reweightings for each penalty, and the worse penalties after which no smaller is tried."""
_LONGEST_STEP = 4.0
"""On the scale of a link."""


class Ridge(NamedTuple):
    slopes: np.ndarray
    intercept: float
    left_out: np.ndarray
    """Each row's value, offset included, had that row been left out of the fit."""

    def values(self, rows: Problem) -> np.ndarray:
        return rows.shifted(self.intercept + self.slopes @ rows.columns)


def fit_ridge(whole: Problem) -> Ridge:
    problem = whole.rows(slice(_MOST_CELLS // min(len(whole.names), _MOST_COLUMNS)))
    y, weights, loss = problem.y, problem.weights, problem.loss
    centre, scale = problem.columns.mean(axis=1), problem.columns.std(axis=1) + 1e-300
    standard = (problem.columns - centre[:, None]) / scale[:, None]
    used = np.argsort(-np.abs(standard @ (y - y.mean())), kind="stable")[:_MOST_COLUMNS]
    design = np.vstack([standard[used], np.ones(len(y))])
    solution = np.r_[np.zeros(len(used)), loss.link(np.average(y, weights=weights))]
    fits: list[tuple[float, np.ndarray, np.ndarray]] = []
    gram = (design * weights) @ design.T
    for penalty in _PENALTIES:
        penalties = np.r_[np.full(len(used), penalty), 1e-9]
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
        moved = step @ design
        left_out = values + moved - (steps - moved) * leverages / (1 - leverages)
        fits.append((float(weights @ loss.step(y, left_out)[0]), solution, left_out))
        worse = len(fits) - 1 - np.argmin([fit[0] for fit in fits])
        if worse >= _PATIENCE and not loss.is_quadratic:
            break
    _, solution, left_out = min(fits, key=lambda fit: fit[0])
    slopes = np.zeros(len(centre))
    slopes[used] = solution[:-1] / scale[used]
    return Ridge(slopes, float(solution[-1] - slopes @ centre), left_out)
