"""Held-out correlations of a formula, beside the best single measure and a linear fit."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

from termwise.problem import Problem
from termwise.similarity.training import cautious_line

FOLDS = 5
Predictor = Callable[[Problem, Problem], np.ndarray]
"""Gives the scores of the second problem's rows, having learnt from the first's."""


class Correlation(NamedTuple):
    value: float
    low: float
    high: float
    """The ends of a 95% confidence interval, by Fisher's transformation."""
    p_value: float


def correlate(predicted: np.ndarray, scores: np.ndarray, ranked: bool) -> Correlation:
    """Pearson's correlation, or Spearman's with average ranks. A constant has none."""
    if np.ptp(predicted) == 0:
        return Correlation(0.0, -1.0, 1.0, 1.0)
    value, p_value = (stats.spearmanr if ranked else stats.pearsonr)(predicted, scores)
    # The variance for ranks is Bonett and Wright's.
    margin = 1.96 * math.sqrt((1 + ranked * value**2 / 2) / (len(scores) - 3))
    centre = math.atanh(min(max(value, -1 + 1e-12), 1 - 1e-12))
    return Correlation(
        float(value), math.tanh(centre - margin), math.tanh(centre + margin), float(p_value)
    )


def _filled(train: Problem, test: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Both problems' columns, with each measure's gaps filled by its training mean."""
    known = np.isfinite(train.columns)
    means = np.nansum(train.columns, axis=1) / np.maximum(known.sum(axis=1), 1)
    ours, theirs = (np.where(np.isnan(p.columns), means[:, None], p.columns) for p in (train, test))
    return ours, theirs


def best_single(train: Problem, test: Problem) -> np.ndarray:
    """The measure that correlates best with the training scores, on their scale."""
    seen, unseen = _filled(train, test)
    centred, y = seen - seen.mean(axis=1, keepdims=True), train.y - train.y.mean()
    norms = np.linalg.norm(centred, axis=1) + 1e-9
    best = np.argmax(np.abs(centred @ y) / norms)
    line = (unseen[best] - seen[best].mean()) * (centred[best] @ y) / norms[best] ** 2
    return np.clip(train.y.mean() + line, train.y.min(), train.y.max())


def linear(train: Problem, test: Problem) -> np.ndarray:
    seen, unseen = _filled(train, test)
    line = cautious_line(Problem(train.names, seen, train.y, train.weights))
    return np.clip(line(unseen), train.y.min(), train.y.max())


def assign_folds(identities: np.ndarray, seed: int) -> np.ndarray:
    """Each pair's fold. A pair that is repeated, in either order, stays in one."""
    groups = np.unique(np.sort(identities, axis=1), axis=0, return_inverse=True)[1].ravel()
    return (np.random.default_rng(seed).permutation(groups.max() + 1) % FOLDS)[groups]


def cross_predict(predictor: Predictor, problem: Problem, folds: np.ndarray) -> np.ndarray:
    """Each pair's score from a fit that did not see its fold."""
    predicted = np.empty(len(folds))
    for held in (folds == fold for fold in np.unique(folds)):
        predicted[held] = predictor(problem.rows(~held), problem.rows(held))
    return predicted
