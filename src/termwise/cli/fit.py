"""`termwise fit`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from termwise.cli.common import Data, Decimal, check_output, note, progress_bar


class Method(StrEnum):
    SGP_DT = "sgp-dt"


def fit(
    data: Data,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")
    ] = None,
    method: Annotated[Method, typer.Option(help="The search algorithm.")] = Method.SGP_DT,
    seed: Annotated[int, typer.Option(metavar="N", help="One seed gives one formula.")] = 0,
    jobs: Annotated[int, typer.Option(metavar="N", help="Threads; -1 is every core.")] = -1,
    holdout: Annotated[
        bool, typer.Option(help="Measure the error on held-out rows, with a second fit.")
    ] = True,
    decimal: Decimal = None,
) -> None:
    """Find a formula for one column of DATA in terms of the others."""
    from termwise.fitting.dataset import Dataset
    from termwise.fitting.resources import Resources
    from termwise.fitting.sgpdt import fit_sgpdt
    from termwise.fitting.validation import hold_out
    from termwise.model import Model
    from termwise.search.sgpdt.settings import Settings
    from termwise.tables.delimited import read_table

    check_output(output, data)
    table = read_table(data, decimal)
    target = table.names[table.position(target)]
    # A column without a name is a saved row index.
    inputs = [name for name in table.names if name and name != target]
    if "" in table.names:
        note("Set aside the column without a name.")
    dataset = Dataset.of(table, inputs, target, table.numbers(target))

    def search(rows: Dataset, label: str) -> Model:
        with progress_bar(label) as progress:
            return fit_sgpdt(rows, Settings(), Resources(seed, jobs, progress))[0]

    model = search(dataset, "Searching")
    print(model)
    print(f"\nsize {model.formula.size}, fitted on {table.rows:,} rows", flush=True)
    if output:
        model.save(output)
        note(f"Saved {output}")
    if not holdout:
        return
    held = hold_out(
        dataset, lambda rows: search(rows, "Fitting again without the held-out rows"), seed
    )
    if held is None:
        note("There are too few rows to hold any out.")
        return
    print(f"\nError on {held.rows:,} held-out rows, from a separate fit on the others:")
    for name, result in (("formula", held.formula), ("linear model", held.linear)):
        print(f"  {name:<13} RMSE {result.rmse:<10.4g} R2 {result.r2:.4f}")
