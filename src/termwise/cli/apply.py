"""`termwise predict`, `score` and `calibrate`: a saved model, applied to a file."""

import warnings
from typing import TYPE_CHECKING, Annotated

import typer

from termwise.cli.common import (
    CsvOutput,
    Data,
    Dates,
    Decimal,
    InPlace,
    MaxSize,
    ModelPath,
    Sheet,
    Target,
    check_output,
    open_data,
    open_model,
    read_inputs,
    update_model,
    write_csv,
)
from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise.tables.table import Table

_CAUSE = "because an input is missing or the formula is undefined"


def predict(
    model_path: ModelPath,
    data: Data,
    output: CsvOutput = None,
    max_size: MaxSize = None,
    coverage: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Add intervals that hold this share.")
    ] = None,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Print one prediction for each row of DATA, as CSV. Classes come with their probabilities."""
    import numpy as np

    check_output(output, model_path, data)
    model = open_model(model_path, max_size)
    labels = np.array([*map(str, model.classes), ""], object)

    def predictions(table: "Table") -> dict[str, np.ndarray]:
        response = model.response(table)
        unknown = np.isnan(response[:, 0] if model.classes else response)
        if unknown.any():
            rows = np.flatnonzero(unknown)
            message = f"{len(rows):,} of {table.rows:,} predictions are nan, {_CAUSE}"
            warnings.warn(f"{message}: {table.places(rows)}", stacklevel=1)
        columns = {"prediction": response}
        if model.classes:
            columns["prediction"] = labels[np.where(unknown, -1, response.argmax(axis=1))]
            columns |= {f"p({k})": p for k, p in zip(model.classes, response.T, strict=True)}
        if coverage is not None:
            columns["low"], columns["high"] = model.interval_round(response, coverage)
        return columns

    write_csv(map(predictions, open_data(data, decimal, dates, sheet, aligned=True)), output)


def score(
    model_path: ModelPath,
    data: Data,
    target: Target = None,
    max_size: MaxSize = None,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Print the model's error on DATA."""
    import numpy as np

    from termwise.model.figures import figure
    from termwise.model.scores import summary

    model, pairs = open_model(model_path, max_size), []
    for block in open_data(data, decimal, dates, sheet):
        table, y = model.with_target(block, target)
        pairs.append((y, model.response(table)))
        if len(unknown := np.unique(np.isnan(pairs[-1][1]).nonzero()[0])):
            raise InputError(f"there is no prediction for {table.places(unknown)}, {_CAUSE} there")
    y, response = map(np.concatenate, zip(*pairs, strict=True))
    if not len(y):
        raise InputError(f"{data} has no rows")
    figures = summary(model.objective, y, response)
    width = max(map(len, ["rows", *figures]))
    print(f"{'rows':<{width}}  {figure(len(y), 15)}")
    for name, value in figures.items():
        print(f"{name:<{width}}  {figure(value, 6)}")


def calibrate(
    model_path: ModelPath,
    data: Data,
    output: InPlace = None,
    target: Target = None,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Give the model intervals, from rows that its search did not see."""
    check_output(output, data)
    model = open_model(model_path, None)
    inputs, y = read_inputs(model.over_front(), open_data(data, decimal, dates, sheet), target)
    update_model(model.calibrate(inputs, y), model_path, output)
