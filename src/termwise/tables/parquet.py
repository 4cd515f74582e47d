"""Reads a Parquet file, or a folder of them as Spark, Dask and pandas save one."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from termwise.errors import InputError
from termwise.tables.arrays import without_views
from termwise.tables.dialect import TableDialect
from termwise.tables.table import Table, check_width

_BLOCK_CELLS = 2**21
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


def _open(path: Path) -> Any:
    # In nanoseconds, Spark's dates would wrap round outside the years 1677 to 2262.
    options = {"buffer_size": 2**16, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
    return pq.ParquetFile(path, **options)


def _schema(path: Path) -> Any:
    with _open(path) as file:
        return file.schema_arrow


def _parts(folder: Path) -> list[Path]:
    """In the order of their numbers, without the markers and checksums that writers leave."""
    parts = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(name[0] in "._" for name in path.relative_to(folder).parts)
    ]
    if not parts or not all(path.suffix in (".parquet", ".pq", ".parq", "") for path in parts):
        raise InputError("it is a folder, and not one of Parquet files alone")
    return sorted(parts, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def _keys(folder: Path, parts: list[Path]) -> dict[str, Any]:
    """For each column that folders such as `year=2021` stand for, its value in each part."""
    found = [
        dict(name.split("=", 1) for name in path.relative_to(folder).parts[:-1] if "=" in name)
        for path in parts
    ]
    keys = {}
    for name in found[0]:
        texts = [
            None if each.get(name, _NO_KEY) == _NO_KEY else unquote(each[name]) for each in found
        ]
        is_whole = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", text or "0") for text in texts)
        keys[unquote(name)] = pa.array(texts, pa.string()).cast("int64" if is_whole else "string")
    return keys


def parquet_blocks(path: Path, dialect: TableDialect) -> Iterator[Table]:
    parts = _parts(path) if path.is_dir() else [path]
    schema = _schema(parts[0])
    if parts[1:]:
        schema = pa.unify_schemas(list(map(_schema, parts)), promote_options="permissive")
    keys = {k: v for k, v in _keys(path, parts).items() if k not in schema.names}
    names, start = [*schema.names, *keys], 1
    check_width(len(names))
    for number, part in enumerate(parts):
        with _open(part) as file:
            if absent := set(schema.names) - set(file.schema_arrow.names):
                raise InputError(f"its part {part.name} lacks the column {min(absent)!r}")
            for batch in file.iter_batches(_BLOCK_CELLS // (len(names) + 1), use_threads=False):
                batch = batch.select(schema.names).cast(schema) if parts[1:] else batch
                columns = list(map(without_views, batch.columns))
                columns += [pa.repeat(values[number], len(batch)) for values in keys.values()]
                yield Table(names, columns, len(batch), dialect, np.arange(len(batch)) + start)
                start += len(batch)
    if start == 1:
        yield Table(names, [pa.array([], pa.float64())] * len(names), 0, dialect, np.arange(0))
