"""The default search's options; `SymbolicRegressor` describes each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from termwise.search.grammar import Grammar
from termwise.validation import check_choice, check_number, check_whole

MAX_SIZE = 1000


@dataclass(kw_only=True, eq=False, repr=False)
class Options:
    """The one list of them, which the estimators inherit."""

    style: str = "plain"
    max_size: int = 100
    max_iter: int | str = "auto"
    max_time: float | None = None
    operators: Sequence[str] | None = None
    max_nesting: int | None = None
    monotonic_cst: Mapping[str, int] | Sequence[int] | None = None
    guesses: Sequence[str] | None = None


@dataclass
class Settings(Options):
    """The options, checked."""

    def __post_init__(self) -> None:
        check_choice("style", self.style, "plain", "free")
        check_whole("max_size", self.max_size, 1, MAX_SIZE)
        if self.max_iter != "auto":
            check_whole("max_iter, unless it is 'auto',", self.max_iter, 1)
        if self.max_time is not None:
            check_number("max_time", self.max_time, 1e-3, 1e9)
        if self.max_nesting is not None:
            check_whole("max_nesting", self.max_nesting, 0)
        _ = self.grammar

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar.of(
            self.operators, MAX_SIZE if self.max_nesting is None else self.max_nesting
        )
