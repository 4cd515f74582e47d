"""`termwise show` and `termwise select`: what a saved model holds."""

from pathlib import Path
from typing import Annotated

import typer

from termwise.cli.common import (
    Dates,
    Decimal,
    InPlace,
    MaxSize,
    ModelPath,
    Sheet,
    check_output,
    open_data,
    open_model,
    update_model,
)
from termwise.errors import InputError


def _table(title: str, amounts: dict[str, float], form: str) -> None:
    if amounts:
        print(f"\n{title}")
    for name, amount in amounts.items():
        print(f"  {amount:>{form}}  {_short(name)}")


def _short(text: str) -> str:
    return text if len(text) <= 75 else text[:72] + "..."


def show(
    model_path: ModelPath,
    data: Annotated[
        Path | None,
        typer.Argument(metavar="[DATA]", help="Rows to explain, not the training rows."),
    ] = None,
    row: Annotated[
        int | None, typer.Option(metavar="N", help="Explain DATA's Nth row of values, from 1.")
    ] = None,
    max_size: MaxSize = None,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Print the formula, what its terms and columns contribute, and the best one at each size."""

    model, table = open_model(model_path, max_size), None
    if data:
        table = open_data(data, decimal, dates, sheet, aligned=row is not None).whole()
    if row is not None:
        if table is None or not 1 <= row <= table.rows:
            raise InputError(
                f"--row needs DATA, and a number from 1 to {table.rows if table else 'its length'}"
            )
        one = table.take(slice(row - 1, row))
        result = format(model.predict(one).tolist()[0], "" if model.classes else ".6g")
        print(f"{model}\n\nFor {table.places([row - 1])} of the file: {result}")
        for title, by in (
            ("Terms", "term"),
            ("Columns: the change from having each at its usual value", "column"),
        ):
            _table(title, {k: float(v[0]) for k, v in model.explain(one, by).items()}, "+12.5g")
        return
    print(model)
    if table is not None or model.member:
        importance = model.importance(table)
        _table("Terms, by the standard deviation of their contribution", importance.terms, "12.4g")
        _table("Columns, likewise", importance.columns, "12.4g")
    if model.member and model.member.constants:
        print("\nConstants, with their standard errors given the formula's form")
        print("\n".join(f"  {estimate}" for estimate in model.member.constants))
    measure = f"training {model.objective.kind.metric}"
    print(f"\n  size  {measure}  formula")
    for member in model.front:
        mark, text = "*" if member is model.member else " ", "; ".join(map(str, member.formulas))
        print(f"{mark} {member.size:>4}  {member.error:>{len(measure)}.5g}  {_short(text)}")


def select(
    model_path: ModelPath,
    max_size: Annotated[int, typer.Option(metavar="N", help="The most nodes in the formula.")],
    output: InPlace = None,
) -> None:
    """Make another formula on the front the model's own. The front is kept."""
    check_output(output)
    update_model(open_model(model_path, max_size), model_path, output)
