"""Losses, each as a step of reweighted least squares. `m` is as in the operator table.

From the target and the formula's value, a rule gives the row's deviance, the square root of its
weight, and the change in the value that would suit it best.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

_Step = tuple[Any, Any, Any]
HUBER = 1.345
"""The usual `width`, at which Huber's loss wastes 5% of normal data."""
_EVIDENCE = 0.6
"""Added to the logistic deviance, so that a share of it is as many nats as in a regression."""


def _squared(m: Any, y: Any, f: Any, scale: Any, tilt: Any) -> _Step:
    return (y - f) * (y - f), m.float64(1.0), y - f


def _huber(m: Any, y: Any, f: Any, scale: Any, tilt: Any) -> _Step:
    """With a narrow `scale` this is the absolute error, and with a `tilt` a quantile's loss."""
    size, side = m.abs(y - f), 2 * m.where(y > f, tilt, 1 - tilt)
    inner = m.minimum(size, scale)
    return side * inner * (2 * size - inner), m.sqrt(side * scale / m.maximum(size, scale)), y - f


def _poisson(m: Any, y: Any, f: Any, scale: Any, tilt: Any) -> _Step:
    mean = m.maximum(m.exp(f), 1e-6 * scale)
    excess = f - m.log(m.maximum(y, 1e-30))
    deviance = 2 * m.where(y > 0, y * (m.exp(excess) - 1 - excess), m.exp(f))
    return m.maximum(deviance, 0.0), m.sqrt(mean), y / mean - 1


def _logistic(m: Any, y: Any, f: Any, scale: Any, tilt: Any) -> _Step:
    odds = m.exp(-m.abs(f))
    chance = m.where(f > 0, 1.0, odds) / (1 + odds)
    weight = m.maximum(chance * (1 - chance), 1e-3)
    deviance = 2 * (m.maximum(f, 0.0) - y * f + m.log(1 + odds))
    return deviance + _EVIDENCE, m.sqrt(weight), (y - chance) / weight


class Family(NamedTuple):
    rule: Callable[..., _Step]
    link: Callable[[Any], Any] = lambda y: y
    """From the target's scale to the formula's."""
    mean: Callable[[Any], Any] = lambda f: f


FAMILIES = {
    "squared": Family(_squared),
    "huber": Family(_huber),
    "poisson": Family(_poisson, lambda y: np.log(y + 1e-2 * np.mean(y) * (y == 0)), np.exp),
    "logistic": Family(
        _logistic, lambda y: np.log(y / (1 - y)), lambda f: (1 + np.tanh(f / 2)) / 2
    ),
}


class Loss(NamedTuple):
    family: str = "squared"
    scale: float = 1.0
    """Where Huber's loss turns from square to straight; for Poisson's, the mean count."""
    tilt: float = 0.5
    width: float = 0.0
    """Huber's `scale` in robust deviations of the residuals, which it follows as they shrink."""

    def step(self, y: np.ndarray, f: np.ndarray) -> _Step:
        return FAMILIES[self.family].rule(np, y, f, self.scale, self.tilt)

    def rescaled_to(self, y: np.ndarray, f: Any) -> "Loss":
        """The loss with its scale set by these residuals."""
        if self.family != "huber":
            return self
        scale = max(self.width * robust_deviation(y - f), 1e-6 * float(np.median(np.abs(y))), 1e-30)
        return self._replace(scale=scale) if scale < np.inf else self


def robust_deviation(residuals: np.ndarray) -> float:
    """The standard deviation of normal residuals, whatever a minority of the others may be."""
    sizes = np.abs(residuals - np.median(residuals))
    return 1.4826 * float(np.median(sizes) or np.mean(sizes) / 100)
