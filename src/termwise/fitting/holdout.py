"""Rows that a fit does not see: for its held-out error beside a baseline's, and for intervals."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from termwise.data.dataset import MIN_ROWS, Dataset
from termwise.errors import InputError
from termwise.model import Model
from termwise.model.links import linked
from termwise.model.scores import summary
from termwise.optimise.ridge import fit_ridge
from termwise.problem import Problem

_SHARE = 0.25
_BASELINES = {"identity": "ridge regression", "exp": "Poisson GLM"}
_BASELINES |= dict.fromkeys(("logistic", "softmax"), "logistic regression")
"""What a linear model is called, by its link."""
_CYCLES = 3
"""How often each of three classes or more is fitted in turn, against the others as they stand."""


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


def _baseline(data: Dataset, test: Problem) -> np.ndarray:
    """The response of a linear model with a ridge penalty, under the same loss and link."""
    train = data.problem
    if data.link != "softmax":
        return linked(data.link, [fit_ridge(train.under(data.objective, final=True)).values(test)])
    seen, unseen = (np.zeros((len(data.classes), len(rows.y))) for rows in (train, test))
    for k in list(range(len(data.classes))) * _CYCLES:
        offsets = -np.logaddexp.reduce(np.delete(seen, k, axis=0))
        against = replace(train, y=(train.y == k).astype(float), offsets=offsets)
        ridge = fit_ridge(against.under(data.objective, final=True))
        seen[k], unseen[k] = ridge.values(train), ridge.values(test)
    return linked(data.link, list(unseen))


def hold_out(data: Dataset, fit: Callable[[Dataset], Model], seed: int) -> HeldOut | None:
    """Fit on three quarters of the rows or groups and score on the rest, if there are enough."""
    if not (parts := _split(data, _SHARE, seed)):
        return None
    test, objective = parts[1].problem, data.objective
    predictions = {"formula": data.response(fit(parts[0]).formulas, test)}
    predictions[_BASELINES[data.link]] = _baseline(parts[0], test)
    figures = {k: summary(objective, test.y, v, test.weights) for k, v in predictions.items()}
    return HeldOut(len(test.y), figures)
