"""How a table's author writes numbers and dates, as the user says or as its cells show."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unicodedata import normalize

from termwise.errors import InputError

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("day-first", "month-first")


def normalise_name(name: str) -> str:
    """A name without the differences that people do not mean."""
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


class Conventions(NamedTuple):
    """A table's decimal mark and order of day and month, where they are known."""

    decimal: str | None = None
    dates: str | None = None


class Precedent(NamedTuple):
    """How a column was written in training, and where its values lay. It settles only doubts."""

    conventions: Conventions = Conventions()
    low: float = -math.inf
    high: float = math.inf

    def admits(self, values: Any) -> bool:
        return not ((values < self.low) | (values > self.high)).any()


NO_PRECEDENT = Precedent()


@dataclass
class TableDialect:
    """All the blocks of one file share these, so that they are all read alike."""

    decimal: str | None = None
    dates: str | None = None
    sheet: str | None = None
    separator: str = ","
    has_types: bool = True
    """Whether text is text on purpose, as in a frame or Parquet, and not as in CSV."""
    evident_marks: set[str] | None = None
    """The decimal marks of the columns that can be read in only one way."""
    shown: set[str] = field(default_factory=set)
    """The decimal marks and date orders in which cells have been read."""
    date_forms: dict[str, str] = field(default_factory=dict)
    last_years: dict[str, int] = field(default_factory=dict)
    """For each column with years of two digits, the latest year that they can stand for."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise InputError(f"the decimal mark must be . or , and not {self.decimal!r}")
        if self.dates not in (None, *DATE_ORDERS):
            raise InputError(f"--dates must be {' or '.join(DATE_ORDERS)}, not {self.dates!r}")

    @property
    def conventions(self) -> Conventions:
        def shown(choices: tuple[str, str]) -> str | None:
            found = self.shown.intersection(choices)
            return min(found) if len(found) == 1 else None

        return Conventions(self.decimal or shown(DECIMAL_MARKS), self.dates or shown(DATE_ORDERS))


class CellError(Exception):
    """A cell cannot be read. The table adds the column's name and the row's number."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem
