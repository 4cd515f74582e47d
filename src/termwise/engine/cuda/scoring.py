"""`engine.scoring`, with the rows resident on a GPU and a whole population in each launch."""

import math
import warnings
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import cuda

from termwise.engine.cuda.source import ROWS, kernel_source
from termwise.engine.evaluation import INSTRUCTION, Machine, assemble, run
from termwise.engine.jit import kernel
from termwise.engine.programs import Population
from termwise.engine.scoring import Target, loss_of
from termwise.engine.simd import TILE, aligned
from termwise.formula.operators import OPERATORS

_IS_SIMULATED = bool(numba.config.ENABLE_CUDASIM)
THREADS, _MOST_CHUNKS = (2, 2) if _IS_SIMULATED else (256, 32)
"""Threads to a block, and blocks to a program. The simulator runs each as a Python thread."""
_LEAST_SLOTS = 16
"""Room for saved results that serves nearly every program, so that one kernel is compiled."""


def kernel_function(slots: int) -> Any:
    """The simulator runs plain Python, in which only NumPy's functions give NaN and not errors."""
    library: Any = np if _IS_SIMULATED else math
    scope = {name: getattr(library, name) for name in OPERATORS if hasattr(library, name)}
    if _IS_SIMULATED:
        scope = {name: np.errstate(all="ignore")(function) for name, function in scope.items()}
    scope |= {"cuda": cuda, "float32": np.float32, "float64": np.float64, "nan": math.nan}
    exec(kernel_source(THREADS, slots), scope)
    return scope["score"]


@cache
def _compiled(slots: int) -> Any:
    return cuda.jit(kernel_function(slots))


@kernel
def _assemble(
    population: Population,
    columns: np.ndarray,
    machine: Machine,
    values: np.ndarray,
    code: np.ndarray,
    heads: np.ndarray,
) -> None:
    """Each member's instructions, and in `heads` their number and its value on the first row."""
    for member in range(len(population.lengths)):
        count = assemble(population.nodes[member], population.lengths[member], machine)
        run(machine, count, columns, 0, TILE, values)
        heads[0, member], heads[1, member] = count, values[0]
        for step in range(count):
            code[member, step] = machine.code[step]


@kernel
def _set_losses(population: Population, sums: np.ndarray) -> None:
    for member in range(len(population.lengths)):
        population.losses[member] = loss_of(sums[member])


def _whole_tiles(array: np.ndarray, mode: Any) -> Any:
    spare = -array.shape[-1] % (THREADS * ROWS)
    return cuda.to_device(np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, spare)], mode))


class DeviceScorer:
    def __init__(self, columns: np.ndarray) -> None:
        """`columns` are packed."""
        self.columns, self.resident = columns, _whole_tiles(columns, "edge")
        self.target: Target | None = None

    def score(self, population: Population, target: Target) -> None:
        """Set every member's loss. The target is sent only when it is a new one."""
        if target is not self.target:
            self.target, self.wanted = target, [_whole_tiles(each, "constant") for each in target]
        members, longest = len(population.lengths), int(population.lengths.max())
        code, heads = np.zeros((members, longest), INSTRUCTION), np.zeros((2, members), np.float32)
        _assemble(population, self.columns, Machine.sized(longest), aligned(TILE), code, heads)
        words = code.view(np.int32).reshape(members, longest, -1)
        programs = words, code["value"].copy(), heads[0].astype(np.int32), heads[1]
        chunks = min(self.resident.shape[1] // (THREADS * ROWS), _MOST_CHUNKS)
        sums = cuda.device_array((members, chunks, 3))
        slots = max(_LEAST_SLOTS, 2 ** int(code["slot"].max()).bit_length())
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Grid size")
            launch = _compiled(slots)[(members, chunks), THREADS]
            launch(*map(cuda.to_device, programs), self.resident, *self.wanted, sums)
        with np.errstate(invalid="ignore"):
            _set_losses(population, np.column_stack([heads[1], sums.copy_to_host().sum(axis=1)]))
