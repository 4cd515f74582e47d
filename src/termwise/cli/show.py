"""`termwise show` and `termwise select`: what a saved model holds."""

from collections.abc import Mapping
from dataclasses import replace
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

_INNER = "Terms of the inner sum"


def _table(title: str, amounts: Mapping[str, float], digits: int = 4, plus: str = "") -> None:
    from termwise.model.figures import figure

    if amounts:
        print(f"\n{title}")
    for name, amount in amounts.items():
        text = (plus if amount >= 0 else "") + figure(amount, digits)
        print(f"  {text:>12}  {_short(name)}")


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
    from termwise.model.contributions import inner_sum
    from termwise.model.figures import figure
    from termwise.model.texts import explained

    model, table = open_model(model_path, max_size), None
    if data:
        table = open_data(data, decimal, dates, sheet, aligned=row is not None).whole()
    if row is not None:
        if table is None or not 1 <= row <= table.rows:
            raise InputError(
                f"--row needs DATA, and a number from 1 to {table.rows if table else 'its length'}"
            )
        one = table.take(slice(row - 1, row))
        predicted = model.predict(one).tolist()[0]
        result = predicted if model.classes else figure(predicted, 6)
        print(f"{model}\n\nFor {table.places([row - 1])} of the file: {result}")
        sums = replace(model, formulas=tuple(map(inner_sum, model.formulas)))
        for title, parts in (
            ("Terms" if sums == model else _INNER, sums.explain(one)),
            (
                "Columns: the change from having each at its usual value",
                model.explain(one, "column"),
            ),
        ):
            _table(title, {k: float(v[0]) for k, v in parts.items()}, 5, "+")
        return
    importance = model.importance(table) if table is not None or model.member else None
    print(explained(model, importance))
    if importance:
        title = _INNER if importance.inner_terms else "Terms"
        terms = importance.inner_terms or importance.terms
        _table(f"{title}, by the standard deviation of their contribution", terms)
        _table("Columns, likewise", importance.columns)
    if model.member and model.member.constants:
        print("\nConstants, with their standard errors given the formula's form")
        print("\n".join(f"  {estimate}" for estimate in model.member.constants))
    measure = f"training {model.objective.kind.metric}"
    print(f"\n  size  {measure}  formula")
    for member in model.front:
        mark, text = "*" if member is model.member else " ", "; ".join(map(str, member.formulas))
        print(f"{mark} {member.size:>4}  {figure(member.error, 5):>{len(measure)}}  {_short(text)}")


def select(
    model_path: ModelPath,
    max_size: Annotated[int, typer.Option(metavar="N", help="The most nodes in the formula.")],
    output: InPlace = None,
) -> None:
    """Make another formula on the front the model's own. The front is kept."""
    check_output(output)
    update_model(open_model(model_path, max_size), model_path, output)
