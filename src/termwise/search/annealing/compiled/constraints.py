"""What a program must satisfy, whatever its error."""

import numpy as np

from termwise.engine.intervals import is_bounded, is_monotonic
from termwise.engine.jit import inline
from termwise.engine.programs import (
    ADD,
    CODES,
    CONSTANT,
    DIV,
    FIRST_BINARY,
    MUL,
    SIN,
    SQUARE,
    TAN,
    VARIABLE,
    arity,
    count_ops,
)
from termwise.engine.user_operators import expand
from termwise.search.annealing.compiled.workspace import FitBuffers, Rules

TANH = CODES["tanh"]
_ROWS_PER_CONSTANT = 2


@inline
def count_constants(program: np.ndarray) -> int:
    return count_ops(program, CONSTANT, CONSTANT)


@inline
def complexity(program: np.ndarray, rules: Rules) -> int:
    """Its size as printed, where constants may count for more."""
    size = len(program) + (rules.hyperparameters.constant_size - 1) * count_constants(program)
    size += (rules.hyperparameters.square_size - 1) * count_ops(program, SQUARE, SQUARE)
    if rules.hyperparameters.term_size:  # There it is printed as 1/(1 + exp(x)).
        size += 2 * count_ops(program, TANH, TANH)
    for at in range(len(program)):
        if program[at]["op"] == VARIABLE:
            size += rules.extra_nodes[program[at]["column"]]
    return size


@inline
def _nesting_depth(program: np.ndarray, stack: np.ndarray) -> int:
    top = -1
    for at in range(len(program)):
        op = program[at]["op"]
        top += 1 - arity(op)
        deepest = max(stack[top], stack[top + 1]) if op >= FIRST_BINARY else stack[top]
        stack[top] = deepest + int(not ADD <= op <= DIV) if op > CONSTANT else 0
    return stack[0]


@inline
def _multiplies_variables(program: np.ndarray, stack: np.ndarray) -> bool:
    top = -1
    for at in range(len(program)):
        op = program[at]["op"]
        top += 1 - arity(op)
        if op <= CONSTANT:
            stack[top] = int(op == VARIABLE)
        elif op == MUL and stack[top] and stack[top + 1]:
            return True
        elif op >= FIRST_BINARY:
            stack[top] += stack[top + 1]
    return False


@inline
def is_feasible(program: np.ndarray, rows: int, rules: Rules, stack: np.ndarray) -> bool:
    """Whether its form is allowed, whatever its constants' values."""
    if count_constants(program) > max(rows // _ROWS_PER_CONSTANT, 2):
        return False
    if len(program) > rules.nesting and _nesting_depth(program, stack) > rules.nesting:
        return False
    return rules.has_products or not _multiplies_variables(program, stack)


@inline
def is_safe(program: np.ndarray, buffers: FitBuffers, direction: int) -> bool:
    """Whether it is defined on the wide box, and no wave is so fast as to be a hash of the rows.

    Times `direction`, which may be 0, it must also rise and fall as the user asked.
    """
    calls, boxes, stack = buffers.tape.calls, buffers.boxes, buffers.intervals
    signs, hyperparameters = buffers.rules.signs, buffers.rules.hyperparameters
    if len(calls.lengths):
        program = calls.expanded[: expand(program, calls)]
    for k in range(len(signs) if direction else 0):
        if not is_monotonic(program, boxes[1], stack, signs[k, 0], direction * signs[k, 1]):
            return False
    if not hyperparameters.interval_check:
        return True
    periods = hyperparameters.max_periods
    if count_ops(program, SIN, TAN) and not is_bounded(program, boxes[1], stack, periods):
        return False
    return is_bounded(program, boxes[0], stack, np.inf)
