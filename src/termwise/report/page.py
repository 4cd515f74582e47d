"""The HTML report."""

import io
import warnings
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.formula.outer import split_outer
from termwise.formula.printer import write
from termwise.formula.tree import Variable, is_negative
from termwise.model import Model, texts
from termwise.model.contributions import Values, sample_rows, term_importances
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


def _mathml(formula: Formula) -> Markup:
    return Markup(formula.export("mathml"))


def _breakdown(formula: Formula, values: Values) -> dict[str, Any]:
    """The sum's terms with their sizes, and the function round it, if there is one."""
    tree, (start, stop) = formula.tree, split_outer(formula.tree)
    inner, name, outer = Formula(tree[start:stop]), "S", None
    if inner != formula:
        while name in formula.variables:
            name += "\N{PRIME}"
        outer = _mathml(Formula((*tree[:start], Variable(name), *tree[stop:])))
    sizes = term_importances({"": inner}, values)
    terms = [(_mathml(t), is_negative(t.tree), sizes[write(t.tree)]) for t in inner.terms]
    return {"outer": outer, "name": name, "terms": terms}


def _stability(model: Model, refits: Sequence[Model]) -> dict[str, Any]:
    from termwise.fitting.stability import meaning, recurrences  # It loads the compiled search.

    rows = [row for row in recurrences(model, refits) if row.is_notable]
    return {"rows": rows, "meaning": meaning(refits), "band": plots.BAND}


def report(model: Model, X: Any, y: Any, refits: Sequence[Model] = ()) -> str:
    """One HTML page that explains the model on this data, and fetches nothing.

    With an estimator's `refits`, it says what recurs in them, and each effect has a band.
    """
    table = plots.reader(model, refits).inputs(X)
    actual, response = model.targets(y, table.rows), model.response(table)
    if not (known := ~np.isnan(response[:, 0] if model.classes else response)).any():
        raise InputError("the data has no row for which the formula has a value")
    importance = model.importance(table)
    weights = {
        column.name: max(importance.columns.get(label + column.name, 0) for label in model.labelled)
        for column in model.used
    }
    ranked = sorted(weights, key=lambda name: -weights[name])
    values = {name: table.cells(name)[sample_rows(table.rows)] for name in table.names}
    labels = model.classes[len(model.classes) == 2 :] or [None]
    template = files(__package__).joinpath("page.html").read_text("utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(template)
    return page.render(
        model=model,
        remarks=texts.remarks(model),
        formulas=[
            (heading, _breakdown(formula, values))
            for heading, formula in zip(texts.headings(model), model.formulas, strict=True)
        ],
        stability=_stability(model, refits) if refits else None,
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
            name: _svg(plots.plot_effect(model, table, name, refits))
            for name in ranked[:_MOST_EFFECTS]
        },
    )
