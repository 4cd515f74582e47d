"""Decides which columns are inputs, and of what kind, from a table's first rows."""

import re
import warnings
from collections.abc import Collection, Sequence

import numpy as np

from termwise.errors import DataWarning
from termwise.model import Column
from termwise.model.columns import EPOCH
from termwise.tables.dialect import normalise_name
from termwise.tables.table import Table, format_names

_ROW_INDEX = re.compile(r"(?i)unnamed: \d+|_*(index_)?level_\d+_*|__null_dask_index__")
_IDENTIFIER = re.compile(r"(.* )?(id|uuid|guid|mrn|ssn|nhs|sku|isbn)( ?(number|num|no|nr))?")
_MAYBE_IDENTIFIER = re.compile(
    r"index|#|(.* )?(key|nr|no|num|code|ref|serial)|.*(number|nummer|numero|número|numéro)"
    r"|(patient|subject|participant|respondent|person|customer|client|member|user|student|employee"
    r"|account|invoice|ticket|case|record|row|sample|specimen|obs|observation) ?(id|no|nr|num)?"
)
_MOST_CODES = 100
"""An identifier that recurs is a category if it has at most this many values."""
_LONGEST_LEVEL = 200


def set_aside(names: Sequence[str], reason: str) -> None:
    if names:
        message = f"set aside the column{'s' * (len(names) > 1)} {format_names(names)}: {reason}"
        warnings.warn(message, DataWarning, stacklevel=2)


def column_of(name: str, kind: str) -> Column:
    """A column of this kind, of whose values nothing is known yet."""
    return Column(name, origin=str(EPOCH) * (kind == "date"), levels=("",) * (kind == "category"))


def _words(name: str) -> str:
    """Such as "patient no" for PatientNo, patient_no and "Patient no."."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no" if name[1:] else "#"))
    return normalise_name(re.sub(r"[^\w#]", " ", spaced))


def _is_free_text(labels: list[str]) -> bool:
    distinct = set(labels)
    is_prose = 2 * sum(len(label) > _LONGEST_LEVEL for label in distinct) > len(distinct)
    return is_prose or len(distinct) > max(len(labels) / 2, min(len(labels) - 1, 10))


def _kind(table: Table, name: str, kind: str) -> str | None:
    """None if it only labels rows. Whole numbers may be years or doses, so their name decides."""
    if kind == "category":
        return None if _is_free_text([x for x in table.labels(name).tolist() if x]) else kind
    if _ROW_INDEX.fullmatch(name):
        return None
    is_named_so = _IDENTIFIER.fullmatch(words := _words(name))
    if kind == "date" or not (is_named_so or _MAYBE_IDENTIFIER.fullmatch(words)):
        return kind
    values = table.unchecked(name)
    if (values := values[~np.isnan(values)]).size == 0 or (values != np.round(values)).any():
        return kind
    distinct = len(np.unique(values))
    if is_named_so:
        return "category" if distinct <= min(_MOST_CODES, len(values) / 2) else None
    counts_rows = words == "index" and np.mean(np.diff(values) == 1) > 0.8
    return None if distinct > 0.9 * len(values) or counts_rows else kind


def choose_inputs(
    table: Table, names: Sequence[str], categories: Collection[str] = (), insist: bool = False
) -> tuple[Column, ...]:
    """The named columns, less those that only label rows, unless the user does `insist`."""
    if "" in names:
        set_aside([""], "it has no name, like a saved row index")
    given = (
        (name, "category" if name in categories else table.kind(name)) for name in names if name
    )
    kinds = {name: kind if insist else _kind(table, name, kind) for name, kind in given}
    labels = [name for name, kind in kinds.items() if kind is None]
    set_aside(labels, "an identifier or free text says nothing about new rows")
    return tuple(column_of(name, kind) for name, kind in kinds.items() if kind)
