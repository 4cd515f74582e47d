"""A taxonomy's index: named arrays, kept in the user's cache folder and mapped into memory."""

import json
import logging
import uuid
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

Arrays = dict[str, np.ndarray]
_PARTS = ("data", "indices", "indptr", "shape")
_LOG = logging.getLogger("termwise")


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


def _checksum(path: Path) -> int:
    return zlib.crc32(np.memmap(path, mode="r").data)


def _load(folder: Path, part: str) -> Arrays | None:
    """None if it is absent or damaged. Compiled code would follow a wrong number anywhere."""
    try:
        sums = dict(json.loads((folder / f"{part}.json").read_bytes()))
        files = {name: folder / f"{name}.npy" for name in sums}
        if any(_checksum(files[name]) != sums[name] for name in sums):
            return None
        # Copy-on-write, so that compiled code sees the same type as for a fresh array.
        return {name: np.asarray(np.load(file, mmap_mode="c")) for name, file in files.items()}
    except (OSError, TypeError, ValueError):
        return None


def _save(folder: Path, part: str, arrays: Arrays) -> None:
    """Files are replaced whole, since another process may have them mapped."""
    folder.mkdir(parents=True, exist_ok=True)
    draft, sums = folder / f"draft-{uuid.uuid4().hex}.npy", {}
    try:
        for name, array in arrays.items():
            np.save(draft, array)
            sums[name] = _checksum(draft)
            draft.replace(folder / f"{name}.npy")
        draft.write_text(json.dumps(sums))
        draft.replace(folder / f"{part}.json")
    finally:
        draft.unlink(missing_ok=True)


class Store:
    def __init__(self, folder: Path | None, title: str) -> None:
        """With no folder, or one that cannot be written, the arrays last as long as the process."""
        self._folder, self._title = folder, title
        self._arrays: Arrays = {}
        self._ready: set[str] = set()

    def require(self, part: str, build: Callable[[], Arrays]) -> None:
        """Make sure that a part of the index is there: from the folder if sound, or else built."""
        if part not in self._ready:
            self._arrays |= self._cached(self._folder, part, build) if self._folder else build()
            self._ready.add(part)

    def _cached(self, folder: Path, part: str, build: Callable[[], Arrays]) -> Arrays:
        if not (arrays := _load(folder, part)):
            _LOG.warning(f"Indexing {self._title}'s {part}, only once.")
            arrays = build()
            try:
                _save(folder, part, arrays)
            except OSError as error:
                _LOG.warning(f"The index cannot be kept in {folder} for next time: {error}")
        return arrays

    def __getitem__(self, name: str) -> np.ndarray:
        return self._arrays[name]

    def texts(self, name: str) -> list[str]:
        return self[name].tobytes().decode().split("\n")

    def matrix(self, name: str) -> csr_array:
        *parts, shape = (self[f"{name}_{part}"] for part in _PARTS)
        return csr_array(tuple(parts), shape=tuple(shape))
