"""The rules of a plain formula: a sum of short terms, within at most one outer function.

`search/plain.py` states them for finished formulas. These are a little stricter, to leave room.
"""

import numpy as np

from termwise.engine.jit import device_function, inline
from termwise.engine.programs import (
    ADD,
    CONSTANT,
    DIV,
    EXP,
    FIRST_BINARY,
    MAX,
    MIN,
    MUL,
    POW,
    SQUARE,
    SUB,
    VARIABLE,
    arity,
    count_ops,
    is_call,
    subtree_start,
)
from termwise.search.annealing.compiled.constraints import TANH
from termwise.search.annealing.compiled.mutation import GREATER, moments, term_values
from termwise.search.annealing.compiled.workspace import MutationBuffers, Rules
from termwise.search.plain import FEWEST_ROWS, MOST_COLUMNS

_VARIES, _YES_OR_NO, _TRANSCENDENTAL, _FUNCTION, _NESTED, _MIXED = 1, 2, 4, 8, 16, 32
"""What a subtree holds. The last two are a function within a function, and several variables."""
_MOST_EXPONENT, _LEAST_EXPONENT = 6.0, 0.1
_STEEPEST = 3.0
"""The most deviation of a curve's argument. Beyond it, the curve stands for a step."""
_MOST_OFFSET, _MOST_SWING = 20.0, 3.0
"""A curved term's mean and deviation, in the whole sum's deviations. More would have to cancel."""
_BARE_NATS = 3.0
"""A coefficient of exactly 1 is an accident of the units, so leaving one out may save nothing."""


@inline
def _is_threshold(op: int) -> bool:
    return op == MIN or op == MAX or op == GREATER


@inline
def sum_root(program: np.ndarray) -> tuple[int, int]:
    """The root of what lies within the constant arithmetic and the one outer function.

    Also gives that function's place. Without one, it is the whole program's root, and -1.
    """
    at, outer = len(program) - 1, -1
    while program[at]["op"] > CONSTANT:
        op, inner = program[at]["op"], at - 1
        if op >= FIRST_BINARY:
            left = subtree_start(program, at - 1) - 1
            if program[inner]["op"] == CONSTANT:
                inner = left
            elif program[left]["op"] != CONSTANT:
                break
        if outer >= 0 and op != MUL and op != ADD and op != SUB:
            break
        if not ADD <= op <= DIV:
            if op != EXP and op != TANH and op != MIN and op != MAX:
                break
            outer = at
        at = inner
    return (at, outer) if outer >= 0 else (len(program) - 1, -1)


@inline
def _has_plain_columns(term: np.ndarray, rules: Rules) -> bool:
    """Few of them, and no yes or no twice."""
    count = 0
    for at in range(len(term)):
        column, is_new = term[at]["column"], term[at]["op"] == VARIABLE
        for before in range(at if is_new else 0):
            if term[before]["op"] == VARIABLE:
                if term[before]["column"] == column and rules.is_yes_or_no[column]:
                    return False
                is_new &= rules.sources[term[before]["column"]] != rules.sources[column]
        count += int(is_new)
    return count <= MOST_COLUMNS


@device_function
def term_nats(term: np.ndarray, rules: Rules, stack: np.ndarray) -> float:
    """What its interactions cost; infinite if it is not plain."""
    settings, top, nats = rules.hyperparameters, -1, 0.0
    if len(term) + count_ops(term, SQUARE, SQUARE) > settings.term_size:
        return np.inf
    for at in range(len(term)):
        op = term[at]["op"]
        top += 1 - arity(op)
        if op <= CONSTANT:
            stack[top] = 0 if op == CONSTANT else _VARIES
            if op == VARIABLE and rules.is_yes_or_no[term[at]["column"]]:
                stack[top] |= _YES_OR_NO
            continue
        a, b = stack[top], stack[top + 1] if op >= FIRST_BINARY else 0
        holds = a | b
        if a & b & _VARIES:
            holds |= _MIXED
            nats += settings.interaction_nats * (2 if op == ADD or op == SUB else 1)
        if op == DIV and b & _YES_OR_NO:
            return np.inf
        if op == DIV and b:
            nats += settings.nesting_nats * (1.5 if b & _FUNCTION else 0.5)
        if not ADD <= op <= DIV:
            is_transcendental = rules.is_transcendental[op] or op == POW
            if holds & (_YES_OR_NO | _NESTED) or (b and not is_call(op)):
                return np.inf
            if is_transcendental and holds & _TRANSCENDENTAL:
                return np.inf
            is_scaled = (
                at > 2 and term[at - 2]["op"] >= FIRST_BINARY and term[at - 3]["op"] == CONSTANT
            )
            if op == GREATER and (holds & _FUNCTION or is_scaled):
                return np.inf
            nats += settings.nesting_nats * (1.5 if holds & (_FUNCTION | _MIXED) else 0.5)
            holds |= _NESTED if holds & _FUNCTION else _FUNCTION
            holds |= _TRANSCENDENTAL if is_transcendental else 0
            holds |= _YES_OR_NO if op == GREATER else 0
        stack[top] = holds
    return nats if _has_plain_columns(term, rules) else np.inf


@inline
def next_term(program: np.ndarray, at: int) -> tuple[int, int]:
    """Going backwards through a sum from `at`: the start and the stop of the next term."""
    while program[at]["op"] == ADD or program[at]["op"] == SUB:
        at -= 1
    return subtree_start(program, at), at + 1


@inline
def _has_coefficient(term: np.ndarray) -> bool:
    found = term[len(term) - 1]["op"] == CONSTANT or term[len(term) - 1]["op"] == EXP
    for at in range(2, len(term)):
        if MUL <= term[at]["op"] <= DIV:
            left = subtree_start(term, at - 1) - 1
            found |= term[at - 1]["op"] == CONSTANT or term[left]["op"] == CONSTANT
    return found


@inline
def _root(program: np.ndarray, rules: Rules) -> int:
    """A function of a single term is only a part of that term."""
    root, outer = sum_root(program)
    is_sum = program[root]["op"] == ADD or program[root]["op"] == SUB
    return root if outer >= 0 and is_sum and rules.has_outer else len(program) - 1


@device_function
def plain_nats(program: np.ndarray, rules: Rules, stack: np.ndarray) -> float:
    """The same for a whole program."""
    at = _root(program, rules)
    first = subtree_start(program, at)
    outer = program[at + 1 :]
    outers = count_ops(outer, DIV, MAX) + count_ops(outer, TANH, TANH)
    nats = rules.hyperparameters.outer_nats * outers
    while at >= first:
        start, stop = next_term(program, at)
        nats += term_nats(program[start:stop], rules, stack)
        nats += 0.0 if _has_coefficient(program[start:stop]) else _BARE_NATS
        at = start - 1
    return nats


@inline
def _is_supported(operand: np.ndarray, limit: float, rows: int, mutator: MutationBuffers) -> bool:
    term_values(operand, mutator, mutator.columns, mutator.columns.shape[1])
    above = below = 0
    for k in range(rows):
        above += int(mutator.values[k] > limit)
        below += int(mutator.values[k] < limit)
    return min(above, below) >= min(FEWEST_ROWS, max(rows // 6, 3))


@device_function
def has_plain_constants(
    program: np.ndarray, rows: int, rules: Rules, mutator: MutationBuffers
) -> bool:
    """No threshold that a few rows decide, no curve that is a step, no large parts that cancel."""
    root = _root(program, rules)
    first = subtree_start(program, root)
    for at in range(1, len(program)):
        op, number = program[at]["op"], program[at - 1]["value"]
        if _is_threshold(op):
            operand = program[subtree_start(program, at) : at - 1]
            if not _is_supported(operand, number, rows, mutator):
                return False
        elif op == POW and not _LEAST_EXPONENT <= abs(number) <= _MOST_EXPONENT:
            return False
        elif (op == EXP or op == TANH) and at <= root:
            operand = program[subtree_start(program, at) : at]
            if moments(operand, mutator)[1] > _STEEPEST:
                return False
    at, scale = root, moments(program[first : root + 1], mutator)[1]
    while at >= first:
        start, stop = next_term(program, at)
        term, at = program[start:stop], start - 1
        if len(term) > 3:
            mean, deviation = moments(term, mutator)
            is_hinge = len(term) == 5 and count_ops(term, MIN, MAX) == 1
            if deviation > _MOST_SWING * scale or (
                abs(mean) > _MOST_OFFSET * scale and not is_hinge
            ):
                return False
    return True
