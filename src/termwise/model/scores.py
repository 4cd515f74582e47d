"""How well predictions match a target."""

from typing import NamedTuple

import numpy as np


class Scores(NamedTuple):
    rmse: float
    mae: float
    r2: float


def root_mean_square(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Right even where the squares themselves would overflow or vanish."""
    largest = np.abs(values).max()
    if not 0 < largest < np.inf:
        return float(largest)
    return float(largest * np.sqrt(np.average((values / largest) ** 2, weights=weights)))


def score(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> Scores:
    """As in scikit-learn, a constant target has R² 1 if it is matched and 0 if not."""
    rmse = root_mean_square(predicted - y, weights)
    deviation = root_mean_square(y - np.average(y, weights=weights), weights)
    r2 = 1 - (rmse / deviation) * (rmse / deviation) if np.ptp(y) else float(rmse == 0)
    return Scores(rmse, float(np.average(np.abs(predicted - y), weights=weights)), r2)
