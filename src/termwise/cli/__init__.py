"""The `termwise` command: arguments and printing. Each command imports only what it uses."""

import atexit
import gc
import itertools
import sys
import warnings
from typing import Annotated

import typer

from termwise.cli import apply, fit, ship, show, similarity
from termwise.cli.common import note
from termwise.errors import InputError

_MOST_WARNINGS = 30

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    fit.fit,
    apply.predict,
    apply.score,
    apply.calibrate,
    fit.constants,
    show.show,
    show.select,
    ship.export,
    ship.report,
):
    app.command()(command)
app.add_typer(similarity.app, name="similarity")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("termwise", version("termwise"))
        raise typer.Exit


@app.callback()
def _termwise(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn a table into a short formula."""


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Bad input ends in one message and exit status 2."""
    if hasattr(sys.stdout, "reconfigure"):  # A Windows pipe cannot otherwise take every name.
        sys.stdout.reconfigure(encoding="utf-8")
    if arguments is None:  # The process is ours, and most of its objects are modules that stay.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    counter = itertools.count(1)

    def show_warning(message: object, *_: object, **__: object) -> None:
        """Each block of a large file may repeat a warning."""
        if (number := next(counter)) <= _MOST_WARNINGS:
            note(f"Warning: {message}" + " (any more are not shown)" * (number == _MOST_WARNINGS))

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            app(arguments, prog_name="termwise")
    except InputError as error:
        note(f"Error: {error}")
    except OSError as error:
        note(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
    sys.exit(2)
