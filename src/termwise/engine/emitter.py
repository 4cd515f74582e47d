"""Runs the operator table's rules on LLVM vectors, so that they become machine instructions."""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir

from termwise.formula.operators import OPERATORS

FLOAT, INTEGER = ir.FloatType(), ir.IntType(32)
_ROUNDER = 1.5 * 2**23
"""Added to a small whole number, this leaves the number in the float's lowest bits."""


def _arithmetic(instruction: str, reflected: bool = False) -> Callable[[Any, Any], Value]:
    def method(self: Value, other: Any) -> Value:
        m = self.m
        operands = (m.raw(other), self.raw) if reflected else (self.raw, m.raw(other))
        return Value(m, getattr(m.builder, instruction)(*operands, flags=("contract",)))

    return method


def _comparison(relation: str) -> Callable[[Any, Any], Any]:
    def method(self: Value, other: Any) -> Value:
        builder = self.m.builder
        compare = builder.fcmp_unordered if relation == "!=" else builder.fcmp_ordered
        return Value(self.m, compare(relation, self.raw, self.m.raw(other)))

    return method


class Value:
    """A vector of float32s or of truths, whose Python operators emit instructions."""

    def __init__(self, m: Emitter, raw: Any) -> None:
        self.m, self.raw = m, raw

    __add__ = __radd__ = _arithmetic("fadd")
    __mul__ = __rmul__ = _arithmetic("fmul")
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", reflected=True)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = _comparison("=="), _comparison("!=")

    def __neg__(self) -> Value:
        return Value(self.m, self.m.builder.fneg(self.raw))

    def __and__(self, other: Value) -> Value:
        return Value(self.m, self.m.builder.and_(self.raw, other.raw))

    def __or__(self, other: Value) -> Value:
        return Value(self.m, self.m.builder.or_(self.raw, other.raw))

    def __invert__(self) -> Value:
        return Value(self.m, self.m.builder.not_(self.raw))


class Emitter:
    """The namespace `m` of the operator table, for vectors of `width` float32s."""

    def __init__(self, builder: Any, width: int) -> None:
        self.builder, self.width = builder, width
        self.floats, self.integers = ir.VectorType(FLOAT, width), ir.VectorType(INTEGER, width)

    def __getattr__(self, name: str) -> Callable[..., Value]:
        """Functions that NumPy has and processors lack come from the table's fast forms."""
        if name not in OPERATORS or (fast := OPERATORS[name].fast) is None:
            raise AttributeError(name)
        return partial(fast, self)

    def apply(self, name: str, *operands: Value) -> Value:
        operator = OPERATORS[name]
        return (operator.fast or operator.value)(self, *operands)

    def raw(self, x: Value | float) -> Any:
        return x.raw if isinstance(x, Value) else self._broadcast(FLOAT(float(x)))

    def _broadcast(self, scalar: Any) -> Any:
        empty = ir.VectorType(scalar.type, self.width)(ir.Undefined)
        first = self.builder.insert_element(empty, scalar, INTEGER(0))
        return self.builder.shuffle_vector(first, empty, self.integers(None))

    def broadcast(self, scalar: Any) -> Value:
        """An LLVM float in every lane."""
        return Value(self, self._broadcast(scalar))

    def float64(self, number: float) -> Value:
        """A constant of a formula, in this namespace's precision."""
        return Value(self, self.raw(number))

    def load(self, pointer: Any) -> Value:
        address = self.builder.bitcast(pointer, self.floats.as_pointer())
        return Value(self, self.builder.load(address, align=4))

    def store(self, pointer: Any, x: Value) -> None:
        self.builder.store(x.raw, self.builder.bitcast(pointer, self.floats.as_pointer()), align=4)

    def _call(self, name: str, result: Any, operands: list[Any], flags: Any = ()) -> Any:
        signature = ir.FunctionType(result, [operand.type for operand in operands])
        symbol = f"llvm.{name}.v{self.width}f32"
        module = self.builder.module
        function = module.globals.get(symbol) or ir.Function(module, signature, symbol)
        return self.builder.call(function, operands, fastmath=flags)

    def _builtin(self, name: str, *operands: Value) -> Value:
        return Value(self, self._call(name, self.floats, [self.raw(x) for x in operands]))

    def reduce_sum(self, x: Value) -> Any:
        """The sum of the lanes, as an LLVM float."""
        return self._call("vector.reduce.fadd", FLOAT, [FLOAT(-0.0), x.raw], ("reassoc",))

    def abs(self, x: Value) -> Value:
        return self._builtin("fabs", x)

    def sqrt(self, x: Value) -> Value:
        return self._builtin("sqrt", x)

    def rint(self, x: Value) -> Value:
        return self._builtin("rint", x)

    def floor(self, x: Value) -> Value:
        return self._builtin("floor", x)

    def copysign(self, x: Value, sign: Value) -> Value:
        return self._builtin("copysign", x, sign)

    def where(self, condition: Value, yes: Value | float, no: Value | float) -> Value:
        return Value(self, self.builder.select(condition.raw, self.raw(yes), self.raw(no)))

    def minimum(self, a: Value, b: Value | float) -> Value:
        return self.where(a == a, self.where(a < b, a, b), a)

    def maximum(self, a: Value, b: Value | float) -> Value:
        return self.where(a == a, self.where(a > b, a, b), a)

    def _bits(self, x: Value) -> Any:
        return self.builder.bitcast(x.raw, self.integers)

    def _from_bits(self, bits: Any) -> Value:
        return Value(self, self.builder.bitcast(bits, self.floats))

    def _whole(self, number: int) -> Any:
        return self._broadcast(INTEGER(number))

    def power_of_two(self, n: Value) -> Value:
        """`2**n` for a whole `n` from -127, which gives 0, to 128, which gives infinity."""
        return self._from_bits(self.builder.shl(self._bits(n + (_ROUNDER + 127)), self._whole(23)))

    def negate_if_odd(self, x: Value, n: Value) -> Value:
        sign = self.builder.shl(self._bits(n + _ROUNDER), self._whole(31))
        return self._from_bits(self.builder.xor(self._bits(x), sign))

    def split_exponent(self, x: Value) -> tuple[Value, Value]:
        """`(mantissa, exponent)` of a positive normal number; the mantissa is 0.71 to 1.41."""
        builder, bits = self.builder, self._bits(x)
        (least,) = struct.unpack("i", struct.pack("f", 0.5**0.5))
        exponent = builder.ashr(builder.sub(bits, self._whole(least)), self._whole(23))
        mantissa = self._from_bits(builder.sub(bits, builder.shl(exponent, self._whole(23))))
        return mantissa, Value(self, builder.sitofp(exponent, self.floats))

    def switch(self, selector: Any, cases: dict[int, Callable[[], Any]]) -> list[Any]:
        """Jump to the case that `selector` names, which must exist; gives its LLVM values."""
        builder = self.builder
        never, done = builder.append_basic_block("never"), builder.append_basic_block("done")
        jump = builder.switch(selector, never)
        builder.position_at_end(never)
        builder.unreachable()
        outcomes = []
        for number, emit in cases.items():
            block = builder.append_basic_block(f"case{number}")
            jump.add_case(selector.type(number), block)
            builder.position_at_end(block)
            outcomes.append((block, [self.raw(value) for value in emit()]))
            builder.branch(done)
        builder.position_at_end(done)
        results = [builder.phi(self.floats) for _ in outcomes[0][1]]
        for block, values in outcomes:
            for result, value in zip(results, values, strict=True):
                result.add_incoming(value, block)
        return results
