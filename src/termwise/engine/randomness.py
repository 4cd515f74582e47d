"""SplitMix64 random streams. Each unit of work has its own, so threads cannot change a result."""

import numpy as np

from termwise.engine.jit import inline

_STEP = np.uint64(0x9E3779B97F4A7C15)


def new_stream(seed: int = 0) -> np.ndarray:
    """A stream's state: the first word of a cache line or more, which no other thread touches."""
    return np.full(16, seed, np.uint64)


@inline
def _mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def restart(stream: np.ndarray, seed: int, unit: int) -> None:
    """Point the stream at the numbers that belong to one unit of work."""
    stream[0] = _mix(np.uint64(seed) + np.uint64(unit) * _STEP)


@inline
def _bits(stream: np.ndarray) -> np.uint64:
    stream[0] += _STEP
    return _mix(stream[0]) >> np.uint64(32)


@inline
def uniform(stream: np.ndarray) -> float:
    """A number in [0, 1)."""
    return float(_bits(stream)) * 2.0**-32


@inline
def below(stream: np.ndarray, limit: int) -> int:
    """A whole number in [0, limit)."""
    return np.int64((_bits(stream) * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]
