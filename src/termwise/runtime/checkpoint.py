"""A checkpoint file: the state of each stage of a search, as of its last whole round."""

import io
import pickle
import time
from pathlib import Path
from typing import Any, TypeVar

from termwise.errors import InputError
from termwise.runtime.budget import Budget
from termwise.tables.output import atomic_write

T = TypeVar("T")
_HEADER = b"termwise checkpoint\n"
_EVERY = 2.0
"""The least time between two writes, in seconds."""
_RECORDS: dict[tuple[str, str], Any] = {}


def checkpointable(kind: type[T]) -> type[T]:
    """Marks a class of plain data as one that a checkpoint may hold."""
    _RECORDS[kind.__module__, kind.__name__] = kind
    return kind


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        arrays = module.startswith("numpy") and name in ("dtype", "_frombuffer", "scalar")
        if arrays and module in ("numpy", "numpy._core.numeric", "numpy._core.multiarray"):
            return super().find_class(module, name)
        return _RECORDS[module, name]


class Checkpoint:
    """Stages come in a fixed order, so a resumed search meets its states by their numbers."""

    def __init__(self, path: Path | None = None, fingerprint: bytes = b"") -> None:
        self.path, self.header = path, _HEADER + fingerprint
        self.states: list[bytes] = []
        self.stage, self.written = -1, time.perf_counter()
        if path and path.exists():
            content = path.read_bytes()
            if not content.startswith(_HEADER):
                raise InputError(f"{path} is not a checkpoint; name another file")
            if not content.startswith(self.header):
                raise InputError(
                    f"{path} is the checkpoint of other data, other options or another version; "
                    "delete it to start afresh"
                )
            self.states = self._read(content[len(self.header) :])

    def _read(self, content: bytes) -> Any:
        try:
            return _Reader(io.BytesIO(content)).load()
        except Exception:
            raise InputError(f"{self.path} is damaged; delete it to start afresh") from None

    def begin(self, state: T, budget: Budget) -> T:
        """The next stage's state: this fresh one, or the one that was kept."""
        self.stage += 1
        if self.stage < len(self.states):
            state, budget.state = self._read(self.states[self.stage])
        self.keep(state, budget)
        return state

    def keep(self, state: object, budget: Budget) -> None:
        """A round that Ctrl-C cut short is not kept, since it must be done again."""
        if self.path and not budget.interrupted:
            self.states[self.stage : self.stage + 1] = [pickle.dumps((state, budget.state), 5)]
            if time.perf_counter() > self.written + _EVERY:
                self.write()

    def write(self) -> None:
        if self.path:
            with atomic_write(self.path) as file:
                file.buffer.write(self.header + pickle.dumps(self.states, 5))
            self.written = time.perf_counter()
