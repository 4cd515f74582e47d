"""Arguments and printing that several commands share."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise.model import Model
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
    path: Path, decimal: str | None = None, dates: str | None = None, sheet: str | None = None
) -> "TableFile":
    from termwise.tables.files import TableFile
    from termwise.tables.habits import Habits

    return TableFile(path, Habits(decimal, dates, sheet))


def note(message: str) -> None:
    print(message, file=sys.stderr)


def check_output(output: Path | None, *inputs: Path) -> None:
    from termwise.tables.output import check_writable

    if output:
        check_writable(output)
        if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is also an input; give -o another file")


def _destination(output: Path | None) -> AbstractContextManager[TextIO]:
    from termwise.tables.output import replacing

    return replacing(output) if output else nullcontext(sys.stdout)


def write_text(text: str, output: Path | None) -> None:
    with _destination(output) as file:
        file.write(text)


def write_csv(blocks: Iterable[dict[str, Any]], output: Path | None) -> None:
    from termwise.tables import output as writing

    with _destination(output) as file:
        writing.write_csv(blocks, file)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, drawn from the first report on, and only for a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        note(f"{label}...")
        yield lambda share: None
        return
    bar = Progress(console=console, transient=True)
    task = bar.add_task(label, total=1)

    def report(share: float) -> None:
        bar.start()
        bar.update(task, completed=share)

    try:
        yield report
    finally:
        bar.stop()
