"""One chain of edits, each kept or undone by its effect on `log(error) + price*size`.

The price of a node follows the size: it rises while the model is larger than wanted and falls
otherwise, so that the chain keeps trading its weakest parts for better ones.
"""

from typing import NamedTuple

import numpy as np

from termwise.engine.algebra import copy_triangle
from termwise.engine.compiling import inline, kernel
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
from termwise.search.default.constants import count_constants, refit
from termwise.search.default.gauge import tighten
from termwise.search.default.moves import Editor, propose
from termwise.search.default.mutation import Kit, term_values
from termwise.search.default.recipe import Recipe
from termwise.search.default.region import Region
from termwise.search.default.workspace import TERM_ROOM, Fitter

CURRENT, TRIAL = 0, 1
_PRICE_STEP = 1.02
_TANGLE_NATS, _WAVE_NATS = 0.1, 2.0
"""The extra evidence asked of nested forms and of sines, which fit noise most easily."""


class State(NamedTuple):
    models: Population
    """The current model, and room for a trial."""
    archive: Population
    """The best model seen at each size."""
    notes: np.ndarray
    region: Region
    nesting: int
    """How deeply functions may nest."""
    has_products: bool
    """Whether variables may multiply one another, as they do once a term joins a factor."""


class Plan(NamedTuple):
    steps: int
    size: int
    """The size to hover around."""
    temperature: float
    """The mean worsening that is let through, in nodes."""
    price: float
    column_price: float
    """The extra price of a variable, for having been picked from many."""
    least_loss: float
    """An error that float32 cannot tell from zero."""


@inline
def _wildness(model: np.ndarray, region: Region, kit: Kit) -> float:
    """Grows with how far, in target ranges, the model strays from that range on the probes."""
    probes = region.probes.shape[1]
    term_values(model, kit, region.probes, probes)
    worst = 0.0
    for k in range(probes):
        worst = max(worst, kit.values[k] - region.high, region.low - kit.values[k])
    return np.log(1 + (worst / (region.high - region.low + 1e-30)) ** 2)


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
def _nesting(model: np.ndarray, stack: np.ndarray) -> int:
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
def _printed_size(model: np.ndarray, extra: np.ndarray, recipe: Recipe) -> int:
    size = len(model) + (recipe.constant_size - 1) * count_constants(model)
    for at in range(len(model)):
        size += extra[model[at]["column"]] if model[at]["op"] == VARIABLE else 0
    return size


@kernel
def advance(
    state: State, fitter: Fitter, editor: Editor, plan: Plan, recipe: Recipe
) -> tuple[float, float]:
    """Refit the current model and take the plan's steps. Gives the last and the typical price."""
    models, archive, kit = state.models, state.archive, editor.kit
    rows, trial, stack = fitter.sample.rows, models.nodes[TRIAL], fitter.tape.starts
    nat = 2 / rows
    iterations = recipe.iterations if plan.steps else recipe.iterations // 2
    price, log_prices = plan.price, 0.0
    loss, caution, burden = np.inf, 0.0, 0.0
    for step in range(plan.steps + 1):
        model = models.nodes[CURRENT, : models.lengths[CURRENT]]
        printed = _printed_size(model, state.region.extra, recipe)
        price *= _PRICE_STEP if printed > plan.size else 1 / _PRICE_STEP
        price = min(max(price, nat), 1.0)
        log_prices += np.log(price)
        # Drawing the luck first gives a limit, so that hopeless edits can be given up early.
        luck = -plan.temperature * np.log(1 - uniform(kit.stream))
        limit = np.log(loss) + price * (printed + luck)
        if step == 0:
            size = copy_nodes(model, 0, len(model), trial, 0)
        elif loss < np.inf:
            fixed = caution + 0.95 * burden + price * max(printed - len(model) - 2, 0)
            size = propose(model, trial, fitter, editor, price, limit - fixed)
        else:
            size = put(trial, 0, CONSTANT, 0, 0.0)  # The model overflows on this sample.
        if size and recipe.tighten:
            size = tighten(trial[:size], stack, state.notes)
        if size == 0 or size > len(trial) - TERM_ROOM - 8:
            continue

        candidate = trial[:size]
        constants = count_constants(candidate)
        printed = _printed_size(candidate, state.region.extra, recipe)
        if (
            constants > max(rows // 2, 2)
            or (size > state.nesting and _nesting(candidate, stack) > state.nesting)
            or (not state.has_products and _multiplies_variables(candidate, stack))
        ):
            continue
        handicap = (recipe.tangle + _TANGLE_NATS * nat) * _tangle(candidate, stack)
        handicap += _WAVE_NATS * nat * count_ops(candidate, SIN, TAN)
        handicap += plan.column_price * count_ops(candidate, VARIABLE, VARIABLE)
        goal = np.exp(limit - price * printed - handicap - caution)
        squares, left_out = refit(candidate, fitter, iterations, goal)
        if not squares < np.inf:
            continue
        excess = abs(left_out - squares) if left_out < 1e6 * squares else 1e6 * squares
        wildness = recipe.wildness * nat
        wildness *= _wildness(candidate, state.region, kit) if wildness else 0.0
        new = (squares + recipe.caution * excess) * np.exp(handicap + wildness)
        new = max(new, plan.least_loss * rows)

        if printed < len(archive.losses) and new / rows < archive.losses[printed]:
            archive.losses[printed] = new / rows
            archive.lengths[printed] = copy_nodes(trial, 0, size, archive.nodes[printed], 0)
        if np.log(new) + price * printed < limit:
            models.lengths[CURRENT] = copy_nodes(trial, 0, size, models.nodes[CURRENT], 0)
            copy_triangle(fitter.system.gram, editor.gram, constants)
            loss, burden = new, handicap
            usual = min(nat * max(constants - 2, 0), excess / (squares + 1e-30))
            caution = np.log(1 + recipe.caution * usual)
    return price, np.exp(log_prices / (plan.steps + 1))
