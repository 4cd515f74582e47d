"""The `termwise` command: arguments and printing. Each command imports only what it uses."""

import atexit
import gc
import itertools
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated

import typer

from termwise.cli import apply, fit, ship, show, similarity, stability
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
    stability.stability,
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


@contextmanager
def _own_process() -> Iterator[None]:
    """SIGTERM and SIGHUP become ordinary exits, which remove scratch copies and draft files."""
    gc.set_threshold(200_000)  # Most of the process's objects are modules that stay.
    atexit.register(gc.freeze)
    endings = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    for ending in endings:
        if signal.getsignal(ending) is signal.SIG_DFL:  # nohup has SIGHUP ignored.
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for ending in endings:  # Only the removals remain, and they must not be cut short.
            signal.signal(ending, signal.SIG_IGN)
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except OSError:  # Python would try again as it exits, and complain.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _run(arguments: list[str] | None) -> None:
    counter = itertools.count(1)

    def show_warning(message: object, *_: object, **__: object) -> None:
        """Each block of a large file may repeat a warning."""
        if (number := next(counter)) <= _MOST_WARNINGS:
            note(f"Warning: {message}" + " (any more are not shown)" * (number == _MOST_WARNINGS))

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            app(arguments, prog_name="termwise")
    except SystemExit as stop:
        if not stop.code and sys.stdout:  # It has succeeded only once its output is written.
            sys.stdout.flush()
        raise


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Bad input ends in one message and exit status 2, a closed pipe in 1."""
    if hasattr(sys.stdout, "reconfigure"):  # A Windows pipe cannot otherwise take every name.
        sys.stdout.reconfigure(encoding="utf-8")
    with _own_process() if arguments is None else nullcontext():
        try:
            _run(arguments)
        except BrokenPipeError:
            sys.exit(1)
        except InputError as error:
            note(f"Error: {error}")
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error
            note(f"Error: {cause}")
        sys.exit(2)
