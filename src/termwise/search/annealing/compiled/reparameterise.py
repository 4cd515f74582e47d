"""Removes constants that others can stand in for, so that a program's size is its true cost.

In `a*(b*x + c)`, say, the bracket can take up any factor, and `a` is spare. Wherever one operand
of a product or sum holds a spare constant and the other can take it up, the constant is moved
across and dropped. The program's value does not change.
"""

import numpy as np

from termwise.engine.jit import device_function, inline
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
    SUB,
    arity,
    find_starts,
)

_SCALES, _FLIPS, _SHIFTS = 1, 2, 4
"""A subtree's constants can take up a positive factor, a negative one, or an added number."""

ABSORPTION = np.dtype(
    [("takes", "i8"), ("unit", "f8"), ("zero", "f8"), ("factor", "f8"), ("offset", "f8")]
)
"""For each node: what it takes up; the factor that would turn one of its constants into a spare
1, and the offset that would leave a spare 0 (0 if none); the factor and offset it is to take."""


@inline
def _operands(starts: np.ndarray, op: int, at: int) -> tuple[int, int]:
    return (starts[at - 1] - 1 if arity(op) == 2 else at - 1), at - 1


@inline
def _survey(program: np.ndarray, starts: np.ndarray, notes: np.ndarray, at: int) -> None:
    """Fill in what the node takes up, from its operands' notes."""
    op, note = program[at]["op"], notes[at]
    takes, unit, zero = 0, 0.0, 0.0
    if op == CONSTANT:
        takes = _SCALES | _FLIPS | _SHIFTS
    elif op > CONSTANT:
        left, right = _operands(starts, op, at)
        a, b = notes[left], notes[right]
        a_number, b_number = program[left]["op"] == CONSTANT, program[right]["op"] == CONSTANT
        a_value, b_value = float(program[left]["value"]), float(program[right]["value"])
        if ADD <= op <= SUB:
            takes = a["takes"] & b["takes"] | (a["takes"] | b["takes"]) & _SHIFTS
            unit = a["unit"] if a["unit"] else b["unit"]
            if a["takes"] & _SHIFTS:
                zero = -a_value if a_number and op == ADD else a["zero"]
            else:
                zero = (-b_value if b_number else b["zero"]) * (1 if op == ADD else -1)
        elif MUL <= op <= DIV:
            if a["takes"] & _SCALES:
                takes = a["takes"] & ~_SHIFTS
                unit = 1 / a_value if a_number and op == MUL else a["unit"]
            else:
                takes = b["takes"] & ~_SHIFTS
                unit = 1 / b_value if b_number else b["unit"]
                unit = 1 / unit if op == DIV and unit else unit
            if b_number and a["takes"] & _SHIFTS:
                takes |= _SHIFTS
                zero = a["zero"] * (b_value if op == MUL else 1 / b_value)
            elif a_number and op == MUL and b["takes"] & _SHIFTS:
                takes |= _SHIFTS
                zero = b["zero"] * a_value
        elif MIN <= op <= MAX:
            takes = a["takes"] & b["takes"]
            unit = a["unit"] if a["unit"] else b["unit"]
            zero = a["zero"] if a["zero"] else b["zero"]
        elif op == EXP:
            takes = _SCALES * (a["takes"] >= _SHIFTS)
            unit = np.exp(a["zero"]) * (a["zero"] != 0)
        elif op == LOG:
            takes = _SHIFTS * (a["takes"] & _SCALES)
            zero = np.log(a["unit"])
        else:
            power = _power(op, b_number, b_value)
            takes = a["takes"] & _SCALES * (power != 0)
            unit = abs(a["unit"]) ** power * (a["unit"] != 0)
    sound = takes & (_SCALES if unit > 0 else _FLIPS) != 0 and 1e-20 < abs(unit) < 1e20
    note["takes"] = takes
    note["unit"] = unit if sound else 0.0
    note["zero"] = zero if takes & _SHIFTS and abs(zero) < 1e20 else 0.0
    note["factor"], note["offset"] = 1.0, 0.0


@inline
def _power(op: int, by_number: bool, number: float) -> float:
    """The power by which a positive factor passes through the operator, or 0 if it does not."""
    if op == POW and by_number and abs(number) > 0.1:
        return number
    return 2.0 * (op == SQUARE) + 1.0 * (op == ABS) + 0.5 * (op == SQRT)


@inline
def _hand_down(program: np.ndarray, starts: np.ndarray, notes: np.ndarray, at: int) -> None:
    """Pass the node's factor or offset to the operands that `_survey` counted on."""
    node, factor, offset = program[at], notes[at]["factor"], notes[at]["offset"]
    op = node["op"]
    if op == CONSTANT:
        value = node["value"] * factor + offset
        node["value"] = value if abs(value) > 1e-6 * abs(offset) else 0.0
        return
    left, right = _operands(starts, op, at)
    a, b, number = notes[left], notes[right], float(program[right]["value"])
    if ADD <= op <= SUB:
        a["factor"] = b["factor"] = factor
        if a["takes"] & _SHIFTS:
            a["offset"] = offset
        else:
            b["offset"] = offset if op == ADD else -offset
    elif MUL <= op <= DIV:
        if offset and program[right]["op"] != CONSTANT:
            b["offset"] = offset / program[left]["value"]
        elif offset:
            a["offset"] = offset / number if op == MUL else offset * number
        elif a["takes"] & _SCALES:
            a["factor"] = factor
        else:
            b["factor"] = factor if op == MUL else 1 / factor
    elif MIN <= op <= MAX:
        a["factor"] = b["factor"] = factor
        a["offset"] = b["offset"] = offset
        node["op"] = op if factor > 0 else MIN + MAX - op
    elif op == EXP:
        a["offset"] = np.log(factor)
    elif op == LOG:
        a["factor"] = np.exp(offset)
    else:
        sign = -1 if a["unit"] < 0 and (op == SQUARE or op == ABS) else 1
        a["factor"] = sign * factor ** (1 / _power(op, True, number))


@inline
def _trade(program: np.ndarray, starts: np.ndarray, notes: np.ndarray, at: int) -> bool:
    """Plan to move a spare constant across this node, if there is one."""
    op = program[at]["op"]
    if not ADD <= op <= DIV:
        return False
    left, right = _operands(starts, op, at)
    for side in range(2):
        mine, other = (right, left) if side == 0 else (left, right)
        giver, taker, value = notes[mine], notes[other], float(program[mine]["value"])
        spare = program[mine]["op"] == CONSTANT and (side == 0 or op == ADD or op == MUL)
        if op <= SUB:
            zero = -value if spare else giver["zero"]
            if zero and taker["takes"] & _SHIFTS:
                giver["offset"], taker["offset"] = zero, -zero if op == ADD else zero
                return True
        else:
            unit = 1 / value if spare and value else giver["unit"]
            if unit and taker["takes"] & (_SCALES if unit > 0 else _FLIPS):
                giver["factor"], taker["factor"] = unit, 1 / unit if op == MUL else unit
                return True
    return False


@inline
def _drop_neutral(program: np.ndarray, starts: np.ndarray) -> int:
    """Remove one added 0 or one factor of 1, if there is one, and give the new length."""
    for at in range(len(program)):
        op = program[at]["op"]
        if ADD <= op <= DIV:
            left, right = _operands(starts, op, at)
            for side in range(2 if op == ADD or op == MUL else 1):
                spare = right if side == 0 else left
                value = program[spare]["value"]
                neutral = abs(value - 1) < 1e-6 if op >= MUL else value == 0
                if program[spare]["op"] == CONSTANT and neutral:
                    for k in range(spare, len(program) - 2):
                        program[k] = program[k + 1 + int(k + 1 >= at)]
                    return len(program) - 2
    return len(program)


@device_function
def remove_redundant_constants(program: np.ndarray, starts: np.ndarray, notes: np.ndarray) -> int:
    """Drop the program's spare constants in place, and give its new length."""
    stalled = False
    while True:
        find_starts(program, starts)
        length = _drop_neutral(program, starts)
        if length < len(program):
            program, stalled = program[:length], False
            continue
        if stalled:
            return length
        for at in range(length):
            _survey(program, starts, notes, at)
            if _trade(program, starts, notes, at):
                for below in range(at - 1, starts[at] - 1, -1):
                    if notes[below]["factor"] != 1 or notes[below]["offset"]:
                        _hand_down(program, starts, notes, below)
                break
        stalled = True
