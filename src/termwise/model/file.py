"""The model file's envelope: versioned JSON, read with checked types. See docs/model-file.md."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from termwise.errors import InputError
from termwise.tables.output import atomic_write

FORMAT = "termwise-model"
VERSION = 1
MAX_BYTES = 16 * 2**20

T = TypeVar("T")


def write_document(path: Path, content: dict[str, Any]) -> None:
    document = {"format": FORMAT, "version": VERSION, **content}
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
    if len(text.encode()) >= MAX_BYTES:
        raise InputError(
            f"cannot save {path}: the model is larger than the limit of {MAX_BYTES // 2**20} MiB; "
            "shorten the columns' names and categories, or leave some columns out"
        )
    with atomic_write(path) as file:
        file.write(text + "\n")


def _read(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        document = json.loads(data)
        json.dumps(document, ensure_ascii=False).encode()  # JSON allows half of a character.
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is damaged or is not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("it is not a termwise model")
    if (version := field(document, "version", int)) != VERSION:
        raise InputError(
            f"its format is version {version}, and this termwise reads version {VERSION}; "
            "a newer termwise may read it"
        )
    return document


@contextmanager
def opened(path: Path) -> Iterator[dict[str, Any]]:
    """The file's document. Any fault found in it is reported with the file's name."""
    try:
        yield _read(path)
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None


def items(record: Any, key: str, kind: type[T]) -> list[T]:
    """The list `record[key]`, whose items must be of this kind."""
    listed = record.get(key) if isinstance(record, dict) else None
    listed = listed if isinstance(listed, tuple) else field(record, key, list)
    return [field({key: item}, key, kind) for item in listed]


def field(record: Any, key: str, kind: type[T]) -> T:
    """`record[key]`, which must be of this kind."""
    value = record.get(key) if isinstance(record, dict) else None
    if kind is float and type(value) is int and abs(value) < 1e308:
        value = float(value)
    if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
        raise InputError(f"it is damaged: {key!r} is missing or has the wrong type")
    return value
