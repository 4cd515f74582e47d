"""Fits a program's constants by Levenberg-Marquardt, and estimates its error on new rows."""

import numpy as np

from termwise.engine.autodiff import NO_SITE, VALUES_ONLY, residuals_and_jacobian
from termwise.engine.cholesky import cholesky_row, fill_gram, leave_one_out, solve
from termwise.engine.jit import device_function, inline
from termwise.engine.programs import CONSTANT
from termwise.search.annealing.compiled.constraints import count_constants, is_safe
from termwise.search.annealing.compiled.workspace import FitBuffers

RIDGE = 2e-6
"""The least damping: float32 sums cannot resolve directions weaker than this."""
_EASING, _STIFFENING = 10, 30
"""The factors on the damping after a step that worked, and after one that did not."""
RESOLUTION = 1e-4
"""The share of a squared error that float32's linear algebra may be wrong by."""
_FAST_FALL, _CONVERGED_ROWS = 0.3, 0.1
"""A step that leaves this share of the error is fast. One that gains so few rows' is the last."""


@inline
def move_constants(program: np.ndarray, step: np.ndarray) -> None:
    k = 0
    for at in range(len(program)):
        if program[at]["op"] == CONSTANT:
            program[at]["value"] += step[k]
            k += 1


@device_function
def optimise_constants(
    program: np.ndarray, buffers: FitBuffers, iterations: int, goal: float
) -> tuple[float, float]:
    """Improve the constants in place, and give the deviance and its leave-one-out form.

    Both are infinite if the program is unsafe, or if the error cannot get under `goal`.
    Otherwise the system is left with the Gram matrix of the final constants.
    """
    sample, tape = buffers.sample, buffers.tape
    rows, gram, factor, step = buffers.system
    constants, length = count_constants(program), len(sample.y)
    if not is_safe(program, buffers, 1):
        return np.inf, np.inf
    is_optimistic = buffers.rules.hyperparameters.optimistic_refit
    squares, damping, moved = np.inf, RIDGE, True
    for iteration in range(iterations + 1):
        if moved:
            squares = residuals_and_jacobian(program, constants, sample, tape, rows, NO_SITE)
            fill_gram(rows, length, 0, constants + 1, gram)
        if iteration == iterations:
            break
        for row in range(constants):
            cholesky_row(gram, factor, row, row, damping)
        predicted_loss = squares - gram[constants, constants]
        predicted_loss += cholesky_row(gram, factor, constants, constants, 0.0)
        # Near an exact law the error falls by more at each step than any one step can foresee.
        if not (
            predicted_loss - RESOLUTION * squares < goal
            or (is_optimistic and predicted_loss < _FAST_FALL * squares)
        ):
            return np.inf, np.inf
        if squares - predicted_loss < _CONVERGED_ROWS * squares / sample.rows:
            break
        for row in range(constants):
            step[row] = factor[constants, row]
        solve(factor, constants, step)
        for at in range(len(program)):
            buffers.previous[at] = program[at]["value"]
        move_constants(program, step)
        moved = (
            is_safe(program, buffers, 1)
            and residuals_and_jacobian(program, constants, sample, tape, rows, VALUES_ONLY)
            < squares
        )
        damping = max(damping / _EASING, RIDGE) if moved else damping * _STIFFENING
        if not moved:
            for at in range(len(program)):
                program[at]["value"] = buffers.previous[at]
    if not squares < goal:
        return np.inf, np.inf
    for row in range(constants):
        cholesky_row(gram, factor, row, row, RIDGE)
    left_out, reliance = leave_one_out(rows, length, factor, constants)
    base = squares - gram[constants, constants]
    return squares, base + left_out + reliance * squares / sample.rows
