"""Losses. Each that a user can name is one row of `LOSSES`; nothing else tests a loss's name.

The searches minimise it by a family's step of reweighted least squares, where `m` is as in the
operator table. From the target and the formula's value, a rule gives the row's deviance, the
square root of its weight, and the change in the value that would suit it best.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from termwise.errors import InputError
from termwise.validation import check_choice, check_number

_Step = tuple[Any, Any, Any]
HUBER = 1.345
"""The usual `width`, at which Huber's loss wastes 5% of normal data."""
_EVIDENCE = 0.6
"""Added to the logistic deviance, so that a share of it is as many nats as in a regression."""
_MOST_COUNT = 1e25
"""Counts are not rescaled, and their deviances must stay within float32's range."""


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
    is_in_target_units: bool = False
    is_quadratic: bool = False
    is_binary: bool = False


FAMILIES = {
    "squared": Family(_squared, is_in_target_units=True, is_quadratic=True),
    "huber": Family(_huber, is_in_target_units=True),
    "poisson": Family(_poisson, lambda y: np.log(y + 1e-2 * np.mean(y) * (y == 0)), np.exp),
    "logistic": Family(
        _logistic, lambda y: np.log(y / (1 - y)), lambda f: (1 + np.tanh(f / 2)) / 2, is_binary=True
    ),
}


@dataclass(frozen=True)
class Loss:
    family: str = "squared"
    scale: float = 1.0
    """Where Huber's loss turns from square to straight; for Poisson's, the mean count."""
    tilt: float = 0.5
    width: float = 0.0
    """Huber's `scale` in robust deviations of the residuals, which it follows as they shrink."""

    link = property(lambda self: FAMILIES[self.family].link)
    mean = property(lambda self: FAMILIES[self.family].mean)
    is_in_target_units = property(lambda self: FAMILIES[self.family].is_in_target_units)
    is_quadratic = property(lambda self: FAMILIES[self.family].is_quadratic)
    is_binary = property(lambda self: FAMILIES[self.family].is_binary)
    is_robust = property(lambda self: self.width > 0)

    def step(self, y: np.ndarray, f: np.ndarray) -> _Step:
        return FAMILIES[self.family].rule(np, y, f, self.scale, self.tilt)

    def rescaled_to(self, y: np.ndarray, f: Any) -> "Loss":
        """The loss with its scale set by these residuals."""
        if not self.is_robust:
            return self
        scale = max(self.width * robust_deviation(y - f), 1e-6 * float(np.median(np.abs(y))), 1e-30)
        return replace(self, scale=scale) if scale < np.inf else self


def robust_deviation(residuals: np.ndarray) -> float:
    """The standard deviation of normal residuals, whatever a minority of the others may be."""
    sizes = np.abs(residuals - np.median(residuals))
    return 1.4826 * float(np.median(sizes) or np.mean(sizes) / 100)


def root_mean_square(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Right even where the squares themselves would overflow or vanish."""
    largest = np.abs(values).max()
    if not 0 < largest < np.inf:
        return float(largest)
    return float(largest * np.sqrt(np.average((values / largest) ** 2, weights=weights)))


def _check_counts(y: np.ndarray) -> str:
    if y.min() < 0 or y.max() == 0:
        return "needs counts, but {} is negative or all 0"
    if not 1 / _MOST_COUNT <= y.max() <= _MOST_COUNT:
        return f"needs counts, but the largest {{}} is {y.max():g}; change its units"
    return ""


class LossKind(NamedTuple):
    """A loss that a user can name."""

    family: str
    metric: str
    """The name of the figure by which formulas are compared."""
    row_error: Callable[..., np.ndarray]
    """From the target, the prediction and the quantile."""
    is_rms: bool = False
    """Whether the metric is the rows' root mean square, and not their mean."""
    link: str = "identity"
    widths: tuple[float, float] = (0, 0)
    """`Loss.width` in the search, and in the final fit."""
    is_relative: bool = False
    takes_quantile: bool = False
    interval_power: float = 0
    """Errors are taken to grow with this power of the prediction."""
    objection: Callable[[np.ndarray], str] = lambda y: ""
    """Why a target does not suit it, with `{}` for the target's name."""

    @property
    def is_for_classes(self) -> bool:
        return self.link == "logistic"


_NARROW = (0.3, 0.03)
"""Widths at which Huber's loss is all but the absolute error. The search needs a rounder one."""
# fmt: off
LOSSES = {
    "squared_error": LossKind("squared", "RMSE", lambda y, p, q: p - y, is_rms=True),
    "absolute_error": LossKind("huber", "MAE", lambda y, p, q: np.abs(p - y), widths=_NARROW),
    "huber": LossKind("huber", "MAE", lambda y, p, q: np.abs(p - y), widths=(HUBER, HUBER)),
    "quantile": LossKind(
        "huber", "pinball loss", lambda y, p, q: np.maximum(q * (y - p), (1 - q) * (p - y)),
        widths=_NARROW, takes_quantile=True),
    "poisson": LossKind(
        "poisson", "Poisson deviance",
        lambda y, p, q: 2 * (y * np.log(np.where(y > 0, y / p, 1)) - y + p),
        link="exp", interval_power=0.5, objection=_check_counts),
    "relative_error": LossKind(
        "squared", "RMS relative error", lambda y, p, q: (p - y) / y, is_rms=True,
        is_relative=True, interval_power=1,
        objection=lambda y: "" if y.all() else "is undefined where {} is 0"),
    "log_loss": LossKind(
        "logistic", "log loss",
        lambda y, p, q: -np.log(np.maximum(p[np.arange(len(y)), y.astype(int)], 1e-300)),
        link="logistic"),
}
# fmt: on


@dataclass(frozen=True)
class Objective:
    """The user's choice of loss."""

    loss: str = "squared_error"
    quantile: float | None = None

    def __post_init__(self) -> None:
        check_choice("loss", self.loss, *LOSSES)
        if self.kind.takes_quantile != (self.quantile is not None):
            raise InputError("the loss 'quantile' needs a quantile, and no other loss takes one")
        if self.quantile is not None:
            check_number("quantile", self.quantile, 0.001, 0.999)

    @property
    def kind(self) -> LossKind:
        return LOSSES[self.loss]

    @property
    def level(self) -> float:
        """The quantile, which is the median unless one was named."""
        return 0.5 if self.quantile is None else float(self.quantile)

    def check(self, y: np.ndarray, target: str) -> None:
        if objection := self.kind.objection(y):
            raise InputError(f"the loss {self.loss!r} {objection.format(repr(target))}")

    def error(self, y: np.ndarray, predicted: np.ndarray, weights: Any = None) -> float:
        """The metric. For classes, `y` is their numbers and `predicted` their probabilities."""
        with np.errstate(all="ignore"):
            errors = self.kind.row_error(y, predicted, self.level)
            if self.kind.is_rms:
                return root_mean_square(errors, weights)
            return float(np.average(errors, weights=weights))


CLASSIFICATION = Objective("log_loss")
