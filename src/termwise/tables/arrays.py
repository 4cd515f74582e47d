"""A column of any kind of frame or file as one Arrow array."""

from typing import Any

import pyarrow as pa

UNCALCULATED = "="
"""The `number` of a workbook's formula that has no value."""


def workbook_column(texts: list[str], numbers: list[str | None]) -> Any:
    """Each cell's text and, where the workbook stores a number, that in a spelling past doubt."""
    parts = [pa.array(part, pa.string()) for part in (texts, numbers)]
    return pa.StructArray.from_arrays(parts, ["text", "number"])


def is_workbook_column(array: Any) -> bool:
    return pa.types.is_struct(array.type) and array.type.names == ["text", "number"]


def without_views(array: Any) -> Any:
    """Few of Arrow's functions take its views of text."""
    return array.cast(pa.large_string()) if "_view" in str(array.type)[-5:] else array


def interval_text(ends: dict[str, Any] | None, closed: str) -> str:
    """One of pandas' intervals as it prints them."""
    if ends is None:
        return ""
    left, right = (str(end).removesuffix(".0") for end in ends.values())
    return f"{'(['[closed in ('left', 'both')]}{left}, {right}{')]'[closed in ('right', 'both')]}"


def to_arrow(column: Any) -> tuple[Any, bool]:
    """The array, and whether cells of several types had to be written as text."""
    if hasattr(column, "__arrow_c_stream__") and not hasattr(column, "iloc"):
        if str(getattr(column, "dtype", "")).endswith("Int128"):  # Arrow lacks Polars' widest.
            column = column.cast(float)
        return pa.chunked_array(column).combine_chunks(), False
    try:
        array = column if isinstance(column, pa.Array) else pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        is_gap = [cell is None or str(cell) in ("nan", "<NA>", "NaT") for cell in column]
        texts = [None if gap else str(cell) for cell, gap in zip(column, is_gap, strict=True)]
        return pa.array(texts, pa.string()), True
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array, False
