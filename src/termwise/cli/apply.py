"""`termwise predict` and `termwise score`: a saved model, applied to a file."""

import warnings
from typing import TYPE_CHECKING

from termwise.cli.common import (
    CsvOutput,
    Data,
    Dates,
    Decimal,
    MaxSize,
    ModelPath,
    Sheet,
    Target,
    check_output,
    open_data,
    open_model,
    write_csv,
)
from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise.tables.table import Table


def predict(
    model_path: ModelPath,
    data: Data,
    output: CsvOutput = None,
    max_size: MaxSize = None,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Print one prediction for each row of DATA, as CSV."""
    import numpy as np

    check_output(output, model_path, data)
    model = open_model(model_path, max_size)

    def predictions(table: "Table") -> dict[str, np.ndarray]:
        predicted = model.predict(table)
        if len(unknown := np.flatnonzero(np.isnan(predicted))):
            warnings.warn(
                f"{len(unknown):,} of {table.rows:,} predictions are nan, because an input is "
                f"missing or the formula is undefined: {table.places(unknown)}",
                stacklevel=1,
            )
        return {"prediction": predicted}

    write_csv(map(predictions, open_data(data, decimal, dates, sheet)), output)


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

    from termwise.model import scores

    model, pairs = open_model(model_path, max_size), []
    for block in open_data(data, decimal, dates, sheet):
        table, y = model.with_target(block, target)
        pairs.append((y, model.predict(table)))
        if len(unknown := np.flatnonzero(np.isnan(pairs[-1][1]))):
            raise InputError(
                f"there is no prediction for {table.places(unknown)}, "
                "because an input is missing or the formula is undefined there"
            )
    y, predicted = map(np.concatenate, zip(*pairs, strict=True))
    if not len(y):
        raise InputError(f"{data} has no rows")
    result = scores.score(y, predicted)
    print(f"rows  {len(y)}\nRMSE  {result.rmse:.6g}\nMAE   {result.mae:.6g}")
    print(f"R2    {result.r2:.6g}")
