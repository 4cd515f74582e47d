"""What a fit may use: its seed and its threads."""

from dataclasses import dataclass

import joblib

from termwise.errors import InputError
from termwise.search.checks import check_whole
from termwise.search.problem import Progress


@dataclass(frozen=True)
class Resources:
    seed: int = 0
    n_jobs: int | None = -1
    """As in scikit-learn: -1 is every core, -2 all but one, and None is one."""
    progress: Progress = lambda share: None

    def __post_init__(self) -> None:
        check_whole("the seed", self.seed, 0)
        if self.n_jobs is not None:
            check_whole("n_jobs", self.n_jobs, -1024, 1024)
        if self.n_jobs == 0:
            raise InputError("n_jobs cannot be 0; give a number of threads, or -1 for every core")

    @property
    def threads(self) -> int:
        wanted = self.n_jobs or 1
        return wanted if wanted > 0 else max(joblib.cpu_count() + 1 + wanted, 1)
