"""Writing a file so that a failure leaves the old one whole."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from termwise.errors import InputError


def check_writable(path: Path) -> None:
    """Refuse a path that cannot be written, before the work that would fill it."""
    folder = path.resolve().parent
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.exists() and not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if path.exists() else folder, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


@contextmanager
def atomic_write(path: Path) -> Iterator[TextIO]:
    """A file to write, which takes the place of `path` only once it is complete."""
    check_writable(path)
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("w", encoding="utf-8") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".termwise-{uuid.uuid4().hex}")
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _cell(text: str) -> str:
    """Quoted where need be, and with a leading apostrophe where a spreadsheet would run it."""
    if re.match(r"\s*[-+=@]|[\t\r]", text) and not re.fullmatch(
        r"[-+][0-9.,]+(e[-+]?[0-9]+)?", text
    ):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def write_csv(blocks: Iterable[Mapping[str, np.ndarray]], file: TextIO) -> None:
    """Numbers are written exactly, and a missing one as nan."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def cells(column: np.ndarray) -> Any:
        if column.dtype.kind == "f":
            return pa.array(column).cast(pa.string())
        coded = pa.array(column, pa.string()).dictionary_encode()
        return pa.array(map(_cell, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)

    for number, columns in enumerate(blocks):
        if number == 0:
            file.write(",".join(map(_cell, columns)) + "\n")
        rows = pc.binary_join_element_wise(*map(cells, columns.values()), ",")
        lines = pa.ListArray.from_arrays([0, len(rows)], rows)
        file.write(pc.binary_join(lines, "\n")[0].as_py() + "\n" * bool(len(rows)))
