"""One chain of edits, each kept or undone by its effect on `log(loss) + parsimony*size`.

The parsimony is at least one nat a node. It rises while the model is larger than wanted and
falls otherwise, so that the chain keeps trading its weakest parts for better ones.
"""

from typing import NamedTuple

import numpy as np

from termwise.engine.cholesky import copy_triangle
from termwise.engine.jit import kernel
from termwise.engine.programs import CONSTANT, copy_nodes, put
from termwise.engine.randomness import uniform
from termwise.search.annealing.compiled.constraints import complexity, count_constants, is_feasible
from termwise.search.annealing.compiled.levenberg_marquardt import optimise_constants
from termwise.search.annealing.compiled.moves import propose
from termwise.search.annealing.compiled.objective import excess_nats, extrapolation_nats, optimism
from termwise.search.annealing.compiled.plainness import has_plain_constants, plain_nats
from termwise.search.annealing.compiled.reparameterise import remove_redundant_constants
from termwise.search.annealing.compiled.workspace import TERM_ROOM, FitBuffers, MoveBuffers, State

CURRENT, TRIAL = 0, 1
_PARSIMONY_STEP = 1.02
_KEPT_PRIOR = 0.95
"""The least share of its structure's excess nats that a model is taken to keep after an edit."""


class BatchSpec(NamedTuple):
    steps: int
    size: int
    """The size to hover around."""
    temperature: float
    """The mean worsening that is let through, in nodes."""
    parsimony: float
    least_loss: float
    """An error that float32 cannot tell from zero."""


@kernel
def anneal(
    state: State, buffers: FitBuffers, mover: MoveBuffers, batch: BatchSpec
) -> tuple[float, float]:
    """Refit the current model and take the steps. Gives the last and the typical parsimony."""
    models, archive, absorptions = state
    rules, rows, stack = buffers.rules, buffers.sample.rows, buffers.tape.starts
    settings, trial, nat = rules.hyperparameters, models.nodes[TRIAL], 2 / rows
    iterations = settings.iterations if batch.steps else settings.iterations // 2
    parsimony, log_parsimonies = batch.parsimony, 0.0
    loss, usual_optimism, current_log_prior = np.inf, 0.0, 0.0
    for step in range(batch.steps + 1):
        model = models.nodes[CURRENT, : models.lengths[CURRENT]]
        size = complexity(model, rules)
        parsimony *= _PARSIMONY_STEP if size > batch.size else 1 / _PARSIMONY_STEP
        parsimony = min(max(parsimony, nat), 1.0)
        log_parsimonies += np.log(parsimony)
        # Drawing the threshold first lets hopeless edits be given up early.
        slack = -batch.temperature * np.log(1 - uniform(mover.mutator.stream))
        threshold = np.log(loss) + parsimony * (size + slack)

        if step == 0:
            length = copy_nodes(model, 0, len(model), trial, 0)
        elif loss < np.inf:
            fixed = usual_optimism + _KEPT_PRIOR * current_log_prior
            fixed += parsimony * max(size - len(model) - 2, 0)
            length = propose(model, trial, buffers, mover, parsimony, threshold - fixed)
        else:
            length = put(trial, 0, CONSTANT, 0, 0.0)  # The model overflows on this minibatch.
        if length and settings.reparameterise:
            length = remove_redundant_constants(trial[:length], stack, absorptions)
        candidate = trial[:length]
        if not 0 < length <= len(trial) - TERM_ROOM - 8 or not is_feasible(
            candidate, rows, rules, stack
        ):
            continue

        size = complexity(candidate, rules)
        log_prior = settings.prior_weight * nat * excess_nats(candidate, rules, stack)
        if settings.term_size:
            log_prior += settings.form_nat * plain_nats(candidate, rules, stack)
            if log_prior == np.inf:
                continue
        goal = np.exp(threshold - parsimony * size - log_prior - usual_optimism)
        squares, left_out = optimise_constants(candidate, buffers, iterations, goal)
        if not squares < np.inf:
            continue
        excess = optimism(squares, left_out)
        penalty = log_prior + nat * extrapolation_nats(candidate, rules, mover.mutator)
        new = squares * (1 + settings.loo_weight * excess) * np.exp(penalty)
        new = max(new, batch.least_loss * rows)

        is_record = size < len(archive.losses) and new / rows < archive.losses[size]
        is_accepted = np.log(new) + parsimony * size < threshold
        if settings.term_size and (is_record or is_accepted):
            is_plain = has_plain_constants(candidate, rows, rules, mover.mutator)
            # The chain's own model may fail on this minibatch alone.
            is_record, is_accepted = is_record and is_plain, is_accepted and (is_plain or step == 0)
        if is_record:
            archive.losses[size] = new / rows
            archive.lengths[size] = copy_nodes(trial, 0, length, archive.nodes[size], 0)
        if is_accepted:
            constants = count_constants(candidate)
            models.lengths[CURRENT] = copy_nodes(trial, 0, length, models.nodes[CURRENT], 0)
            copy_triangle(buffers.system.gram, mover.gram, constants)
            loss, current_log_prior = new, log_prior
            usual = min(nat * max(constants - 2, 0), excess)
            usual_optimism = np.log(1 + settings.loo_weight * usual)
    return parsimony, np.exp(log_parsimonies / (batch.steps + 1))
