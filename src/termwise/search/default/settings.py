"""The default search's options; `SymbolicRegressor` describes each."""

from dataclasses import dataclass

from termwise.search.checks import check_number, check_whole

MAX_SIZE = 1000


@dataclass(frozen=True)
class Settings:
    max_size: int = 100
    max_iter: int | str = "auto"
    max_time: float | None = None

    def __post_init__(self) -> None:
        check_whole("max_size", self.max_size, 1, MAX_SIZE)
        if self.max_iter != "auto":
            check_whole("max_iter, unless it is 'auto',", self.max_iter, 1)
        if self.max_time is not None:
            check_number("max_time", self.max_time, 1e-3, 1e9)
