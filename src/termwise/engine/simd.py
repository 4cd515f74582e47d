"""A Numba type for a run of float32s held in vector registers, with loads, stores and arithmetic.

Numba's own loops write every intermediate result to memory, and cannot vectorise `exp` or
`sin`. A `Lanes` value is an ordinary local variable that stays in registers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from termwise.engine.emitter import FLOAT, INTEGER, Emitter, Value


def _has_avx512() -> bool:
    if config.CPU_FEATURES is not None:
        return "+avx512f" in config.CPU_FEATURES
    try:
        return bool(config.ENABLE_AVX and binding.get_host_cpu_features().get("avx512f"))
    except RuntimeError:  # LLVM cannot ask this processor.
        return False


REGISTER = 16 if _has_avx512() else 8
"""The float32s in one vector register (in two, on 128-bit processors)."""
TILE = 8 * REGISTER
"""The rows that one instruction of a program handles. Row counts are padded to a multiple."""
CACHE_LINE = 16
"""The float32s in a line of the processor's cache."""


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(FLOAT, lanes.width))


def aligned(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line."""
    size = math.prod(shape)
    memory = np.zeros(size + CACHE_LINE, np.float32)
    start = -memory.ctypes.data // memory.itemsize % CACHE_LINE
    return memory[start : start + size].reshape(shape)


def padded(rows: int) -> int:
    return -(-rows // TILE) * TILE


def compiled(generator: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, with constant arguments known while compiling."""
    return intrinsic(prefer_literal=True)(generator)


def address(context: Any, builder: Any, array_type: Any, array: Any, *index: Any) -> Any:
    """An LLVM pointer to an element of an array whose last axis is contiguous, unchecked."""
    view = context.make_array(array_type)(context, builder, array)
    row = builder.bitcast(view.data, ir.IntType(8).as_pointer())
    for axis, at in enumerate(index[:-1]):
        row = builder.gep(row, [builder.mul(at, builder.extract_value(view.strides, axis))])
    return builder.gep(builder.bitcast(row, view.data.type), index[-1:])


@compiled
def load(typing: Any, array: Any, at: Any, width: Any) -> Any:
    """`array[at : at + width]` of a contiguous array, for a constant width."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        m = Emitter(builder, width.literal_value)
        return m.load(address(context, builder, array, values[0], values[1])).raw

    return Lanes(width.literal_value)(array, types.intp, width), emit


@compiled
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write the lanes to `array[at:]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        m = Emitter(builder, lanes.width)
        m.store(address(context, builder, array, values[0], values[1]), Value(m, values[2]))

    return types.none(array, types.intp, lanes), emit


@compiled
def store_nontemporal(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`store` past the cache, for results too many to stay in it. The place must be aligned."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = address(context, builder, array, values[0], values[1])
        write = builder.store(values[2], builder.bitcast(pointer, values[2].type.as_pointer()), 64)
        write.set_metadata("nontemporal", builder.module.add_metadata([INTEGER(1)]))

    return types.none(array, types.intp, lanes), emit


@compiled
def broadcast(typing: Any, number: Any, width: Any) -> Any:
    """The number in each of `width` lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return Emitter(builder, width.literal_value).broadcast(values[0]).raw

    return Lanes(width.literal_value)(types.float32, width), emit


@compiled
def reduce_sum(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, as a float64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        m = Emitter(builder, lanes.width)
        return builder.fpext(m.reduce_sum(Value(m, values[0])), ir.DoubleType())

    return types.float64(lanes), emit


@compiled
def finite_or_zero(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        m = Emitter(builder, lanes.width)
        x = Value(m, values[0])
        return m.where(m.abs(x) < math.inf, x, 0).raw

    return lanes(lanes), emit


def _define(function: Any, meaning: Callable[[Any, Any], Any]) -> None:
    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, Lanes) and a == b else None

    @lower_builtin(function, Lanes, Lanes)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        m = Emitter(builder, signature.return_type.width)
        return meaning(Value(m, values[0]), Value(m, values[1])).raw


_define(operator.add, operator.add)
_define(operator.iadd, operator.add)
_define(operator.sub, operator.sub)
_define(operator.isub, operator.sub)
_define(operator.mul, operator.mul)
_define(operator.truediv, operator.truediv)
