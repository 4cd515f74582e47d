"""Evaluates programs in float32, on a machine whose one register is a whole tile of rows.

A program is first assembled into instructions that combine that register with a column, a
constant or a saved result. Leaves are never copied, and a result goes to memory only when both
operands of an operator are computed.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import types

from termwise.engine.emitter import Emitter, Value
from termwise.engine.jit import device_function, inline, kernel
from termwise.engine.programs import CODES, CONSTANT, FIRST_BINARY, VARIABLE, Population
from termwise.engine.simd import (
    TILE,
    address,
    aligned,
    broadcast,
    compiled,
    padded,
    store,
    store_nontemporal,
)
from termwise.formula.operators import OPERATORS

BLOCK = 8192
"""Rows given to every program in turn, so that their columns stay in the cache."""

INSTRUCTION = np.dtype(
    [("action", "u4"), ("column", "u4"), ("slot", "u4"), ("value", "f4")], align=True
)
# An action is `FORMS*op + form`. The form says where a binary operator's other operand is;
# add the leaf's own op to the first two. Op 0 loads a leaf, and op 1 saves the register first.
LEAF_RIGHT, LEAF_LEFT, SAVED_LEFT, FORMS = 0, 2, 4, 5
_COMPUTED = -1


class Machine(NamedTuple):
    """One thread's working memory for evaluation."""

    code: np.ndarray
    operands: np.ndarray
    saved: np.ndarray

    @classmethod
    def sized(cls, room: int) -> "Machine":
        """For programs of up to `room` nodes."""
        saved = aligned(room // 2 + 1, TILE)
        return cls(np.zeros(room, INSTRUCTION), np.zeros(room, np.int64), saved)


def pack(columns: np.ndarray) -> np.ndarray:
    """Columns (one to a row of the array) as float32, padded with copies of the first value."""
    packed = aligned(len(columns), padded(columns.shape[1]))
    packed[:, : columns.shape[1]] = columns
    packed[:, columns.shape[1] :] = columns[:, :1]
    return packed


@inline
def _emit(code: np.ndarray, count: int, action: int, leaf: Any, slot: int) -> int:
    instruction = code[np.uint64(count)]
    instruction["action"], instruction["slot"] = action, slot
    instruction["column"], instruction["value"] = leaf["column"], leaf["value"]
    return count + 1


@inline
def _emit_load(code: np.ndarray, count: int, leaf: Any, live: int) -> int:
    return _emit(code, count, FORMS * int(live > 0) + leaf["op"], leaf, live)


@inline
def assemble(program: np.ndarray, length: int, machine: Machine) -> int:
    """Fill `machine.code` for the program, and give the number of instructions."""
    code, operands = machine.code, machine.operands
    count = depth = live = 0
    for at in range(length):
        node = program[at]
        op: Any = np.int64(node["op"])
        if op <= CONSTANT:
            operands[depth] = at
            depth += 1
            continue
        right = operands[depth - 1]
        depth -= int(op >= FIRST_BINARY)
        left = operands[depth - 1]
        operands[depth - 1] = _COMPUTED
        if left != _COMPUTED and right != _COMPUTED:
            count = _emit_load(code, count, program[left], live)
            live += 1
        if op < FIRST_BINARY:
            form = 0
        elif right != _COMPUTED:
            node = program[right]
            form = LEAF_RIGHT + node["op"]
        elif left != _COMPUTED:
            node = program[left]
            form = LEAF_LEFT + node["op"]
        else:
            live -= 1
            form = SAVED_LEFT
        count = _emit(code, count, FORMS * op + form, node, live)
    return count if count else _emit_load(code, 0, program[0], 0)


@compiled
def _execute(
    typing: Any, instruction: Any, register: Any, columns: Any, at: Any, saved: Any
) -> Any:
    """The register after one instruction: a jump table with a case for each operator and form."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        m = Emitter(builder, TILE)
        top = Value(m, values[1])

        def field(name: str) -> Any:
            raw = context.get_getattr(instruction, name)(
                context, builder, instruction, values[0], name
            )
            kind = instruction.typeof(name)
            return raw if name == "value" else context.cast(builder, raw, kind, types.intp)

        def slot() -> Any:
            start = context.get_constant(types.intp, 0)
            return address(context, builder, saved, values[4], field("slot"), start)

        def leaf(kind: int) -> Value:
            if kind == CONSTANT:
                return m.broadcast(field("value"))
            return m.load(address(context, builder, columns, values[2], field("column"), values[3]))

        def load(kind: int, save: bool) -> list[Value]:
            if save:
                m.store(slot(), top)
            return [leaf(kind)]

        def apply(name: str, form: int) -> list[Value]:
            if OPERATORS[name].arity == 1:
                return [m.apply(name, top)]
            if form < LEAF_LEFT:
                return [m.apply(name, top, leaf(form - LEAF_RIGHT))]
            left = m.load(slot()) if form == SAVED_LEFT else leaf(form - LEAF_LEFT)
            return [m.apply(name, left, top)]

        cases = {
            FORMS * save + kind: partial(load, kind, save)
            for save in (False, True)
            for kind in (VARIABLE, CONSTANT)
        }
        for name, operator in OPERATORS.items():
            for form in range(1 if operator.arity == 1 else FORMS):
                cases[FORMS * CODES[name] + form] = partial(apply, name, form)
        return m.switch(field("action"), dict(cases))[0]

    return register(instruction, register, columns, types.intp, saved), emit


@device_function
def run(
    machine: Machine, count: int, columns: np.ndarray, start: int, stop: int, out: np.ndarray
) -> None:
    """Write the assembled program's values on rows `start:stop` to the beginning of `out`.

    `out` comes from `aligned`. If it is longer than two blocks, the values bypass the cache.
    """
    register = broadcast(0.0, TILE)
    for at in range(start, stop, TILE):
        for step in range(np.uint64(count)):
            register = _execute(machine.code[step], register, columns, at, machine.saved)
        if len(out) > 2 * BLOCK:
            store_nontemporal(out, at - start, register)
        else:
            store(out, at - start, register)


@kernel
def evaluate(
    population: Population, columns: np.ndarray, machine: Machine, out: np.ndarray
) -> None:
    """Write each program's values on the packed `columns` to its row of `out`."""
    for start in range(0, columns.shape[1], BLOCK):
        stop = min(start + BLOCK, columns.shape[1])
        for member in range(len(population.lengths)):
            count = assemble(population.nodes[member], population.lengths[member], machine)
            run(machine, count, columns, start, stop, out[member, start:])
