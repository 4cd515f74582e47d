"""One chain of edits, each kept or undone by its effect on `log(error) + price*size`.

The price of a node follows the size: it rises while the model is larger than wanted and falls
otherwise, so that the chain keeps trading its weakest parts for better ones.
"""

from typing import NamedTuple

import numpy as np

from termwise.engine.cholesky import copy_triangle
from termwise.engine.jit import inline, kernel
from termwise.engine.programs import (
    ADD,
    CONSTANT,
    DIV,
    FIRST_BINARY,
    MUL,
    SIN,
    SUB,
    TAN,
    VARIABLE,
    Population,
    arity,
    copy_nodes,
    count_ops,
    put,
)
from termwise.engine.randomness import uniform
from termwise.search.annealing.compiled.levenberg_marquardt import (
    count_constants,
    optimise_constants,
)
from termwise.search.annealing.compiled.moves import MoveBuffers, propose
from termwise.search.annealing.compiled.mutation import MutationBuffers, term_values
from termwise.search.annealing.compiled.reparameterise import remove_redundant_constants
from termwise.search.annealing.compiled.workspace import TERM_ROOM, FitBuffers
from termwise.search.annealing.hyperparameters import Hyperparameters
from termwise.search.domain import Domain

CURRENT, TRIAL = 0, 1
_PARSIMONY_STEP = 1.02
_TANGLE_NATS, _WAVE_NATS = 0.1, 2.0
"""The extra evidence asked of nested forms and of sines, which fit noise most easily."""


class State(NamedTuple):
    models: Population
    """The current model, and room for a trial."""
    archive: Population
    """The best model seen at each size."""
    notes: np.ndarray
    domain: Domain
    nesting: int
    """How deeply functions may nest."""
    has_products: bool
    """Whether variables may multiply one another, as they do once a term joins a factor."""


class BatchSpec(NamedTuple):
    steps: int
    size: int
    """The size to hover around."""
    temperature: float
    """The mean worsening that is let through, in nodes."""
    parsimony: float
    column_parsimony: float
    """The extra price of a variable, for having been picked from many."""
    least_loss: float
    """An error that float32 cannot tell from zero."""


@inline
def _extrapolation_penalty(model: np.ndarray, domain: Domain, mutator: MutationBuffers) -> float:
    """Grows with how far, in target ranges, the model strays from that range on the probes."""
    probes = domain.probes.shape[1]
    term_values(model, mutator, domain.probes, probes)
    worst = 0.0
    for k in range(probes):
        worst = max(worst, mutator.values[k] - domain.high, domain.low - mutator.values[k])
    return np.log(1 + (worst / (domain.high - domain.low + 1e-30)) ** 2)


@inline
def _tangle(model: np.ndarray, stack: np.ndarray) -> int:
    """How many functions and products each variable lies within, summed over the variables."""
    top, tangle = -1, 0
    for at in range(len(model)):
        op = model[at]["op"]
        if op <= CONSTANT:
            top += 1
            stack[top] = int(op != CONSTANT)
        elif op < FIRST_BINARY:
            tangle += stack[top]
        else:
            top -= 1
            linear = ADD <= op <= SUB or (op == MUL and stack[top] * stack[top + 1] == 0)
            stack[top] += stack[top + 1]
            tangle += 0 if linear else stack[top]
    return tangle


@inline
def nesting_depth(model: np.ndarray, stack: np.ndarray) -> int:
    top = -1
    for at in range(len(model)):
        op = model[at]["op"]
        top += 1 - arity(op)
        deepest = max(stack[top], stack[top + 1]) if op >= FIRST_BINARY else stack[top]
        stack[top] = deepest + int(not ADD <= op <= DIV) if op > CONSTANT else 0
    return stack[0]


@inline
def _multiplies_variables(model: np.ndarray, stack: np.ndarray) -> bool:
    top = -1
    for at in range(len(model)):
        op = model[at]["op"]
        top += 1 - arity(op)
        if op <= CONSTANT:
            stack[top] = int(op == VARIABLE)
        elif op == MUL and stack[top] and stack[top + 1]:
            return True
        elif op >= FIRST_BINARY:
            stack[top] += stack[top + 1]
    return False


@inline
def complexity(model: np.ndarray, extra: np.ndarray, hyperparameters: Hyperparameters) -> int:
    size = len(model) + (hyperparameters.constant_size - 1) * count_constants(model)
    for at in range(len(model)):
        size += extra[model[at]["column"]] if model[at]["op"] == VARIABLE else 0
    return size


@kernel
def anneal(
    state: State,
    buffers: FitBuffers,
    mover: MoveBuffers,
    batch_spec: BatchSpec,
    hyperparameters: Hyperparameters,
) -> tuple[float, float]:
    """Refit the current model and take the plan's steps. Gives the last and the typical price."""
    models, archive, mutator = state.models, state.archive, mover.mutator
    rows, trial, stack = buffers.sample.rows, models.nodes[TRIAL], buffers.tape.starts
    nat = 2 / rows
    iterations = hyperparameters.iterations if batch_spec.steps else hyperparameters.iterations // 2
    parsimony, log_parsimonies = batch_spec.parsimony, 0.0
    loss, loo_weight, burden = np.inf, 0.0, 0.0
    for step in range(batch_spec.steps + 1):
        model = models.nodes[CURRENT, : models.lengths[CURRENT]]
        printed = complexity(model, state.domain.extra, hyperparameters)
        parsimony *= _PARSIMONY_STEP if printed > batch_spec.size else 1 / _PARSIMONY_STEP
        parsimony = min(max(parsimony, nat), 1.0)
        log_parsimonies += np.log(parsimony)
        # Drawing the luck first gives a limit, so that hopeless edits can be given up early.
        acceptance_threshold = -batch_spec.temperature * np.log(1 - uniform(mutator.stream))
        limit = np.log(loss) + parsimony * (printed + acceptance_threshold)
        if step == 0:
            size = copy_nodes(model, 0, len(model), trial, 0)
        elif loss < np.inf:
            fixed = loo_weight + 0.95 * burden + parsimony * max(printed - len(model) - 2, 0)
            size = propose(model, trial, buffers, mover, parsimony, limit - fixed)
        else:
            size = put(trial, 0, CONSTANT, 0, 0.0)  # The model overflows on this sample.
        if size and hyperparameters.remove_redundant_constants:
            size = remove_redundant_constants(trial[:size], stack, state.notes)
        if size == 0 or size > len(trial) - TERM_ROOM - 8:
            continue

        candidate = trial[:size]
        constants = count_constants(candidate)
        printed = complexity(candidate, state.domain.extra, hyperparameters)
        if (
            constants > max(rows // 2, 2)
            or (size > state.nesting and nesting_depth(candidate, stack) > state.nesting)
            or (not state.has_products and _multiplies_variables(candidate, stack))
        ):
            continue
        handicap = (hyperparameters.tangle + _TANGLE_NATS * nat) * _tangle(candidate, stack)
        handicap += _WAVE_NATS * nat * count_ops(candidate, SIN, TAN)
        handicap += batch_spec.column_parsimony * count_ops(candidate, VARIABLE, VARIABLE)
        goal = np.exp(limit - parsimony * printed - handicap - loo_weight)
        squares, left_out = optimise_constants(candidate, buffers, iterations, goal)
        if not squares < np.inf:
            continue
        excess = abs(left_out - squares) if left_out < 1e6 * squares else 1e6 * squares
        extrapolation_penalty = hyperparameters.extrapolation_penalty * nat
        extrapolation_penalty *= (
            _extrapolation_penalty(candidate, state.domain, mutator)
            if extrapolation_penalty
            else 0.0
        )
        new = (squares + hyperparameters.loo_weight * excess) * np.exp(
            handicap + extrapolation_penalty
        )
        new = max(new, batch_spec.least_loss * rows)

        if printed < len(archive.losses) and new / rows < archive.losses[printed]:
            archive.losses[printed] = new / rows
            archive.lengths[printed] = copy_nodes(trial, 0, size, archive.nodes[printed], 0)
        if np.log(new) + parsimony * printed < limit:
            models.lengths[CURRENT] = copy_nodes(trial, 0, size, models.nodes[CURRENT], 0)
            copy_triangle(buffers.system.gram, mover.gram, constants)
            loss, burden = new, handicap
            usual = min(nat * max(constants - 2, 0), excess / (squares + 1e-30))
            loo_weight = np.log(1 + hyperparameters.loo_weight * usual)
    return parsimony, np.exp(log_parsimonies / (batch_spec.steps + 1))
