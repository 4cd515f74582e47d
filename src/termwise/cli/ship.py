"""`termwise export` and `termwise report`."""

from pathlib import Path
from typing import Annotated

import typer

from termwise.cli.common import (
    Data,
    Decimal,
    MaxSize,
    ModelPath,
    Target,
    check_output,
    note,
    open_model,
    write_text,
)

_LANGUAGES = (
    "python, numpy, sympy, c, cpp, java, javascript, sql, spreadsheet, latex, mathml, graphviz"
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
) -> None:
    """Print the model as source text that gives the same predictions."""
    check_output(output, model_path)
    model = open_model(model_path, max_size)
    model = model.simplify() if simplify else model
    text = model.export(to)
    write_text(text, output)
    if text.startswith("="):  # A spreadsheet's formula has no room for a comment.
        from termwise.formula.export.spreadsheet import cell

        for position, name in enumerate(model.formula.variables):
            note(
                "{} is {!r}, fitted from {:.6g} to {:.6g}".format(
                    cell(position), name, *model.ranges[name]
                )
            )


def report(
    model_path: ModelPath,
    data: Data,
    output: Output = None,
    target: Target = None,
    max_size: MaxSize = None,
    decimal: Decimal = None,
) -> None:
    """Write one self-contained HTML page that explains the model on DATA."""
    from termwise.report import report as page
    from termwise.tables.delimited import read_table

    check_output(output, model_path, data)
    model, table = open_model(model_path, max_size), read_table(data, decimal)
    write_text(page(model, table, table.numbers(target or model.target)), output)
