"""`termwise fit`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from termwise.cli.common import (
    Data,
    Dates,
    Decimal,
    ModelOutput,
    Seed,
    Sheet,
    check_output,
    note,
    open_data,
    progress_bar,
)
from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise.fitting.dataset import Dataset
    from termwise.fitting.validation import HeldOut
    from termwise.model import Model


Names = list[str] | None


def _columns(meaning: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"{meaning} May be repeated.")


class Method(StrEnum):
    TERMWISE = "termwise"
    SGP_DT = "sgp-dt"
    SYRE = "syre"
    SYRE_OP = "syre-op"


class _Search:
    """The chosen method and its options, checked before any data is read."""

    def __init__(self, method: Method, seed: int, jobs: int, **limits: float | None) -> None:
        from termwise.fitting.resources import Resources
        from termwise.search.default.settings import Settings

        given: dict = {name: value for name, value in limits.items() if value is not None}
        if given and method != Method.TERMWISE:
            option = "--" + next(iter(given)).replace("_", "-")
            raise InputError(f"{option} does not apply to --method {method}")
        self.method, self.settings, self.resources = (
            method,
            Settings(**given),
            Resources(seed, jobs),
        )
        self.interrupted = False

    def __call__(self, data: "Dataset", label: str) -> "Model":
        from dataclasses import replace

        with progress_bar(label) as progress:
            resources = replace(self.resources, progress=progress)
            if self.method == Method.SGP_DT:
                from termwise.fitting.sgpdt import fit_sgpdt
                from termwise.search.sgpdt.settings import Settings

                return fit_sgpdt(data, Settings(), resources)[0]
            if self.method != Method.TERMWISE:
                from termwise.fitting.syre import fit_syre
                from termwise.search import syre

                settings = syre.Settings(evolve_precedence=self.method == Method.SYRE_OP)
                return fit_syre(data, settings, resources)[0]
            from termwise.fitting.default import fit_default

            model, budget = fit_default(data, self.settings, resources)
        self.interrupted = budget.interrupted
        return model


def _print_held_out(held: "HeldOut | None") -> None:
    if held is None:
        note("There are too few rows to hold any out.")
        return
    print(f"\nError on {held.rows:,} held-out rows, from a separate fit on the others:")
    for name, result in (("formula", held.formula), ("linear model", held.linear)):
        print(f"  {name:<13} RMSE {result.rmse:<10.4g} R2 {result.r2:.4f}")


def fit(
    data: Data,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    output: ModelOutput = None,
    method: Annotated[Method, typer.Option(help="The search algorithm.")] = Method.TERMWISE,
    max_size: Annotated[
        int | None, typer.Option(metavar="N", help="The most nodes in the formula.  [default: 100]")
    ] = None,
    max_time: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds for each fit, not a set effort.")
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Labels the rows that are repeated measurements."),
    ] = None,
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="The rows' weights.")] = None,
    use: Annotated[Names, _columns("Use only the columns named so.")] = None,
    drop: Annotated[Names, _columns("Leave a column out.")] = None,
    category: Annotated[Names, _columns("Read a column of numbers as categories.")] = None,
    seed: Seed = 0,
    jobs: Annotated[int, typer.Option(metavar="N", help="Threads; -1 is every core.")] = -1,
    holdout: Annotated[
        bool, typer.Option(help="Measure the error on held-out rows, with a second fit.")
    ] = True,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Find a formula for one column of DATA in terms of the others."""
    from termwise.fitting.dataset import Dataset
    from termwise.fitting.intake import Request, blocks_of
    from termwise.fitting.validation import hold_out

    search = _Search(method, seed, jobs, max_size=max_size, max_time=max_time)
    check_output(output, data)
    request = Request(target, weight, group, use or (), drop or (), category or ())
    dataset = Dataset.gather(blocks_of(open_data(data, decimal, dates, sheet), request))
    model = search(dataset, "Searching")
    print(f"{model}\n\nsize {model.formula.size}, fitted on {len(dataset.problem.y):,} rows")
    if output:
        model.save(output)
        note(f"Saved {output}")
    if holdout and not search.interrupted:
        label = "Fitting again without the held-out rows"
        held = hold_out(dataset, lambda rows: search(rows, label), seed)
        if not search.interrupted:
            _print_held_out(held)
    if search.interrupted:
        note("Interrupted: the formula is the best found so far, and has no held-out error.")
