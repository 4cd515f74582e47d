"""Decides which columns are inputs, and of what kind, from a table's first rows."""

import re
import warnings
from collections.abc import Collection, Sequence

import numpy as np

from termwise.errors import DataWarning
from termwise.model import Column
from termwise.model.columns import EPOCH
from termwise.tables.table import Table, listed

_IDENTIFIER = re.compile(
    r"(?i:unnamed: \d+|_*(index_)?level_\d+_*|index|row|#|(.*[\W_])?(id|uuid|key|nr|no\.|number))"
    r"|.*[a-z]I[dD]"
)
_LONGEST_LEVEL = 200


def set_aside(names: Sequence[str], reason: str) -> None:
    if names:
        message = f"set aside the column{'s' * (len(names) > 1)} {listed(names)}: {reason}"
        warnings.warn(message, DataWarning, stacklevel=2)


def column_of(name: str, kind: str) -> Column:
    """A column of this kind, of whose values nothing is known yet."""
    return Column(name, origin=str(EPOCH) * (kind == "date"), levels=("",) * (kind == "category"))


def _only_names_rows(table: Table, column: Column) -> bool:
    """Whole numbers that never repeat may be years or doses, so there the name decides."""
    if column.levels:
        labels = [label for label in column.read(table).tolist() if label]
        distinct = set(labels)
        is_prose = 2 * sum(len(label) > _LONGEST_LEVEL for label in distinct) > len(distinct)
        return is_prose or len(distinct) > max(len(labels) / 2, min(len(labels) - 1, 10))
    if column.origin or not _IDENTIFIER.fullmatch(column.name):
        return False
    values = column.read(table)
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == len(values)


def choose_inputs(
    table: Table, names: Sequence[str], categories: Collection[str] = (), insist: bool = False
) -> tuple[Column, ...]:
    """The named columns, less those that only label rows, unless the user does `insist`."""
    if "" in names:
        set_aside([""], "it has no name, like a saved row index")
    columns = [
        column_of(name, "category" if name in categories else table.kind(name))
        for name in names
        if name
    ]
    labels = [c.name for c in columns if not insist and _only_names_rows(table, c)]
    set_aside(labels, "an identifier or free text says nothing about new rows")
    return tuple(column for column in columns if column.name not in labels)
