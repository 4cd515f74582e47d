"""`termwise stability`."""

import textwrap
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from termwise.cli.common import (
    Dates,
    Decimal,
    MaxSize,
    Sheet,
    check_output,
    note,
    open_data,
    open_model,
    read_inputs,
    write_text,
)
from termwise.cli.fit import Texts, Weight
from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise.data.dataset import Dataset
    from termwise.model import Model
    from termwise.tables.files import TableFile


def _as_in_the_fit(metavar: str) -> Any:
    return typer.Option(metavar=metavar, help="As in the fit; a model does not record it.")


def _read_like(
    model: "Model", file: "TableFile", target: str, weight: str | None, group: str | None
) -> "Dataset":
    """With the model's loss and classes, and the columns that its search had, of the same kinds."""
    import numpy as np

    from termwise.data.blocks import Blocks, Part, Roles
    from termwise.data.dataset import Dataset
    from termwise.data.schema import column_of
    from termwise.model import Column
    from termwise.tables.table import Table

    first = next(iter(file))
    taken = {first.position(name) for name in (target, weight, group) if name}
    inputs = tuple(
        column_of(c.name, "category" if c.levels else "date" if c.origin else "number")
        for c in model.columns
        if (c.levels or c.low < c.high) and first.position(c.name) not in taken
    )
    labels = Table([""], [np.array(model.classes, object)], len(model.classes)).labels("")
    roles = Roles(inputs, Column(target, levels=tuple(labels)), weight, group)
    data = Dataset.gather(Blocks(lambda: (Part(t, t) for t in file), roles), model.objective)
    classes = dict(zip(labels, model.classes, strict=True))
    return replace(data, classes=tuple(classes.get(label, label) for label in data.classes))


def _print_shares(model: "Model", refits: list["Model"]) -> None:
    from termwise.fitting.stability import meaning, recurrences
    from termwise.formula.printer import write_name

    print(model)
    rows = [row for row in recurrences(model, refits) if row.is_notable]
    for kind, title in (("column", "column"), ("term", "term's columns")):
        print(f"\n  share  in the formula  {title}")
        for row in (row for row in rows if row.kind == kind):
            names = ", ".join(map(write_name, row.names))
            print(f"  {row.share:>5.0%}  {'yes' if row.in_formula else 'no':<14}  {names}")
    print(f"\n{textwrap.fill(meaning(refits), 79)}")


def stability(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="[MODEL] DATA",
            help="A saved model and its table. Without MODEL, one is fitted to --target first.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the HTML report, with bands."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column to predict, if not MODEL's.")
    ] = None,
    refits: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="How many.  [default: 20]")
    ] = None,
    max_size: MaxSize = None,
    group: Annotated[str | None, _as_in_the_fit("COLUMN")] = None,
    weight: Weight = None,
    style: Annotated[str, _as_in_the_fit("plain|free")] = "plain",
    operators: Annotated[Texts, _as_in_the_fit("LIST")] = None,
    max_nesting: Annotated[int | None, _as_in_the_fit("N")] = None,
    max_time: Annotated[float | None, typer.Option(metavar="S", help="Seconds a refit.")] = None,
    max_iter: Annotated[int | None, typer.Option(metavar="N", help="Edits a refit.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="One seed gives one result.")] = 0,
    jobs: Annotated[int, typer.Option(metavar="N", help="Threads; -1 is every core.")] = -1,
    decimal: Decimal = None,
    dates: Dates = None,
    sheet: Sheet = None,
) -> None:
    """Refit on halves of DATA, and print how often each column and each term recurs."""
    from termwise.cli.methods import MethodRunner
    from termwise.data.dataset import Dataset
    from termwise.data.options import ColumnOptions, blocks_of
    from termwise.fitting.stability import REFITS, refit
    from termwise.losses import CLASSIFICATION, Objective
    from termwise.runtime.resources import Resources, progress_bar

    if len(paths) > 2 or (len(paths) == 1 and not target):
        raise InputError("give MODEL and DATA, or else DATA and --target")
    options: dict[str, Any] = {"style": style, "operators": operators, "max_nesting": max_nesting}
    options |= {"max_time": max_time, "max_iter": "auto" if max_iter is None else max_iter}
    runner = MethodRunner("termwise", options, Resources(seed, jobs))
    check_output(output, *paths)
    file = open_data(paths[-1], decimal, dates, sheet)
    if len(paths) == 2:
        model = open_model(paths[0], max_size)
        if model.method != "termwise":
            raise InputError("only a model from the default method of termwise fit is refitted")
        data = _read_like(model, file, target or model.target, weight, group)
    else:
        blocks = blocks_of(file, ColumnOptions(str(target), weight, group), None)
        data = Dataset.gather(blocks, CLASSIFICATION if blocks.roles.target.levels else Objective())
        model = runner.fit(data, "Searching")
        if runner.interrupted:
            raise KeyboardInterrupt
        model = model if max_size is None else model.select(max_size)
    largest = max(model.size, runner.settings.max_size)
    settings = replace(runner.settings, max_size=largest, monotonic_cst=model.monotonic)
    with progress_bar("Refitting") as progress:
        resources = replace(runner.resources, progress=progress)
        models = refit(model, data, settings, resources, refits or REFITS)
    try:  # Written first, since the reader of a pipe may have left.
        if output:
            from termwise.report.page import report
            from termwise.report.plots import reader

            inputs, y = read_inputs(reader(model, models), file, target)
            write_text(report(model, inputs, y, models), output)
            note(f"Saved {output}")
    finally:
        _print_shares(model, models)
