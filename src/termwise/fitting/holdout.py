"""Rows that a fit does not see: for its held-out error beside a baseline's, and for intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from termwise.data.dataset import MIN_ROWS, Dataset
from termwise.errors import InputError
from termwise.model import Model
from termwise.model.scores import summary
from termwise.optimise.ridge import fit_ridge

_SHARE = 0.25


class HeldOut(NamedTuple):
    rows: int
    figures: dict[str, dict[str, float]]
    """For the formula, and for a baseline."""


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
    train, test, objective = parts[0].problem, parts[1].problem, data.objective
    predictions = {"formula": data.response(fit(parts[0]).formulas, test)}
    if data.classes:
        shares = np.bincount(train.y.astype(int), train.weights, len(data.classes))
        predictions["class shares"] = np.tile(shares / shares.sum(), (len(test.y), 1))
    else:
        problem = train.under(objective, final=True)
        predictions["linear model"] = problem.loss.mean(fit_ridge(problem).values(test))
    figures = {k: summary(objective, test.y, v, test.weights) for k, v in predictions.items()}
    return HeldOut(len(test.y), figures)
