"""`termwise predict` and `termwise score`: a saved model, applied to a file."""

from termwise.cli.common import (
    CsvOutput,
    Data,
    Decimal,
    MaxSize,
    ModelPath,
    Target,
    check_output,
    note,
    open_model,
    write_csv,
)
from termwise.errors import InputError


def predict(
    model_path: ModelPath,
    data: Data,
    output: CsvOutput = None,
    max_size: MaxSize = None,
    decimal: Decimal = None,
) -> None:
    """Print one prediction for each row of DATA, as CSV."""
    import numpy as np

    from termwise.tables.delimited import read_table

    check_output(output, model_path, data)
    model, table = open_model(model_path, max_size), read_table(data, decimal)
    predicted = model.predict(table)
    if len(unknown := np.flatnonzero(np.isnan(predicted))):
        note(
            f"Warning: {len(unknown):,} of {table.rows:,} predictions are nan, because an input is "
            f"missing or the formula is undefined: {table.places(unknown)}"
        )
    write_csv({"prediction": predicted}, output)


def score(
    model_path: ModelPath,
    data: Data,
    target: Target = None,
    max_size: MaxSize = None,
    decimal: Decimal = None,
) -> None:
    """Print the model's error on DATA."""
    import numpy as np

    from termwise.model import scores
    from termwise.tables.delimited import read_table

    model, table = open_model(model_path, max_size), read_table(data, decimal)
    y, predicted = table.numbers(target or model.target), model.predict(table)
    if not table.rows:
        raise InputError(f"{data} has no rows")
    if len(unknown := np.flatnonzero(np.isnan(predicted))):
        raise InputError(
            f"there is no prediction for {table.places(unknown)}, "
            "because an input is missing or the formula is undefined there"
        )
    result = scores.score(y, predicted)
    print(f"rows  {table.rows}\nRMSE  {result.rmse:.6g}\nMAE   {result.mae:.6g}")
    print(f"R2    {result.r2:.6g}")
