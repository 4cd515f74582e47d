"""Fits a program's constants by Levenberg-Marquardt, and estimates its error on new rows."""

import numpy as np

from termwise.engine.algebra import leave_one_out, multiply, project, solve
from termwise.engine.bounds import is_bounded, is_monotonic
from termwise.engine.calls import expand
from termwise.engine.compiling import inline, routine
from termwise.engine.gradients import NO_SITE, VALUES_ONLY, sweep
from termwise.engine.programs import CONSTANT, SIN, TAN, count_ops
from termwise.search.default.workspace import Fitter

RIDGE = 2e-6
"""The least damping: float32 sums cannot resolve directions weaker than this."""


@inline
def count_constants(program: np.ndarray) -> int:
    return count_ops(program, CONSTANT, CONSTANT)


@inline
def is_safe(program: np.ndarray, fitter: Fitter, direction: int) -> bool:
    """Whether it is defined on the wide box, and no wave is so fast as to be a hash of the rows.

    Times `direction`, which may be 0, it must also rise and fall as the user asked.
    """
    calls, boxes, stack = fitter.tape.calls, fitter.boxes, fitter.intervals
    if len(calls.lengths):
        program = calls.expanded[: expand(program, calls)]
    for k in range(len(fitter.signs) * abs(direction)):
        column, sign = fitter.signs[k, 0], direction * fitter.signs[k, 1]
        if not is_monotonic(program, boxes[1], stack, column, sign):
            return False
    if not fitter.guarded:
        return True
    if count_ops(program, SIN, TAN) and not is_bounded(program, boxes[1], stack, fitter.turns):
        return False
    return is_bounded(program, boxes[0], stack, np.inf)


@inline
def move_constants(program: np.ndarray, step: np.ndarray) -> None:
    k = 0
    for at in range(len(program)):
        if program[at]["op"] == CONSTANT:
            program[at]["value"] += step[k]
            k += 1


@routine
def refit(program: np.ndarray, fitter: Fitter, iterations: int, goal: float) -> tuple[float, float]:
    """Improve the constants in place, and give the deviance and its leave-one-out form.

    Both are infinite if the program is unsafe, or if the error cannot get under `goal`.
    Otherwise the system is left with the Gram matrix of the final constants.
    """
    sample, tape = fitter.sample, fitter.tape
    rows, gram, factor, step = fitter.system
    constants, length = count_constants(program), len(sample.y)
    if not is_safe(program, fitter, 1):
        return np.inf, np.inf
    squares, damping, moved = np.inf, RIDGE, True
    for iteration in range(iterations + 1):
        if moved:
            squares = sweep(program, constants, sample, tape, rows, NO_SITE)
            multiply(rows, length, 0, constants + 1, gram)
        if iteration == iterations:
            break
        for row in range(constants):
            project(gram, factor, row, row, damping)
        hope = squares - gram[constants, constants]
        hope += project(gram, factor, constants, constants, 0.0)
        # Near an exact law the error falls by more at each step than any one step can foresee.
        if not (hope - 1e-4 * squares < goal or (not fitter.guarded and hope < 0.3 * squares)):
            return np.inf, np.inf
        if squares - hope < 0.1 * squares / sample.rows:
            break
        for row in range(constants):
            step[row] = factor[constants, row]
        solve(factor, constants, step)
        for at in range(len(program)):
            fitter.previous[at] = program[at]["value"]
        move_constants(program, step)
        moved = (
            is_safe(program, fitter, 1)
            and sweep(program, constants, sample, tape, rows, VALUES_ONLY) < squares
        )
        damping = max(damping / 10, RIDGE) if moved else damping * 30
        if not moved:
            for at in range(len(program)):
                program[at]["value"] = fitter.previous[at]
    if not squares < goal:
        return np.inf, np.inf
    for row in range(constants):
        project(gram, factor, row, row, RIDGE)
    left_out, reliance = leave_one_out(rows, length, factor, constants)
    base = squares - gram[constants, constants]
    return squares, base + left_out + reliance * squares / sample.rows
