"""Arguments and printing that several commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise.model import Model

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A CSV or TSV file with a header.")]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")]
Decimal = Annotated[
    str | None,
    typer.Option(metavar="MARK", help="The decimal mark, . or , where DATA leaves it in doubt."),
]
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


def note(message: str) -> None:
    print(message, file=sys.stderr)


def check_output(output: Path | None, *inputs: Path) -> None:
    from termwise.tables.output import check_writable

    if output:
        check_writable(output)
        if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is also an input; give -o another file")


def write_text(text: str, output: Path | None) -> None:
    from termwise.tables.output import write_atomically

    if output:
        write_atomically(output, text)
    else:
        sys.stdout.write(text)


def write_csv(columns: dict[str, Any], output: Path | None) -> None:
    from termwise.tables.output import as_csv

    write_text(as_csv(columns), output)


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
