"""Compiled kernels on disk. A file that cannot be read or written costs a compilation, no more."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_path

from termwise.errors import InputError
from termwise.tables.output import atomic_write

_KEPT_FOLDERS = 40
_DIGITS = 16


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]


@cache
def _sources_digest(own: str) -> str:
    """A kernel's callees are in its own folder, the engine, the operators or the losses.

    Some also read the limits of a plain formula.
    """
    package = Path(__file__).parent.parent
    parts = (sorted((package / part).rglob("*.py")) for part in ("formula", "engine", own))
    sources = [package / "losses.py", package / "search" / "plain.py"]
    sources += [path for paths in parts for path in paths]
    return _digest(b"".join(path.read_bytes() for path in sources))


def _prune(root: Path) -> None:
    """Remove the kernels of all but the latest few versions."""
    with suppress(OSError):
        folders = sorted(root.glob("kernels-" + "[0-9a-f]" * _DIGITS), key=os.path.getmtime)
        for folder in folders[:-_KEPT_FOLDERS]:
            shutil.rmtree(folder)


@cache
def _say_once(message: str) -> None:
    logging.getLogger("termwise").warning(message)


class KernelCache:
    """Stands in for Numba's cache, which misses an edit to a callee in another file, trusts a
    damaged file, and writes into the installed package if it can write nowhere else."""

    def __init__(self, function: Callable[..., Any]) -> None:
        root = numba.config.CACHE_DIR or user_cache_path("termwise")
        own = "/".join(function.__module__.split(".")[1:-1])
        self.folder = Path(root, "kernels-" + _sources_digest(own))
        self.name = f"{function.__module__}.{function.__name__}"

    def _path(self, key: str) -> Path:
        return self.folder / f"{self.name}-{_digest(key.encode())}.nbc"

    def get(self, key: str) -> bytes | None:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            if content[:_DIGITS] == _digest(content[_DIGITS:]).encode():
                return content[_DIGITS:]
        _say_once("Compiling for this machine. It takes up to 30 s, and only once.")
        return None

    def __setitem__(self, key: str, payload: bytes) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            _prune(self.folder.parent)
            with atomic_write(self._path(key)) as file:
                file.buffer.write(_digest(payload).encode() + payload)
        except (OSError, InputError) as error:
            cause = getattr(error, "strerror", "permission denied")
            _say_once(f"The compiled code could not be kept in {self.folder.parent}: {cause}")
