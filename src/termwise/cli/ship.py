"""`termwise export` and `termwise report`."""

from pathlib import Path
from typing import Annotated

import typer

from termwise.cli.common import (
    Data,
    Dates,
    Decimal,
    MaxSize,
    ModelPath,
    Sheet,
    Target,
    check_output,
    note,
    open_data,
    open_model,
    read_inputs,
    write_text,
)

_LANGUAGES = (
    "python, numpy, sympy, c, cpp, java, javascript, sql (SQLite and DuckDB), postgresql, "
    "spreadsheet, latex, latex-unicode, mathml, graphviz, scorecard (points, for two classes)"
)
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")
]


def export(
    model_path: ModelPath,
    to: Annotated[str, typer.Option(metavar="LANGUAGE", help=f"One of {_LANGUAGES}.")],
    output: Output = None,
    max_size: MaxSize = None,
    simplify: Annotated[
        bool,
        typer.Option("--simplify", help="Drop branches that cannot matter in the training ranges."),
    ] = False,
    label: Annotated[
        str | None, typer.Option("--class", metavar="LABEL", help="Give this class's probability.")
    ] = None,
) -> None:
    """Print the model as source text that gives the same predictions."""
    check_output(output, model_path)
    model = open_model(model_path, max_size)
    model = model.simplify() if simplify else model
    text = model.export(to, label)
    write_text(text, output)
    if text.startswith("="):  # A spreadsheet's formula has no room for a comment.
        from termwise.formula.export.spreadsheet import cell

        for position, column in enumerate(model.used):
            note(f"{cell(position)} is {column.name!r}, {'a date' if column.origin else column}")


def report(
    model_path: ModelPath,
    data: Data,
    output: Output = None,
    target: Target = None,
    max_size: MaxSize = None,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Write one self-contained HTML page that explains the model on DATA."""
    from termwise.report import report as page

    check_output(output, model_path, data)
    model = open_model(model_path, max_size)
    inputs, y = read_inputs(model, open_data(data, decimal, dates, sheet), target)
    write_text(page(model, inputs, y), output)
