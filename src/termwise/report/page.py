"""The HTML report."""

import io
import warnings
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.formula.printer import write
from termwise.formula.tree import is_negative
from termwise.model import Model, texts
from termwise.model.scores import summary
from termwise.report import plots

_MOST_EFFECTS = 12


def _svg(figure: Figure) -> Markup:
    """Text stays text, so the browser's fonts draw any name that Matplotlib's lack."""
    file = io.StringIO()
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        figure.savefig(
            file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return Markup(file.getvalue()[file.getvalue().index("<svg") :])


def _term(term: Formula, size: float) -> tuple[Markup, bool, float]:
    return Markup(term.export("mathml")), is_negative(term.tree), size


def report(model: Model, X: Any, y: Any) -> str:
    """One HTML page that explains the model on this data, and fetches nothing."""
    table = model.inputs(X)
    actual, response = model.targets(y, table.rows), model.response(table)
    if not (known := ~np.isnan(response[:, 0] if model.classes else response)).any():
        raise InputError("the data has no row for which the formula has a value")
    importance = model.importance(table)
    weights = {
        column.name: max(importance.columns.get(label + column.name, 0) for label in model.labelled)
        for column in model.used
    }
    ranked = sorted(weights, key=lambda name: -weights[name])
    labels = model.classes[len(model.classes) == 2 :] or [None]
    template = files(__package__).joinpath("page.html").read_text("utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(template)
    return page.render(
        model=model,
        remarks=texts.remarks(model),
        formulas=[
            (
                heading,
                [_term(term, importance.terms[label + write(term.tree)]) for term in formula.terms],
            )
            for heading, (label, formula) in zip(
                texts.headings(model), model.labelled.items(), strict=True
            )
        ],
        weights=weights,
        scripts=[(label, Markup(model.export("javascript", label))) for label in labels],
        rows=table.rows,
        unknown=int(np.sum(~known)),
        points=plots.POINTS,
        scores=summary(model.objective, actual[known], response[known]),
        front=_svg(plots.plot_front(model)),
        predictions=_svg(plots.plot_predictions(model, table, y)),
        residuals=_svg(plots.plot_residuals(model, table, y)),
        effects={
            name: _svg(plots.plot_effect(model, table, name)) for name in ranked[:_MOST_EFFECTS]
        },
    )
