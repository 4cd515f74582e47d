"""Held-out error, from a separate fit, beside a linear model's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from termwise.fitting.dataset import MIN_ROWS, Dataset
from termwise.model import Model
from termwise.model.scores import Scores, root_mean_square, score
from termwise.search.problem import Problem

_SHARE = 0.25


class HeldOut(NamedTuple):
    rows: int
    formula: Scores
    linear: Scores


def _linear_prediction(train: Problem, test: Problem) -> np.ndarray:
    centre = np.average(train.columns, axis=1, weights=train.weights)[:, None]
    scale = np.array([[root_mean_square(column) or 1.0] for column in train.columns - centre])
    mean, root = np.average(train.y, weights=train.weights), np.sqrt(train.weights)
    design = ((train.columns - centre) / scale * root).T
    slopes = np.linalg.lstsq(design, (train.y - mean) * root, rcond=1e-10)[0]
    return mean + slopes @ ((test.columns - centre) / scale)


def hold_out(data: Dataset, fit: Callable[[Dataset], Model], seed: int) -> HeldOut | None:
    """Fit on three quarters of the rows or groups and score on the rest, if there are enough."""
    groups = np.arange(len(data.problem.y)) if data.groups is None else data.groups
    count = groups.max() + 1
    held = (np.random.default_rng(seed).permutation(count) < round(_SHARE * count))[groups]
    if held.sum() < 2 or (~held).sum() < MIN_ROWS:
        return None
    train, test = data.rows(~held), data.problem.rows(held)
    return HeldOut(
        len(test.y),
        score(test.y, fit(train).formula.evaluate(test.by_name), test.weights),
        score(test.y, _linear_prediction(train.problem, test), test.weights),
    )
