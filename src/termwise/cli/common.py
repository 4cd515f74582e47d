"""Arguments and printing that several commands share."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise.model import Model
    from termwise.model.columns import Inputs
    from termwise.tables.files import TableFile

Data = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="A CSV, TSV, xlsx or Parquet file; - is standard input."),
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")]
Decimal = Annotated[
    str | None,
    typer.Option(metavar="MARK", help="The decimal mark, . or , where DATA leaves it in doubt."),
]
Dates = Annotated[
    str | None,
    typer.Option(metavar="ORDER", help="day-first or month-first, where DATA leaves it in doubt."),
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of an xlsx workbook.")]
Target = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The true values, if not named as in the fit.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="One seed gives one formula.")]
ModelOutput = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")
]
InPlace = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="MODEL", help="Save here instead of in place."),
]
CsvOutput = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the CSV here.")
]
MaxSize = Annotated[
    int | None,
    typer.Option(metavar="N", help="Use the front's best formula of at most this many nodes."),
]


def open_model(path: Path, max_size: int | None) -> "Model":
    from termwise.model import load

    model = load(path)
    return model if max_size is None else model.select(max_size)


def open_data(
    path: Path,
    decimal: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    aligned: bool = False,
) -> "TableFile":
    from termwise.tables.dialect import TableDialect
    from termwise.tables.files import TableFile

    return TableFile(path, TableDialect(decimal, dates, sheet), aligned)


def read_inputs(model: "Model", file: "TableFile", target: str | None) -> tuple["Inputs", Any]:
    """The columns that the model uses and the target, from the rows that have one."""
    import numpy as np

    from termwise.model.columns import Inputs

    pairs = (model.with_target(block, target) for block in file)
    parts, targets = zip(*((model.inputs(table), y) for table, y in pairs), strict=True)
    y = np.concatenate(targets)
    return Inputs.joined(parts), np.array(model.classes, object)[y] if model.classes else y


def update_model(model: "Model", source: Path, output: Path | None) -> None:
    from termwise.model.file import opened, write_document

    with opened(source) as document:  # A similarity model's file holds more than its Model.
        write_document(output or source, document | model.to_document())
    print(model)
    note(f"Saved {output or source}")


def note(message: str) -> None:
    """A message that cannot be shown is no reason to stop, or to change the exit status."""
    with suppress(OSError):
        print(message, file=sys.stderr)


def check_output(output: Path | None, *inputs: Path) -> None:
    from termwise.tables.output import check_writable

    if output:
        check_writable(output)
        if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is also an input; give -o another file")


def _destination(output: Path | None) -> AbstractContextManager[TextIO]:
    from termwise.tables.output import atomic_write

    return atomic_write(output) if output else nullcontext(sys.stdout)


def write_text(text: str, output: Path | None) -> None:
    with _destination(output) as file:
        file.write(text)


def write_csv(blocks: Iterable[dict[str, Any]], output: Path | None) -> None:
    from termwise.tables import output as writing

    with _destination(output) as file:
        writing.write_csv(blocks, file)
