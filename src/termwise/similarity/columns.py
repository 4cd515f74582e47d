"""Which of a table's columns are the two texts, and whether a file of pairs has a header."""

import re
import warnings
from itertools import combinations

import numpy as np

from termwise.errors import DataWarning, InputError
from termwise.tables.table import Table, format_names

SIDES = ("left", "right")
_TWINS = (("1", "2"), ("0", "1"), ("a", "b"), ("x", "y"), ("l", "r"), SIDES, ("first", "second"))
_HEADINGS = frozenset(
    """answer candidate concept description doc document first hypothesis item label left name
    original paraphrase phrase prediction premise query question reference right second sent
    sentence source string target term text title word""".split()  # noqa: SIM905
)
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?\s*%?", re.IGNORECASE)
_SAMPLE_ROWS = 1000


def _parts(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _are_twins(first: str, second: str) -> bool:
    """Whether the names differ only as sentence1 and sentence2 do, or left_name and right_name."""
    a, b = _parts(first), _parts(second)
    unlike = [parts for parts in zip(a, b, strict=False) if parts[0] != parts[1]]
    return len(a) == len(b) and len(unlike) == 1 and tuple(sorted(unlike[0])) in _TWINS


def _by_position(table: Table) -> Table:
    """The same table with its columns named by number, since its own names may repeat."""
    names = [f"column {k}" for k in range(1, len(table.names) + 1)]
    return Table(names, table.columns, table.rows, table.dialect if table.is_file else None)


def _holds_text(table: Table) -> list[bool]:
    """For each column, whether most of its filled cells are something other than numbers."""
    numbered, found = _by_position(table), []
    for name in numbered.names:
        cells = [c for c in numbered.cells(name)[:_SAMPLE_ROWS].tolist() if c and c == c]
        texts = sum(isinstance(cell, str) and not _NUMBER.fullmatch(cell) for cell in cells)
        found.append(2 * texts >= len(cells) > 0)
    return found


def text_columns(table: Table) -> tuple[str, str]:
    """`left` and `right`; else the two of text that are named alike; else the first two of text."""
    if all(map(table.has, SIDES)):
        left, right = (table.names[table.position(side)] for side in SIDES)
        return left, right
    named = [name for name in table.names if name]
    if len(named) < 2:
        raise InputError("pairs need two columns of text")
    texts = [n for n, is_text in zip(table.names, _holds_text(table), strict=True) if n and is_text]
    if len(texts) < 2:
        texts = named[:2]
        for name in texts if table.rows else ():
            if not any(map(str.isalpha, "".join(map(str, table.cells(name))))):
                raise InputError(f"pairs need two columns of text, and {name!r} has no letters")
    first = texts[0], texts[1]
    twins = [pair for pair in combinations(texts[:100], 2) if _are_twins(*pair)]
    advice = "name the two to compare left and right"
    if len(twins) > 1 and first not in twins:
        raise InputError(f"the texts could be {' or '.join(map(str, twins))}; {advice}")
    if len(texts) > 2 and not twins:
        message = f"of the text columns {format_names(texts)}, the first two are compared; {advice}"
        warnings.warn(message, DataWarning, stacklevel=4)
    return twins[0] if twins else first


def has_header(table: Table) -> bool:
    """Whether a file's first row, which was read as its names, is not a pair like the others."""
    if all(map(table.has, SIDES)) or not table.names[0] or len(table.names) < 2:
        return True
    kinds = list(zip(table.names, _holds_text(table), strict=True))
    if over_numbers := [name for name, is_text in kinds if name and not is_text and table.rows]:
        return not all(map(_NUMBER.fullmatch, over_numbers))
    if sum(not _HEADINGS.isdisjoint(_parts(n)) and len(_parts(n)) < 4 for n in table.names) > 1:
        return True
    if any(
        _are_twins(*pair)
        for pair in combinations((n for n in table.names[:100] if " " not in n), 2)
    ):
        return True
    raise InputError(
        f"the first row, {format_names(table.names)}, could be a header or a pair; "
        "give --header or --no-header, or head the columns left and right"
    )


def without_header(table: Table) -> Table:
    """A file's table with its names put back as its first row."""
    import pyarrow as pa

    numbered = _by_position(table)
    columns = [
        pa.array([first, *numbered.cells(name).tolist()], pa.string())
        for first, name in zip(table.names, numbered.names, strict=True)
    ]
    rows = np.r_[table.row_numbers[0] - 1 if table.rows else 1, table.row_numbers].astype(int)
    whole = Table(numbered.names, columns, table.rows + 1, table.dialect, rows)
    sides = dict(zip(text_columns(whole), SIDES, strict=True))
    return Table([sides.get(n, n) for n in whole.names], columns, whole.rows, table.dialect, rows)
