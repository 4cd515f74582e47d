"""How a table's author writes numbers and dates, as the user says or as its cells show."""

from dataclasses import dataclass, field
from unicodedata import normalize

from termwise.errors import InputError

DATE_ORDERS = ("day-first", "month-first")


def loosely(name: str) -> str:
    """A name without the differences that people do not mean."""
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


@dataclass
class Habits:
    """All the blocks of one file share these, so that they are all read alike."""

    decimal: str | None = None
    dates: str | None = None
    sheet: str | None = None
    separator: str = ","
    filled: list[int] | None = None
    """The positions of the columns that have a name or a value in the first block."""
    units_row: int = 0
    """The number of a row of units under the header, if there is one."""
    evident_marks: set[str] | None = None
    """The decimal marks of the columns that can be read in only one way."""
    date_forms: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark must be . or , and not {self.decimal!r}")
        if self.dates not in (None, *DATE_ORDERS):
            raise InputError(f"--dates must be {' or '.join(DATE_ORDERS)}, not {self.dates!r}")


class CellError(Exception):
    """A cell cannot be read. The table adds the column's name and the row's number."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem
