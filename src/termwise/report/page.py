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
from termwise.formula.tree import is_negative
from termwise.model import Model
from termwise.model.scores import score
from termwise.report import plots
from termwise.tables.table import Table, as_column

_MOST_EFFECTS = 12


def _svg(figure: Figure) -> Markup:
    """Text stays text, so the browser's fonts draw any name that Matplotlib's lack."""
    file = io.StringIO()
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        figure.savefig(
            file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return Markup(file.getvalue()[file.getvalue().index("<svg") :])


def report(model: Model, X: Any, y: Any) -> str:
    """One HTML page that explains the model on this data, and fetches nothing."""
    table = model.inputs(X)
    y, predicted = Table(["y"], [as_column(y)], table.rows).numbers("y"), model.predict(table)
    if not (known := ~np.isnan(predicted)).any():
        raise InputError("the data has no row for which the formula has a value")
    importance = model.importance(table)
    template = files(__package__).joinpath("page.html").read_text("utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(template)
    return page.render(
        model=model,
        terms=[
            (Markup(term.export("mathml")), is_negative(term.tree), importance.terms[str(term)])
            for term in model.formula.terms
        ],
        importance=importance,
        columns=model.used,
        script=Markup(model.export("javascript")),
        rows=table.rows,
        unknown=int(np.sum(~known)),
        points=plots.POINTS,
        scores=score(y[known], predicted[known]),
        front=_svg(plots.plot_front(model)),
        predictions=_svg(plots.plot_predictions(model, table, y)),
        residuals=_svg(plots.plot_residuals(model, table, y)),
        effects={
            name: _svg(plots.plot_effect(model, table, name))
            for name in list(importance.columns)[:_MOST_EFFECTS]
        },
    )
