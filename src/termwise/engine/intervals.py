"""Interval arithmetic on programs, by the operator table's rules."""

from typing import Any

import numpy as np
from numba import types

from termwise.engine.emitter import INTEGER, Emitter, Value
from termwise.engine.jit import device_function
from termwise.engine.programs import CONSTANT, FIRST_BINARY, SIN, TAN, VARIABLE, operator_cases
from termwise.engine.simd import address, compiled
from termwise.formula.calculus import chained_bounds
from termwise.formula.operators import OPERATORS


@compiled
def _rule(typing: Any, op: Any, a_low: Any, a_high: Any, b_low: Any, b_high: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        m = Emitter(builder, 1)
        ends = [m.broadcast(value) for value in values[1:]]

        def case(name: str) -> list[Value]:
            operator = OPERATORS[name]
            return list(operator.interval(m, *(ends[:2], ends[2:])[: operator.arity]))

        bounds = m.switch(values[0], operator_cases(case))
        scalars = [builder.extract_element(end, INTEGER(0)) for end in bounds]
        return context.make_tuple(builder, signature.return_type, scalars)

    return types.UniTuple(types.float32, 2)(types.intp, *[types.float32] * 4), emit


@device_function
def is_bounded(program: np.ndarray, box: np.ndarray, stack: np.ndarray, max_periods: float) -> bool:
    """Whether every node is defined and finite while column k stays between `box[k]`'s ends.

    No periodic function may go through more than `max_periods` periods. If all is well, `stack[0]`
    holds the program's bounds.
    """
    top = -1
    for k in range(len(program)):
        node = program[k]
        if node["op"] == VARIABLE:
            top += 1
            low, high = box[node["column"], 0], box[node["column"], 1]
        elif node["op"] == CONSTANT:
            top += 1
            low = high = node["value"]
        else:
            if SIN <= node["op"] <= TAN and stack[top, 1] - stack[top, 0] > 2 * np.pi * max_periods:
                return False
            right = top
            top -= int(node["op"] >= FIRST_BINARY)
            low, high = _rule(
                node["op"], stack[top, 0], stack[top, 1], stack[right, 0], stack[right, 1]
            )
        if not high - low < np.inf:
            return False
        stack[top, 0], stack[top, 1] = low, high
    return True


@compiled
def _chain(typing: Any, op: Any, stack: Any, left: Any, right: Any) -> Any:
    """Each row of the stack bounds a value and its slope. Put the operator's in row `left`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        m = Emitter(builder, 1)
        ends = [context.get_constant(types.intp, k) for k in range(4)]
        rows = [
            [address(context, builder, stack, values[1], r, k) for k in ends] for r in values[2:]
        ]

        def case(name: str) -> list[Value]:
            operands = [list(map(m.load, row)) for row in rows[: OPERATORS[name].arity]]
            sizes, inner = [(x[0], x[1]) for x in operands], [(x[2], x[3]) for x in operands]
            for place, end in zip(
                rows[0], sum(chained_bounds(m, name, sizes, inner), ()), strict=True
            ):
                m.store(place, end)
            return []

        m.switch(values[0], operator_cases(case))

    return types.none(types.intp, stack, types.intp, types.intp), emit


@device_function
def is_monotonic(
    program: np.ndarray, box: np.ndarray, stack: np.ndarray, column: int, sign: int
) -> bool:
    """Whether the derivative by the column, times `sign`, is nowhere negative in the box."""
    top = -1
    for k in range(len(program)):
        node = program[k]
        if node["op"] > CONSTANT:
            right = top
            top -= int(node["op"] >= FIRST_BINARY)
            _chain(node["op"], stack, top, right)
            continue
        top += 1
        is_variable = node["op"] == VARIABLE
        for end in range(2):
            stack[top, end] = box[node["column"], end] if is_variable else node["value"]
            stack[top, 2 + end] = sign if is_variable and node["column"] == column else 0
    return stack[0, 2] >= 0
