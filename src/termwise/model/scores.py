"""How well predictions match a target."""

from typing import NamedTuple

import numpy as np

from termwise.losses import Objective, root_mean_square


class Scores(NamedTuple):
    rmse: float
    mae: float
    r2: float


def score(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> Scores:
    """As in scikit-learn, a constant target has R² 1 if it is matched and 0 if not."""
    rmse = root_mean_square(predicted - y, weights)
    deviation = root_mean_square(y - np.average(y, weights=weights), weights)
    r2 = 1 - (rmse / deviation) * (rmse / deviation) if np.ptp(y) else float(rmse == 0)
    return Scores(rmse, float(np.average(np.abs(predicted - y), weights=weights)), r2)


def _area(is_positive: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> float:
    """The chance that a positive row ranks above a negative one. A tie counts half."""
    ranks = np.unique(chances, return_inverse=True)[1]
    positive, negative = (
        np.bincount(ranks, weights * side) for side in (is_positive, ~is_positive)
    )
    return float(positive @ (negative.cumsum() - negative / 2) / positive.sum() / negative.sum())


def auc(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The area under the ROC curve: the mean for each class in `y` against the rest."""
    weights = np.ones(len(y)) if weights is None else weights
    present = np.unique(y).astype(int)[probabilities.shape[1] == 2 :]
    return float(np.mean([_area(y == k, probabilities[:, k], weights) for k in present]))


def summary(
    objective: Objective, y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, float]:
    """The figures by which to judge these predictions, by name."""
    figures = {objective.kind.metric: objective.error(y, predicted, weights)}
    if objective.kind.is_for_classes:
        if np.ptp(y):
            figures["AUC"] = auc(y, predicted, weights)
        figures["accuracy"] = float(np.average(predicted.argmax(axis=1) == y, weights=weights))
    elif objective.kind.takes_quantile:
        figures["share below"] = float(np.average(y <= predicted, weights=weights))
    else:
        figures |= zip(("RMSE", "MAE", "R2"), score(y, predicted, weights), strict=True)
    return figures
