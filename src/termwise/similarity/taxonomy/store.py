"""A taxonomy's index: named arrays, kept in the user's cache folder and mapped into memory."""

import logging
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

Arrays = dict[str, np.ndarray]
_PARTS = ("data", "indices", "indptr", "shape")


def pack_texts(texts: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join(text.replace("\n", " ") for text in texts).encode(), np.uint8)


def pack_matrix(name: str, matrix: csr_array) -> Arrays:
    matrix.sum_duplicates()
    parts = (
        matrix.data.astype(np.float32),
        matrix.indices.astype(np.int32),
        matrix.indptr.astype(np.int32),
        matrix.shape,
    )
    return {f"{name}_{part}": np.asarray(array) for part, array in zip(_PARTS, parts, strict=True)}


class Store:
    def __init__(self, folder: Path | None, title: str) -> None:
        """With no folder, or one that cannot be written, the arrays last as long as the process."""
        self._folder, self._title = folder, title
        self._arrays: Arrays = {}
        self._ready: set[str] = set()

    def _write(self, folder: Path, name: str, array: np.ndarray) -> None:
        draft = folder / f"draft-{uuid.uuid4().hex}.npy"
        np.save(draft, array)
        draft.replace(folder / f"{name}.npy")

    def require(self, part: str, build: Callable[[], Arrays]) -> None:
        """Make sure that a part of the index is there. Its marker is written last."""
        folder = self._folder
        if part not in self._ready and not (folder and (folder / f"{part}-done.npy").exists()):
            if folder:
                logging.getLogger("termwise").warning(
                    f"Indexing {self._title}'s {part}, only once."
                )
            arrays = build()
            self._arrays |= arrays
            with suppress(OSError):
                if folder:
                    folder.mkdir(parents=True, exist_ok=True)
                    for name, array in [*arrays.items(), (f"{part}-done", np.zeros(0))]:
                        self._write(folder, name, array)
        self._ready.add(part)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays and self._folder:
            # Copy-on-write, so that compiled code sees the same type as for a fresh array.
            self._arrays[name] = np.asarray(np.load(self._folder / f"{name}.npy", mmap_mode="c"))
        return self._arrays[name]

    def texts(self, name: str) -> list[str]:
        return self[name].tobytes().decode().split("\n")

    def matrix(self, name: str) -> csr_array:
        *parts, shape = (self[f"{name}_{part}"] for part in _PARTS)
        return csr_array(tuple(parts), shape=tuple(shape))
