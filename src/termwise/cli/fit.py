"""`termwise fit` and `termwise constants`."""

from enum import StrEnum
from pathlib import Path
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
    open_model,
)
from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise.fitting.holdout import HeldOut
    from termwise.model import Model

Texts = list[str] | None
TargetColumn = Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")]
Weight = Annotated[str | None, typer.Option(metavar="COLUMN", help="The rows' weights.")]


def _option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def _repeatable(metavar: str, meaning: str) -> Any:
    return _option(metavar, f"{meaning} May be repeated.")


class Method(StrEnum):
    TERMWISE = "termwise"
    SGP_DT = "sgp-dt"
    SYRE = "syre"
    SYRE_OP = "syre-op"


def _print_held_out(held: "HeldOut | None") -> None:
    from termwise.model.figures import figure

    if held is None:
        note("There are too few rows to hold any out.")
        return
    print(f"\nError on {held.rows:,} held-out rows, from a separate fit on the others:")
    width = max(map(len, held.figures))
    for name, figures in held.figures.items():
        cells = (f"{metric} {figure(value):<10}" for metric, value in figures.items())
        print(f"  {name:<{width}}  {' '.join(cells)}".rstrip())


def _deliver(model: "Model", text: str, output: Path | None) -> None:
    """Saved first, since the reader of a pipe may have left."""
    try:
        if output:
            model.save(output)
    finally:
        print(text)
    if output:
        note(f"Saved {output}")


def fit(
    data: Data,
    target: TargetColumn,
    output: ModelOutput = None,
    method: Annotated[Method, typer.Option(help="The search algorithm.")] = Method.TERMWISE,
    style: Annotated[
        str | None,
        _option("plain|free", "Terms to read aloud, or accuracy alone.  [default: plain]"),
    ] = None,
    max_size: Annotated[
        int | None, _option("N", "The most nodes in a formula.  [default: 100]")
    ] = None,
    max_time: Annotated[
        float | None, _option("S", "Seconds for each fit, not a set effort.")
    ] = None,
    max_iter: Annotated[
        int | None, _option("N", "The edits to try.  [default: by the data]")
    ] = None,
    loss: Annotated[
        str | None,
        _option(
            "NAME",
            "squared_error, absolute_error, huber, quantile, poisson, relative_error, or log_loss "
            "for classes.  [default: by the target]",
        ),
    ] = None,
    quantile: Annotated[float | None, _option("Q", "Predict this quantile, such as 0.9.")] = None,
    rising: Annotated[Texts, _repeatable("COLUMN", "The formula may not fall with it.")] = None,
    falling: Annotated[Texts, _repeatable("COLUMN", "The formula may not rise with it.")] = None,
    guess: Annotated[Texts, _repeatable("FORMULA", "Start from this, as 'a*exp(-k*t)'.")] = None,
    operators: Annotated[
        Texts, _repeatable("LIST", "Such as '* / exp', 'default' or 'gauss(x) = exp(-x*x)'.")
    ] = None,
    max_nesting: Annotated[int | None, _option("N", "The most functions in one another.")] = None,
    group: Annotated[str | None, _option("COLUMN", "Labels repeated measurements.")] = None,
    weight: Weight = None,
    use: Annotated[Texts, _repeatable("COLUMN", "Use only the columns named so.")] = None,
    drop: Annotated[Texts, _repeatable("COLUMN", "Leave a column out.")] = None,
    category: Annotated[Texts, _repeatable("COLUMN", "Read its numbers as categories.")] = None,
    calibrate: Annotated[float | None, _option("SHARE", "Withhold rows for intervals.")] = None,
    warm_start: Annotated[Path | None, _option("MODEL", "Start from its formulas.")] = None,
    checkpoint: Annotated[Path | None, _option("FILE", "Keep progress here, and resume.")] = None,
    seed: Seed = 0,
    jobs: Annotated[int, _option("N", "Threads; -1 is every core.")] = -1,
    device: Annotated[str, _option("cpu|cuda", "Where candidates are scored.")] = "cpu",
    scheduler: Annotated[str | None, _option("ADDRESS", "Search on this Dask cluster.")] = None,
    holdout: Annotated[
        bool, typer.Option(help="Measure the error on held-out rows, with a second fit.")
    ] = True,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Find a formula for one column of DATA in terms of the others."""
    from termwise.cli.methods import MethodRunner
    from termwise.data.dataset import Dataset
    from termwise.data.options import ColumnOptions, blocks_of
    from termwise.fitting.holdout import hold_out, withhold
    from termwise.losses import CLASSIFICATION, Objective
    from termwise.model.texts import explained
    from termwise.runtime.resources import Resources

    if both := set(rising or ()) & set(falling or ()):
        raise InputError(f"the formula is asked both to rise and to fall with {min(both)!r}")
    signs = dict.fromkeys(rising or (), 1) | dict.fromkeys(falling or (), -1)
    loss = loss or ("quantile" if quantile is not None else None)
    objective = Objective(loss or Objective.loss, quantile)
    options: dict[str, Any] = {"max_size": max_size, "max_time": max_time, "max_iter": max_iter}
    options |= {"operators": operators, "max_nesting": max_nesting, "guesses": guess}
    options |= {"monotonic_cst": signs or None, "style": style}
    runner = MethodRunner(
        method,
        {name: value for name, value in options.items() if value is not None},
        Resources(seed, jobs, device=device, scheduler=scheduler, checkpoint=checkpoint),
        open_model(warm_start, None) if warm_start else None,
    )
    check_output(output, data)
    if checkpoint and output and checkpoint.resolve() == output.resolve():
        raise InputError("--checkpoint and -o name the same file")
    request = ColumnOptions(target, weight, group, use or (), drop or (), category or ())
    blocks = blocks_of(open_data(data, decimal, dates, sheet), request, loss)
    objective = CLASSIFICATION if blocks.roles.target.levels else objective
    dataset = Dataset.gather(blocks, objective, whole=method != Method.TERMWISE)
    if dataset.classes:
        note(f"{dataset.target!r} holds {len(dataset.classes)} classes, so this is a classifier.")
    dataset, withheld = (dataset, None) if calibrate is None else withhold(dataset, calibrate, seed)
    model = runner.fit(dataset, "Searching")
    if withheld:
        model = model.calibrated(withheld.problem.by_name, withheld.problem.y, withheld.counts)
    rows = dataset.total_rows + dataset.copies
    text = explained(model, model.member.importance if model.member else None)
    _deliver(model, f"{text}\n\nsize {model.size}, fitted on {rows:,} rows", output)
    if holdout and not runner.interrupted:
        held = hold_out(dataset, runner.refit, seed)
        if not runner.interrupted:
            _print_held_out(held)
    if runner.interrupted:
        note("Interrupted: the formula is the best found so far, and has no held-out error.")


def constants(
    formula: Annotated[str, typer.Argument(metavar="FORMULA", help="Such as 'a*exp(-k*t)'.")],
    data: Data,
    target: TargetColumn,
    output: ModelOutput = None,
    weight: Weight = None,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Fit the names in FORMULA that are not columns of DATA, with their standard errors."""
    from termwise.data.dataset import Dataset
    from termwise.data.options import ColumnOptions, blocks_of
    from termwise.fitting.curve_fit import columns_in, fit_form, read_form
    from termwise.losses import Objective

    check_output(output, data)
    form, file = read_form(formula), open_data(data, decimal, dates, sheet)
    first = next(iter(file))
    taken = [first.names[first.position(name)] for name in filter(None, (target, weight))]
    use = columns_in(form, [name for name in first.names if name not in taken])
    blocks = blocks_of(file, ColumnOptions(target, weight, use=use), Objective.loss)
    fitted = fit_form(form, Dataset.gather(blocks, Objective(), whole=True))
    _deliver(fitted.model, str(fitted), output)
