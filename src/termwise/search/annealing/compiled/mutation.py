"""Mutates a term. New constants are drawn from the values that their operands take on the rows."""

from typing import NamedTuple

import numpy as np

from termwise.engine.evaluation import assemble, run
from termwise.engine.jit import inline
from termwise.engine.programs import (
    ABS,
    ADD,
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
from termwise.engine.user_operators import Calls, expand

_BORROWED = 9
"""The most nodes in a part of the model that a term may reuse."""
GROWTH = _BORROWED + 8
"""The most nodes that one mutation adds."""


class MutationBuffers(NamedTuple):
    """What terms are made from."""

    operators: np.ndarray
    """Nodes, drawn evenly, so that an operator listed twice is twice as likely."""
    columns: np.ndarray
    calls: Calls
    values: np.ndarray
    stream: np.ndarray
    constant_free_share: float
    """See `Hyperparameters.constant_free_share`."""


@inline
def term_values(term: np.ndarray, mutator: MutationBuffers, columns: np.ndarray, rows: int) -> None:
    """Write the term's values on the first `rows` rows to `mutator.values`."""
    calls = mutator.calls
    if len(calls.lengths):
        term = calls.expanded[: expand(term, calls)]
    run(calls.machine, assemble(term, len(term), calls.machine), columns, 0, rows, mutator.values)


@inline
def _glance(term: np.ndarray, mutator: MutationBuffers) -> tuple[float, float]:
    """One of the term's values at random, and their deviation, from the first tile of rows."""
    term_values(term, mutator, mutator.columns, TILE)
    offsets = load(mutator.values, 0, TILE) - broadcast(mutator.values[0], TILE)
    variance = reduce_sum(offsets * offsets) / TILE - (reduce_sum(offsets) / TILE) ** 2
    return float(mutator.values[below(mutator.stream, TILE)]), np.sqrt(
        variance
    ) if variance > 0 else 1.0


@inline
def _magnitude(stream: np.ndarray, low: float, high: float) -> float:
    return low * np.exp(uniform(stream) * np.log(high / low))


@inline
def _sign(stream: np.ndarray) -> float:
    return 2.0 * below(stream, 2) - 1


@inline
def put_operand(child: np.ndarray, at: int, model: np.ndarray, mutator: MutationBuffers) -> int:
    """Write a random column, one that the model uses, or a small part of the model."""
    chance, root = uniform(mutator.stream), below(mutator.stream, len(model))
    if chance < 0.45 and model[root]["op"] != CONSTANT:
        start = subtree_start(model, root)
        if start == root or (chance < 0.15 and root - start < _BORROWED):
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
    if chance < 0.12:
        end = put(child, at, CONSTANT, 0, 1.0 if chance < 0.08 else 2.0)
    else:
        end = put_operand(child, at, model, mutator)
        if chance > 0.85 and end - at == 1:
            end = put(child, end, VARIABLE, below(mutator.stream, len(mutator.columns) - 1), 0.0)
            joined = _put_operator(child, end, mutator, 2)
            end = joined if joined > end else end - 1
        end = _put_operator(child, end, mutator, 1) if chance > 0.5 else end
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
        return put_with(child, at, POW, _sign(stream) * _magnitude(stream, 0.3, 4.0))
    threshold = MIN <= op <= MAX
    if threshold and chance < 0.65:
        return put_with(child, at, op, value)

    # Centre and scale the operand as far as this operator's shape depends on them.
    shift, scale = 0.0, 1.0
    if op == SQUARE or op == ABS:
        shift = -value * (chance < 0.7)
    elif op == SQRT or op == LOG:
        shift = deviation * _magnitude(stream, 0.02, 2.0) * (chance < 0.4)
    elif arity(op) == 1 and chance < 0.9:
        scale = _sign(stream) * _magnitude(stream, 0.25, 4.0) / deviation
        shift = -value * (chance < 0.6 and (op != EXP or abs(value * scale) > 10))
    elif op == MUL:
        shift = -value * (chance < 0.2)
    elif op == DIV and chance < 0.3:  # The reciprocal.
        shift = deviation * _magnitude(stream, 0.05, 5.0) * (chance < 0.2)
        at = put_with(child, at, ADD, shift) if shift else at
        for k in range(at, start, -1):
            child[k] = child[k - 1]
        put(child, start, CONSTANT, 0, 1.0)
        return put(child, at + 1, DIV, 0, 0.0)
    elif op == ADD and chance < 0.15:
        return put_with(child, at, ADD, -value)
    at = put_with(child, at, ADD, shift) if shift else at
    at = put_with(child, at, MUL, scale) if scale != 1 else at

    if arity(op) == 2:
        end = put_operand(child, at, model, mutator)
        if uniform(stream) < (0.3 if MUL <= op <= DIV else 0.75):
            other, its_deviation = _glance(child[at:end], mutator)
            if op == MUL:
                end = put_with(child, end, ADD, -other)
            elif op == DIV:
                end = put_with(child, end, ADD, its_deviation * _magnitude(stream, 0.05, 5.0))
            elif threshold:
                end = put_with(child, end, MUL, value / other if other else 1.0)
            else:
                ratio = _sign(stream) * deviation / its_deviation * _magnitude(stream, 0.15, 2.0)
                end = put_with(child, end, MUL, ratio)
        at = end
    return put(child, at, op, node["column"], 0.0)


@inline
def mutate(
    parent: np.ndarray, child: np.ndarray, model: np.ndarray, mutator: MutationBuffers
) -> int:
    """Write a changed copy of `parent`, and give its length.

    A constant is scaled; any other node is extended, replaced, or gives way to an operand.
    """
    stream = mutator.stream
    chance, root = uniform(stream), below(stream, len(parent))
    if chance < 0.35:
        root = len(parent) - 1
    op, start = parent[root]["op"], subtree_start(parent, root)
    at = copy_nodes(parent, 0, root + 1, child, 0)
    if op == CONSTANT:
        factor = _magnitude(stream, 1.0, _magnitude(stream, 1.02, 5.0))
        child[root]["value"] *= factor ** _sign(stream)
    elif op != VARIABLE and mutator.constant_free_share and uniform(stream) < 0.2:
        _put_operator(child, root, mutator, arity(op))
    elif chance < 0.7 or len(parent) == 1:
        at = _extend(child, start, at, model, mutator)
    elif op == VARIABLE or chance > 0.93:
        at = put_operand(child, start, model, mutator)
    else:
        operand = root - 1
        if arity(op) == 2 and below(stream, 2):
            operand = subtree_start(parent, operand) - 1
        at = copy_nodes(parent, subtree_start(parent, operand), operand + 1, child, start)
    return copy_nodes(parent, root + 1, len(parent), child, at)
