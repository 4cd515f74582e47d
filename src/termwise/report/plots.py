"""Matplotlib figures of a model. Large tables are sampled, so the figures stay small."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from termwise.errors import ExtrapolationWarning
from termwise.model import Model
from termwise.model.columns import Inputs
from termwise.model.contributions import sample_rows
from termwise.tables.table import Table

POINTS, _MOST_LEVELS = 1500, 12
BAND = 0.9
"""The share of the refits that lie within a band."""
_INK, _ACCENT = "#2563a8", "#d1492e"


def _axes(x_label: str, y_label: str, has_names: bool = False) -> tuple[Figure, Axes]:
    """Fitting the margins takes a second drawing, so only names on the ticks get that."""
    figure = Figure(figsize=(4.4, 3.2), layout="constrained" if has_names else None)
    axes = figure.subplots() if has_names else figure.add_axes((0.19, 0.16, 0.77, 0.78))
    axes.locator_params(nbins=5)
    axes.ticklabel_format(scilimits=(-3, 5))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(x_label[:50], parse_math=False)
    axes.set_ylabel(y_label[:40], parse_math=False)
    return figure, axes


def _sample(model: Model, X: Any, y: Any, most: int) -> tuple[Table, np.ndarray]:
    table = model.inputs(X)
    rows = sample_rows(table.rows, most)
    actual = np.empty(0) if y is None else model.targets(y, table.rows)[rows]
    return table.take(rows), actual


def _predict(model: Model, X: Any) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=ExtrapolationWarning):
        return model.response(X)


def plot_front(model: Model) -> Figure:
    """Training error against size, with the model's own formula marked."""
    figure, axes = _axes("size, nodes", f"training {model.objective.kind.metric}")
    sizes, errors = [m.size for m in model.front], [m.error for m in model.front]
    axes.plot(sizes, errors, ".-", color=_INK, drawstyle="steps-post")
    if member := model.member:
        axes.plot(member.size, member.error, "o", color=_ACCENT, label="this formula")
        axes.legend(frameon=False)
    axes.set_xscale("log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    return figure


def _plot_confusion(model: Model, X: Any, y: Any) -> Figure:
    figure, axes = _axes(f"actual {model.target}", "predicted", has_names=True)
    table, actual = _sample(model, X, y, 100_000)
    chances, classes = _predict(model, table), range(len(model.classes))
    known, counts = ~np.isnan(chances[:, 0]), np.zeros((len(classes),) * 2, int)
    np.add.at(counts, (chances[known].argmax(axis=1), actual[known]), 1)
    axes.pcolormesh(classes, classes, counts, cmap="Blues", vmin=0, vmax=2 * counts.max())
    for (row, column), count in np.ndenumerate(counts) if len(classes) <= _MOST_LEVELS else ():
        axes.text(column, row, f"{count:,}", ha="center", va="center")
    labels = [str(label)[:14] for label in model.classes]
    axes.set_xticks(classes, labels, rotation=40, ha="right", parse_math=False)
    axes.set_yticks(classes, labels, parse_math=False)
    return figure


def _plot_reliability(model: Model, X: Any, y: Any) -> Figure:
    figure, axes = _axes("probability given", "share that came true")
    table, actual = _sample(model, X, y, 100_000)
    chances = _predict(model, table)
    known = ~np.isnan(chances)
    hits, chances = (actual[:, None] == np.arange(len(model.classes)))[known], chances[known]
    bins = np.unique((10 * chances).astype(int).clip(max=9), return_inverse=True)[1]
    means = [np.bincount(bins, values) / np.bincount(bins) for values in (chances, hits)]
    axes.plot(*means, "o-", color=_INK)
    axes.plot([0, 1], [0, 1], color=_ACCENT, linewidth=1)
    return figure


def plot_predictions(model: Model, X: Any, y: Any) -> Figure:
    """Predicted against actual values, or counts of each pair of classes."""
    if model.classes:
        return _plot_confusion(model, X, y)
    figure, axes = _axes(f"actual {model.target}", "predicted")
    table, actual = _sample(model, X, y, POINTS)
    axes.plot(actual, _predict(model, table), ".", color=_INK, alpha=0.5)
    axes.plot(*[[actual.min(), actual.max()]] * 2, color=_ACCENT, linewidth=1)
    return figure


def plot_residuals(model: Model, X: Any, y: Any) -> Figure:
    """Residuals against predictions or, for classes, how often each probability came true."""
    if model.classes:
        return _plot_reliability(model, X, y)
    figure, axes = _axes(f"predicted {model.target}", "actual minus predicted")
    table, actual = _sample(model, X, y, POINTS)
    predicted = _predict(model, table)
    axes.plot(predicted, actual - predicted, ".", color=_INK, alpha=0.5)
    axes.axhline(0, color=_ACCENT, linewidth=1)
    return figure


def reader(model: Model, refits: Sequence[Model]) -> Model:
    """A stand-in that reads the model's columns, and then any others that its refits use."""
    return replace(model, formulas=tuple(f for each in (model, *refits) for f in each.formulas))


def _curves(fitted: Model, model: Model, values: dict[str, Any], steps: int) -> np.ma.MaskedArray:
    """Predictions by step, row and class. Dates' origins and the classes' order are `model`'s."""
    origins = {c.name: date.fromisoformat(c.origin) for c in model.columns if c.origin}
    values = values | {
        c.name: values[c.name] + (origins[c.name] - date.fromisoformat(c.origin)).days
        for c in fitted.used
        if c.origin
    }
    rows = len(next(iter(values.values())))
    predicted = _predict(fitted, Inputs.of(values, rows)).reshape(steps, rows // steps, -1)
    order = [fitted.classes.index(label) for label in model.classes] or [0]
    return np.ma.masked_invalid(predicted[..., order])


def _draw_bands(axes: Axes, lines: list[Line2D], means: list[np.ndarray], as_bars: bool) -> None:
    """Round each line, from each refit's means by step and line."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # All may be NaN.
        ends = np.nanquantile(means, [(1 - BAND) / 2, (1 + BAND) / 2], axis=0)
    draw, width = (axes.vlines, 8) if as_bars else (axes.fill_between, 0)
    for line, (low, high) in zip(lines, np.moveaxis(ends, -1, 0), strict=True):
        draw(line.get_xdata(), low, high, color=line.get_color(), alpha=0.25, linewidth=width)


def plot_effect(model: Model, X: Any, column: str, refits: Sequence[Model] = ()) -> Figure:
    """The prediction as one column crosses its training range: for some rows, and their mean.

    With `refits`, a band that holds most of their means takes the place of the rows.
    """
    wide = reader(model, refits)
    table = _sample(wide, X, None, 200)[0]
    name, low, high, _, origin, levels = wide.used[table.position(column)]
    figure, axes = _axes(
        f"{name}, days since {origin}" if origin else name,
        "probability" if model.classes else model.target,
        has_names=bool(levels),
    )
    grid = np.array(levels[:_MOST_LEVELS], object) if levels else np.linspace(low, high, 60)
    values = {other: np.tile(table.cells(other), len(grid)) for other in table.names}
    values[name] = np.repeat(grid, table.rows)
    curves = _curves(model, model, values, len(grid))
    places, style = (np.arange(len(grid)), "o") if levels else (grid, "-")
    if model.classes:
        aside = np.linspace(-0.4, 0.4, len(model.classes) + 2)[1:-1] if levels else 0
        lines = axes.plot(places[:, None] + aside, curves.mean(axis=1), style, linewidth=2)
        legend = axes.legend(lines, [" " + str(c)[:14] for c in model.classes], frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    else:
        if not refits:
            rows = curves[:, :25, 0]
            axes.plot(places, rows, style, color=_INK, alpha=0.2, linewidth=0.8, markersize=3)
        lines = axes.plot(places, curves.mean(axis=1), style, color=_ACCENT, linewidth=2)
    if refits:
        means = (_curves(each, model, values, len(grid)).mean(axis=1) for each in refits)
        _draw_bands(axes, lines, [mean.filled(np.nan) for mean in means], bool(levels))
    if levels:
        axes.set_xlim(-0.5, len(grid) - 0.5)
        labels = [level[:14] or "(missing)" for level in grid]
        axes.set_xticks(places, labels, rotation=40, ha="right", parse_math=False)
    return figure
