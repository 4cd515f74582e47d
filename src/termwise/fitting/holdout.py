"""Rows that a fit does not see: for its held-out error beside a baseline's, and for intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from termwise.data.dataset import MIN_ROWS, Dataset
from termwise.errors import InputError
from termwise.model import Model
from termwise.model.scores import root_mean_square, summary
from termwise.problem import Problem

_SHARE = 0.25


class HeldOut(NamedTuple):
    rows: int
    figures: dict[str, dict[str, float]]
    """For the formula, and for a baseline."""


def _linear_prediction(train: Problem, test: Problem) -> np.ndarray:
    centre = np.average(train.columns, axis=1, weights=train.weights)[:, None]
    scale = np.array([[root_mean_square(column) or 1.0] for column in train.columns - centre])
    mean, root = np.average(train.y, weights=train.weights), np.sqrt(train.weights)
    design = ((train.columns - centre) / scale * root).T
    slopes = np.linalg.lstsq(design, (train.y - mean) * root, rcond=1e-10)[0]
    return mean + slopes @ ((test.columns - centre) / scale)


def _split(data: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset] | None:
    """No group is divided, and every class keeps a row to train on."""
    y = data.problem.y
    groups = np.arange(len(y)) if data.groups is None else data.groups
    count = groups.max() + 1
    held = (np.random.default_rng(seed).permutation(count) < round(share * count))[groups]
    for lost in np.setdiff1d(y, y[~held]) if data.classes else ():
        held &= groups != groups[np.argmax(y == lost)]
    if held.sum() < 2 or (~held).sum() < MIN_ROWS:
        return None
    return data.divided(held)


def withhold(data: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """The rows to fit, and those to calibrate on."""
    if data.classes or not 0 < share < 1:
        raise InputError("--calibrate needs a target of numbers, and a share between 0 and 1")
    if not (parts := _split(data, share, seed + 1)):
        raise InputError("there are too few rows to withhold that share for calibration")
    return parts


def hold_out(data: Dataset, fit: Callable[[Dataset], Model], seed: int) -> HeldOut | None:
    """Fit on three quarters of the rows or groups and score on the rest, if there are enough."""
    if not (parts := _split(data, _SHARE, seed)):
        return None
    train, test, loss, tilt = parts[0], parts[1].problem, data.objective.loss, data.objective.tilt
    predictions = {"formula": data.response(fit(train).formulas, test)}
    y, weights = train.problem.y, train.problem.weights
    if data.classes:
        shares = np.bincount(y.astype(int), weights, len(data.classes)) / weights.sum()
        predictions["class shares"] = np.tile(shares, (len(test.y), 1))
    elif loss in ("quantile", "poisson"):
        level = np.quantile(y, tilt) if loss == "quantile" else np.average(y, weights=weights)
        predictions["a constant"] = np.full(len(test.y), level)
    else:
        predictions["linear model"] = _linear_prediction(train.problem, test)
    figures = {k: summary(loss, tilt, test.y, v, test.weights) for k, v in predictions.items()}
    return HeldOut(len(test.y), figures)
