"""Writing a file so that a failure leaves the old one whole."""

import os
import re
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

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


def write_atomically(path: Path, text: str) -> None:
    check_writable(path)
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        path.write_text(text, encoding="utf-8")
        return
    path = path.resolve()
    draft = path.with_name(f".termwise-{uuid.uuid4().hex}")
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(text)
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


def as_csv(columns: Mapping[str, np.ndarray]) -> str:
    """Numbers are written exactly, and a missing one as nan."""
    cells = [map(repr if c.dtype.kind == "f" else _cell, c.tolist()) for c in columns.values()]
    return "\n".join(map(",".join, [map(_cell, columns), *zip(*cells, strict=True)])) + "\n"
