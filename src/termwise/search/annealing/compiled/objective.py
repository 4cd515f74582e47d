"""The description length of `selection`, as a factor on the deviance.

A node's first nat is left to the chain's parsimony. The leave-one-out error, which the fit gives
almost free, stands for the digits of the constants.
"""

import numpy as np

from termwise.engine.jit import inline
from termwise.engine.programs import FIRST_BINARY, VARIABLE, arity
from termwise.search.annealing.compiled.mutation import term_values
from termwise.search.annealing.compiled.workspace import MutationBuffers, Rules

_MOST_EXCESS = 1e6
"""The leave-one-out error, in training errors, of a constant that rests on a single row."""


@inline
def excess_nats(program: np.ndarray, rules: Rules, stack: np.ndarray) -> float:
    """The structure's nats beyond one for each node."""
    top, nats = -1, 0.0
    for at in range(len(program)):
        op = program[at]["op"]
        top += 1 - arity(op)
        holds_function = arity(op) > 0 and (stack[top] or (op >= FIRST_BINARY and stack[top + 1]))
        nats += rules.column_nats if op == VARIABLE else rules.operator_nats[op]
        if holds_function and rules.is_transcendental[op]:
            nats += rules.nested_nats
        stack[top] = holds_function or rules.is_transcendental[op]
    return nats


@inline
def extrapolation_nats(program: np.ndarray, rules: Rules, mutator: MutationBuffers) -> float:
    """Grows with how far, in target ranges, the program strays from that range on the probes."""
    weight, probes = rules.hyperparameters.extrapolation_penalty, rules.probes.shape[1]
    if not weight:
        return 0.0
    term_values(program, mutator, rules.probes, probes)
    worst = 0.0
    for k in range(probes):
        worst = max(worst, mutator.values[k] - rules.high, rules.low - mutator.values[k])
    return weight * np.log(1 + (worst / (rules.high - rules.low + 1e-30)) ** 2)


@inline
def optimism(squares: float, left_out: float) -> float:
    """By what share the leave-one-out error exceeds the training error."""
    share = abs(left_out - squares) / (squares + 1e-30)
    return share if share < _MOST_EXCESS else _MOST_EXCESS
