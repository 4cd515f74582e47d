"""Mutates a term. New constants are drawn from the values that their operands take on the rows."""

import numpy as np

from termwise.engine.evaluation import assemble, run
from termwise.engine.jit import device_function, inline
from termwise.engine.programs import (
    ABS,
    ADD,
    CODES,
    CONSTANT,
    DIV,
    EXP,
    LOG,
    MAX,
    MIN,
    MUL,
    POW,
    SQRT,
    SQUARE,
    VARIABLE,
    arity,
    copy_nodes,
    put,
    put_with,
    subtree_start,
)
from termwise.engine.randomness import below, uniform
from termwise.engine.simd import TILE, broadcast, load, reduce_sum
from termwise.engine.user_operators import expand
from termwise.search.annealing.compiled.workspace import MutationBuffers

GREATER = CODES["greater"]
_BORROWED = 9
"""The most nodes in a part of the model that a term may reuse."""
GROWTH = _BORROWED + 8
"""The most nodes that one mutation adds."""

# Chances. Those in one line are cumulative, against one draw.
_PART, _USED_COLUMN = 0.15, 0.45
"""An operand is a part of the model, a column that it uses, or else any column."""
_AT_ROOT, _EXTEND, _HOIST = 0.35, 0.7, 0.93
"""A mutation extends the root, extends any node, keeps an operand, or else replaces the node."""
_ONE, _TWO, _BARE, _SINGLE = 0.08, 0.12, 0.5, 0.85
"""A law's operand is 1, 2, a bare operand, a function of one, or else a function of two."""
_SWAP_OPERATOR, _THRESHOLD, _RECIPROCAL = 0.2, 0.65, 0.3
_CENTRE_SQUARE, _CENTRE_FUNCTION, _CENTRE_FACTOR, _CENTRE_ALONE = 0.7, 0.6, 0.2, 0.15
_SHIFT_ROOT, _SHIFT_DIVISOR, _SCALE_FUNCTION, _ADAPT_FACTOR, _ADAPT_TERM = 0.4, 0.2, 0.9, 0.3, 0.75

# The ranges of new constants' sizes. Shifts and scales are in the operand's deviations.
_EXPONENTS, _ROOT_SHIFTS, _DIVISOR_SHIFTS = (0.3, 4.0), (0.02, 2.0), (0.05, 5.0)
_FUNCTION_SCALES, _TERM_SCALES, _NUDGES = (0.25, 4.0), (0.15, 2.0), (1.02, 5.0)
_LARGEST_EXPONENT = 10


@inline
def term_values(term: np.ndarray, mutator: MutationBuffers, columns: np.ndarray, rows: int) -> None:
    """Write the term's values on the first `rows` rows to `mutator.values`."""
    calls = mutator.calls
    if len(calls.lengths):
        term = calls.expanded[: expand(term, calls)]
    run(calls.machine, assemble(term, len(term), calls.machine), columns, 0, rows, mutator.values)


@device_function
def moments(term: np.ndarray, mutator: MutationBuffers) -> tuple[float, float]:
    """The term's mean and deviation on the first tile of rows."""
    term_values(term, mutator, mutator.columns, TILE)
    offsets = load(mutator.values, 0, TILE) - broadcast(mutator.values[0], TILE)
    mean = reduce_sum(offsets) / TILE
    return mutator.values[0] + mean, np.sqrt(max(reduce_sum(offsets * offsets) / TILE - mean**2, 0))


@inline
def _glance(term: np.ndarray, mutator: MutationBuffers) -> tuple[float, float]:
    """One of the term's values at random, and their deviation."""
    deviation = moments(term, mutator)[1]
    return float(mutator.values[below(mutator.stream, TILE)]), deviation if deviation > 0 else 1.0


@inline
def _magnitude(stream: np.ndarray, ends: tuple[float, float]) -> float:
    low, high = ends
    return low * np.exp(uniform(stream) * np.log(high / low))


@inline
def _sign(stream: np.ndarray) -> float:
    return 2.0 * below(stream, 2) - 1


@inline
def put_operand(child: np.ndarray, at: int, model: np.ndarray, mutator: MutationBuffers) -> int:
    """Write a random column, one that the model uses, or a small part of the model."""
    chance, root = uniform(mutator.stream), below(mutator.stream, len(model))
    if chance < _USED_COLUMN and model[root]["op"] != CONSTANT:
        start = subtree_start(model, root)
        if start == root or (chance < _PART and root - start < _BORROWED):
            return copy_nodes(model, start, root + 1, child, at)
    return put(child, at, VARIABLE, below(mutator.stream, len(mutator.columns) - 1), 0.0)


@inline
def _put_operator(child: np.ndarray, at: int, mutator: MutationBuffers, operands: int) -> int:
    """Write a random operator, if the one drawn takes that many operands."""
    k = below(mutator.stream, len(mutator.operators))
    return copy_nodes(
        mutator.operators, k, k + int(arity(mutator.operators[k]["op"]) == operands), child, at
    )


@inline
def _put_constant_free(
    child: np.ndarray, start: int, at: int, model: np.ndarray, mutator: MutationBuffers
) -> int:
    """Write a second operand with no constant to fit, after `child[start:at]` or before it."""
    chance = uniform(mutator.stream)
    if chance < _TWO:
        end = put(child, at, CONSTANT, 0, 1.0 if chance < _ONE else 2.0)
    else:
        end = put_operand(child, at, model, mutator)
        if chance > _SINGLE and end - at == 1:
            end = put(child, end, VARIABLE, below(mutator.stream, len(mutator.columns) - 1), 0.0)
            joined = _put_operator(child, end, mutator, 2)
            end = joined if joined > end else end - 1
        end = _put_operator(child, end, mutator, 1) if chance > _BARE else end
    if below(mutator.stream, 3) == 0:
        copy_nodes(child, start, at, child, end)
        copy_nodes(child, at, end + at - start, child, start)
    return end


@inline
def _extend(
    child: np.ndarray, start: int, at: int, model: np.ndarray, mutator: MutationBuffers
) -> int:
    """Make `child[start:at]` an operand of a random operator, and give the new end."""
    stream = mutator.stream
    node, chance = mutator.operators[below(stream, len(mutator.operators))], uniform(stream)
    op = node["op"]
    if mutator.constant_free_share and op != POW and uniform(stream) < mutator.constant_free_share:
        at = _put_constant_free(child, start, at, model, mutator) if arity(op) == 2 else at
        return put(child, at, op, node["column"], 0.0)
    value, deviation = _glance(child[start:at], mutator)
    if op == POW:
        return put_with(child, at, POW, _sign(stream) * _magnitude(stream, _EXPONENTS))
    threshold = MIN <= op <= MAX
    if op == GREATER or (threshold and (mutator.is_plain or chance < _THRESHOLD)):
        return put_with(child, at, op, value)

    # Centre and scale the operand as far as this operator's shape depends on them.
    shift, scale = 0.0, 1.0
    if op == SQUARE or op == ABS:
        shift = -value if chance < _CENTRE_SQUARE else 0.0
    elif op == SQRT or op == LOG:
        shift = deviation * _magnitude(stream, _ROOT_SHIFTS) if chance < _SHIFT_ROOT else 0.0
    elif arity(op) == 1 and chance < _SCALE_FUNCTION:
        scale = _sign(stream) * _magnitude(stream, _FUNCTION_SCALES) / deviation
        if chance < _CENTRE_FUNCTION and (op != EXP or abs(value * scale) > _LARGEST_EXPONENT):
            shift = -value
    elif op == MUL:
        shift = -value if chance < _CENTRE_FACTOR else 0.0
    elif op == DIV and chance < _RECIPROCAL:
        shift = deviation * _magnitude(stream, _DIVISOR_SHIFTS) if chance < _SHIFT_DIVISOR else 0.0
        at = put_with(child, at, ADD, shift) if shift else at
        for k in range(at, start, -1):
            child[k] = child[k - 1]
        put(child, start, CONSTANT, 0, 1.0)
        return put(child, at + 1, DIV, 0, 0.0)
    elif op == ADD and chance < _CENTRE_ALONE:
        return put_with(child, at, ADD, -value)
    at = put_with(child, at, ADD, shift) if shift else at
    at = put_with(child, at, MUL, scale) if scale != 1 else at

    if arity(op) == 2:
        end = put_operand(child, at, model, mutator)
        if uniform(stream) < (_ADAPT_FACTOR if MUL <= op <= DIV else _ADAPT_TERM):
            other, its_deviation = _glance(child[at:end], mutator)
            if op == MUL:
                end = put_with(child, end, ADD, -other)
            elif op == DIV:
                end = put_with(child, end, ADD, its_deviation * _magnitude(stream, _DIVISOR_SHIFTS))
            elif threshold:
                end = put_with(child, end, MUL, value / other if other else 1.0)
            else:
                ratio = _sign(stream) * deviation / its_deviation * _magnitude(stream, _TERM_SCALES)
                end = put_with(child, end, MUL, ratio)
        at = end
    return put(child, at, op, node["column"], 0.0)


@inline
def mutate(
    parent: np.ndarray, child: np.ndarray, model: np.ndarray, mutator: MutationBuffers
) -> int:
    """Write a changed copy of `parent`, and give its length.

    A threshold is redrawn, and another constant scaled. Any other node is extended, replaced, or
    gives way to an operand.
    """
    stream = mutator.stream
    chance, root = uniform(stream), below(stream, len(parent))
    if chance < _AT_ROOT:
        root = len(parent) - 1
    op, start = parent[root]["op"], subtree_start(parent, root)
    at = copy_nodes(parent, 0, root + 1, child, 0)
    above = parent[min(root + 1, len(parent) - 1)]["op"]
    if op == CONSTANT and (above == GREATER or (MIN <= above <= MAX and below(stream, 2))):
        child[root]["value"] = _glance(parent[subtree_start(parent, root - 1) : root], mutator)[0]
    elif op == CONSTANT:
        factor = _magnitude(stream, (1.0, _magnitude(stream, _NUDGES)))
        child[root]["value"] *= factor ** _sign(stream)
    elif op != VARIABLE and mutator.constant_free_share and uniform(stream) < _SWAP_OPERATOR:
        _put_operator(child, root, mutator, arity(op))
    elif chance < _EXTEND or len(parent) == 1:
        at = _extend(child, start, at, model, mutator)
    elif op == VARIABLE or chance > _HOIST:
        at = put_operand(child, start, model, mutator)
    else:
        operand = root - 1
        if arity(op) == 2 and below(stream, 2):
            operand = subtree_start(parent, operand) - 1
        at = copy_nodes(parent, subtree_start(parent, operand), operand + 1, child, start)
    return copy_nodes(parent, root + 1, len(parent), child, at)
