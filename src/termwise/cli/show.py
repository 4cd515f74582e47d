"""`termwise show` and `termwise select`: what a saved model holds."""

from pathlib import Path
from typing import Annotated

import typer

from termwise.cli.common import MaxSize, ModelPath, check_output, note, open_model


def show(model_path: ModelPath, max_size: MaxSize = None) -> None:
    """Print the formula, and the best formula at each size."""
    from textwrap import shorten

    model = open_model(model_path, max_size)
    print(f"{model}\n\n  size  training RMSE  formula")
    for formula, rmse in model.front:
        mark = "*" if formula == model.formula else " "
        text = shorten(str(formula), 75, placeholder=" ...")
        print(f"{mark} {formula.size:>4}  {rmse:>13.5g}  {text}")


def select(
    model_path: ModelPath,
    max_size: Annotated[int, typer.Option(metavar="N", help="The most nodes in the formula.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="MODEL", help="Save here instead of in place."),
    ] = None,
) -> None:
    """Make another formula on the front the model's own. The front is kept."""
    from termwise.model.file import opened, write_document

    check_output(output)
    model = open_model(model_path, max_size)
    with opened(model_path) as document:  # A similarity model's file holds more than its Model.
        write_document(output or model_path, document | model.to_document())
    print(model)
    note(f"Saved {output or model_path}")
