"""Matplotlib figures of a model. Large tables are sampled, so the figures stay small."""

import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from termwise.errors import ExtrapolationWarning
from termwise.model import Model
from termwise.model.columns import Inputs
from termwise.model.contributions import sample_rows
from termwise.tables.table import Table, as_column

POINTS, _MOST_LEVELS = 1500, 12
_INK, _ACCENT = "#2563a8", "#d1492e"


def _axes(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.4, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(x_label[:50], parse_math=False)
    axes.set_ylabel(y_label[:40], parse_math=False)
    return figure, axes


def _sample(model: Model, X: Any, y: Any, most: int) -> tuple[Table, np.ndarray]:
    table = model.inputs(X)
    rows = sample_rows(table.rows, most)
    actual = (
        np.empty(0) if y is None else Table(["y"], [as_column(y)], table.rows).numbers("y")[rows]
    )
    return table.take(rows), actual


def _predict(model: Model, X: Any) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=ExtrapolationWarning):
        return model.predict(X)


def plot_front(model: Model) -> Figure:
    """Training error against size, with the model's own formula marked."""
    figure, axes = _axes("size, nodes", "training RMSE")
    sizes, errors = [m.formula.size for m in model.front], [m.rmse for m in model.front]
    axes.plot(sizes, errors, ".-", color=_INK, drawstyle="steps-post")
    if member := model.member:
        axes.plot(member.formula.size, member.rmse, "o", color=_ACCENT, label="this formula")
        axes.legend(frameon=False)
    axes.set_xscale("log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    return figure


def plot_predictions(model: Model, X: Any, y: Any) -> Figure:
    figure, axes = _axes(f"actual {model.target}", "predicted")
    table, actual = _sample(model, X, y, POINTS)
    axes.plot(actual, _predict(model, table), ".", color=_INK, alpha=0.5)
    axes.plot(*[[actual.min(), actual.max()]] * 2, color=_ACCENT, linewidth=1)
    return figure


def plot_residuals(model: Model, X: Any, y: Any) -> Figure:
    figure, axes = _axes(f"predicted {model.target}", "actual minus predicted")
    table, actual = _sample(model, X, y, POINTS)
    predicted = _predict(model, table)
    axes.plot(predicted, actual - predicted, ".", color=_INK, alpha=0.5)
    axes.axhline(0, color=_ACCENT, linewidth=1)
    return figure


def plot_effect(model: Model, X: Any, column: str) -> Figure:
    """The prediction as one column crosses its training range: for some rows, and their mean."""
    table = _sample(model, X, None, 200)[0]
    name, low, high, _, origin, levels = model.used[table.position(column)]
    figure, axes = _axes(f"{name}, days since {origin}" if origin else name, model.target)
    grid = np.array(levels[:_MOST_LEVELS], object) if levels else np.linspace(low, high, 60)
    values = {other: np.tile(table.cells(other), len(grid)) for other in table.names}
    values[name] = np.repeat(grid, table.rows)
    predicted = _predict(model, Inputs.of(values, len(values[name])))
    curves = np.ma.masked_invalid(predicted.reshape(len(grid), -1))
    places, style = (np.arange(len(grid)), "o") if levels else (grid, "-")
    axes.plot(places, curves[:, :25], style, color=_INK, alpha=0.2, linewidth=0.8, markersize=3)
    axes.plot(places, curves.mean(axis=1), style, color=_ACCENT, linewidth=2)
    if levels:
        labels = [level[:14] or "(missing)" for level in grid]
        axes.set_xticks(places, labels, rotation=40, ha="right", parse_math=False)
    return figure
