"""What a fit may use: its seed, its threads or cluster, its device and its checkpoint."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import joblib

from termwise.errors import InputError
from termwise.problem import Progress
from termwise.runtime.dask import DaskExecutor
from termwise.runtime.executors import Executor, ThreadExecutor
from termwise.tables.output import check_writable
from termwise.validation import check_choice, check_whole


@dataclass(frozen=True)
class Resources:
    seed: int = 0
    n_jobs: int | None = -1
    """As in scikit-learn: -1 is every core, -2 all but one, and None is one."""
    progress: Progress = lambda share: None
    device: str = "cpu"
    scheduler: str | None = None
    checkpoint: Path | None = None

    def __post_init__(self) -> None:
        check_whole("the seed", self.seed, 0)
        if self.n_jobs is not None:
            check_whole("n_jobs", self.n_jobs, -1024, 1024)
        if self.n_jobs == 0:
            raise InputError("n_jobs cannot be 0; give a number of threads, or -1 for every core")
        check_choice("device", self.device, "cpu", "cuda")
        if self.scheduler is not None and not isinstance(self.scheduler, str):
            raise InputError("scheduler must be an address, such as client.scheduler.address")
        if self.device == "cuda":
            from termwise.engine.cuda import check_available

            if self.scheduler:
                raise InputError("a search runs on a GPU or on a cluster, not on both")
            check_available()
        if self.checkpoint:
            check_writable(self.checkpoint)

    @property
    def threads(self) -> int:
        wanted = self.n_jobs or 1
        return wanted if wanted > 0 else max(joblib.cpu_count() + 1 + wanted, 1)

    def executor(self, prepare: Callable[[], object]) -> Executor:
        return (
            DaskExecutor(self.scheduler, prepare)
            if self.scheduler
            else ThreadExecutor(self.threads)
        )


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar on standard error, drawn from the first report on, and only for a screen."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        with suppress(BrokenPipeError):  # The search is worth more than its label.
            print(f"{label}...", file=sys.stderr)
        yield lambda share: None
        return
    bar = Bar(console=console, transient=True)
    task = bar.add_task(label, total=1)

    def report(share: float) -> None:
        bar.start()
        bar.update(task, completed=share)

    try:
        yield report
    finally:
        bar.stop()
