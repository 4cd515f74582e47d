"""Measures' values for pairs of texts: built-in ones, users' functions and users' columns."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from termwise.errors import InputError, UnknownTermWarning
from termwise.similarity.measures.catalogue import CATALOGUE, DEFAULTS, Batch
from termwise.similarity.measures.units import Units
from termwise.similarity.pairs import Pairs
from termwise.similarity.taxonomy import Location, open_taxonomy
from termwise.tables.table import Table, as_column, format_names

if TYPE_CHECKING:
    import pandas as pd

MEASURES = tuple(DEFAULTS)
"""The names of the measures that are used by default."""

Function = Callable[[str, str], float]
Measures = Iterable[str | Function] | Mapping[str, Function | None] | None
Plan = dict[str, Function | None]
"""Each measure's function, by name; None for a built-in measure or a column."""

_BATCH = 2_500_000
"""About the most couples of words, counting 20 more for each pair, that are held at once."""


def plan(measures: Measures) -> Plan:
    if measures is None:
        return dict.fromkeys(MEASURES)
    if isinstance(measures, Mapping):
        return dict(measures)
    planned: Plan = {}
    for item in [measures] if isinstance(measures, str) else measures:
        name = item if isinstance(item, str) else getattr(item, "__name__", "<")
        if name.startswith("<") and callable(item):
            raise InputError("a measure's function needs a name: use def, or give {name: function}")
        if name in planned:
            raise InputError(f"two measures are named {name!r}")
        planned[name] = None if isinstance(item, str) else item
    return planned


def _built_in(pairs: Pairs, ordered: np.ndarray, names: list[str], taxonomy: Location) -> dict:
    opened = open_taxonomy(taxonomy, pairs.split)
    values = {name: np.empty(len(pairs)) for name in names}
    lengths = np.array(list(map(len, pairs.words)), np.int64)
    batches = np.cumsum(lengths[ordered].prod(axis=1) + 20) // _BATCH
    unknown: dict[str, None] = {}
    for number in np.unique(batches):
        rows = batches == number
        texts, local = np.unique(ordered[rows], return_inverse=True)
        units = Units([pairs.words[text] for text in texts], local.reshape(-1, 2), opened)
        batch = Batch(units)
        for name in names:
            values[name][rows] = CATALOGUE[name].compute(batch)
        unknown |= dict.fromkeys(units.unknown)
    if unknown:
        message = (
            f"the taxonomy lacks {format_names(list(unknown))}; "
            "such words are compared only by the measures that do not need it"
        )
        warnings.warn(message, UnknownTermWarning, stacklevel=4)
    return values


def _called(pairs: Pairs, ordered: np.ndarray, name: str, function: Function) -> np.ndarray:
    results = [function(pairs.texts[a], pairs.texts[b]) for a, b in ordered.tolist()]
    return Table([name], [as_column(results)], len(results)).numbers(name)


def compute(pairs: Pairs, planned: Plan, taxonomy: Location) -> dict[str, np.ndarray]:
    """Each measure on each pair. A built-in one is NaN where it needs a term that is unknown."""
    ordered = pairs.ordered()
    values = {}
    for name, function in planned.items():
        if function:
            values[name] = _called(pairs, ordered, name, function)
        elif name not in CATALOGUE:
            if not pairs.table.has(name):
                raise InputError(
                    f"{name!r} is not a column of the pairs, nor one of the measures "
                    f"{', '.join(MEASURES)}"
                )
            values[name] = pairs.pick(pairs.table, name)
    if names := [name for name in planned if name not in values]:
        values |= _built_in(pairs, ordered, names, taxonomy)
    return {name: values[name] for name in planned}


def measure(
    pairs: Any, measures: Measures = None, taxonomy: Location = "wordnet"
) -> "pd.DataFrame":
    """A table with a row for each pair of texts and a column for each measure.

    A measure is a built-in one's name, the name of a column of `pairs`, or a function of two
    texts. A value is NaN, and a warning names the terms, where it needs a text that is unknown.
    A row with an empty text is all NaN.
    """
    import pandas as pd

    index = pairs.index if isinstance(pairs, pd.DataFrame) else None
    texts = Pairs.of(pairs)
    values = compute(texts, plan(measures), taxonomy)
    return pd.DataFrame({name: texts.spread(column) for name, column in values.items()}, index)
