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


LOSSES = {
    "squared_error": "RMSE",
    "absolute_error": "MAE",
    "huber": "MAE",
    "quantile": "pinball loss",
    "poisson": "Poisson deviance",
    "relative_error": "RMS relative error",
    "log_loss": "log loss",
}
"""Each loss, and the measure by which formulas that were fitted under it are compared."""


def error(
    loss: str,
    quantile: float,
    y: np.ndarray,
    predicted: np.ndarray,
    weights: np.ndarray | None = None,
) -> float:
    """The loss's measure. For classes, `y` is their numbers and `predicted` their probabilities."""
    with np.errstate(all="ignore"):
        if loss == "log_loss":
            losses = -np.log(np.maximum(predicted[np.arange(len(y)), y.astype(int)], 1e-300))
        elif loss == "poisson":
            losses = 2 * (y * np.log(np.where(y > 0, y / predicted, 1)) - y + predicted)
        elif loss == "quantile":
            losses = np.maximum(quantile * (y - predicted), (1 - quantile) * (predicted - y))
        elif LOSSES[loss] == "MAE":
            losses = np.abs(y - predicted)
        else:
            return root_mean_square(
                (predicted - y) / (y if loss == "relative_error" else 1), weights
            )
        return float(np.average(losses, weights=weights))


def summary(
    loss: str,
    quantile: float,
    y: np.ndarray,
    predicted: np.ndarray,
    weights: np.ndarray | None = None,
) -> dict[str, float]:
    """The figures by which to judge these predictions, by name."""
    figures = {LOSSES[loss]: error(loss, quantile, y, predicted, weights)}
    if loss == "log_loss":
        return figures | {
            "accuracy": float(np.average(predicted.argmax(axis=1) == y, weights=weights))
        }
    if loss == "quantile":
        return figures | {"share below": float(np.average(y <= predicted, weights=weights))}
    return figures | dict(zip(("RMSE", "MAE", "R2"), score(y, predicted, weights), strict=True))
