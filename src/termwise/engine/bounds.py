"""Interval arithmetic on programs, by the operator table's rules."""

from functools import partial
from typing import Any

import numpy as np
from numba import types

from termwise.engine.compiling import routine
from termwise.engine.emitter import INTEGER, Emitter, Value
from termwise.engine.lanes import compiled
from termwise.engine.programs import CODES, CONSTANT, FIRST_BINARY, SIN, TAN, VARIABLE
from termwise.formula.operators import OPERATORS


@compiled
def _rule(typing: Any, op: Any, a_low: Any, a_high: Any, b_low: Any, b_high: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        m = Emitter(builder, 1)
        ends = [m.spread(value) for value in values[1:]]

        def case(name: str) -> list[Value]:
            operator = OPERATORS[name]
            return list(operator.interval(m, *(ends[:2], ends[2:])[: operator.arity]))

        bounds = m.switch(values[0], {CODES[name]: partial(case, name) for name in OPERATORS})
        scalars = [builder.extract_element(end, INTEGER(0)) for end in bounds]
        return context.make_tuple(builder, signature.return_type, scalars)

    return types.UniTuple(types.float32, 2)(types.intp, *[types.float32] * 4), emit


@routine
def is_bounded(program: np.ndarray, box: np.ndarray, stack: np.ndarray, turns: float) -> bool:
    """Whether every node is defined and finite while column k stays between `box[k]`'s ends.

    No periodic function may go through more than `turns` periods. If all is well, `stack[0]`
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
            if SIN <= node["op"] <= TAN and stack[top, 1] - stack[top, 0] > 2 * np.pi * turns:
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
