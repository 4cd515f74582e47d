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


def summary(
    objective: Objective, y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, float]:
    """The figures by which to judge these predictions, by name."""
    figures = {objective.kind.metric: objective.error(y, predicted, weights)}
    if objective.kind.is_for_classes:
        figures["accuracy"] = float(np.average(predicted.argmax(axis=1) == y, weights=weights))
    elif objective.kind.takes_quantile:
        figures["share below"] = float(np.average(y <= predicted, weights=weights))
    else:
        figures |= zip(("RMSE", "MAE", "R2"), score(y, predicted, weights), strict=True)
    return figures
