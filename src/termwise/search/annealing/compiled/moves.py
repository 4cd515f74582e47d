"""One edit to the model, at one node: its site.

To first order, changing the site's value `v` by `u` changes the model by `d*u`, where `d` is the
derivative by that node. So a term can be sought for any node, not just for the outermost sum,
as a linear problem. That is how functions of sums, and products and ratios of sums, arise.
"""

from typing import Any, NamedTuple

import numpy as np

from termwise.engine.autodiff import residuals_and_jacobian
from termwise.engine.cholesky import cholesky_row, copy_triangle, fill_gram, solve
from termwise.engine.intervals import is_bounded
from termwise.engine.jit import device_function, inline
from termwise.engine.programs import (
    ADD,
    CONSTANT,
    MUL,
    SUB,
    VARIABLE,
    Population,
    arity,
    copy_nodes,
    put,
    put_with,
    subtree_start,
)
from termwise.engine.randomness import below, uniform
from termwise.engine.simd import TILE, broadcast, load, reduce_sum, store
from termwise.engine.user_operators import expand
from termwise.search.annealing.compiled.constraints import count_constants
from termwise.search.annealing.compiled.levenberg_marquardt import RESOLUTION, move_constants
from termwise.search.annealing.compiled.plainness import next_term, sum_root
from termwise.search.annealing.compiled.term_search import (
    SEED,
    WINNER,
    TermProblem,
    evolve,
    gain,
    weigh,
)
from termwise.search.annealing.compiled.workspace import TERM_ROOM, FitBuffers, MoveBuffers, Rules

_RIDGE = 1e-5
"""Keeps the linear picture from counting on directions in which constants barely act."""

PLUS, REPLACE, DROP, WRAP = range(4)
"""The site's subtree `v` becomes `v + a + b*f`; or `a + b*f`, with `f` bred from `v`; or a
constant or one of its operands. A subtree too large to breed from is wrapped: `a + b*f(v)`."""
_FRESH_SHARES = (0.9, 0.3, 0.0, 0.0)
"""For each move, `TermProblem.fresh`."""
_GENERATIONS, _WRAP_GENERATIONS, _MOST_BRED = 25, 6, TERM_ROOM - 10
_OUTER_SHARE, _WHOLE_TERM_SHARE = 0.02, 0.4
"""In a plain formula: the edits of the outer function, and those that take a term whole."""
_HOIST_SHARE = 0.6
"""The drops that keep an operand."""
_BOLD_GAIN, _NEAR_ONE = 0.8, 1.4
"""For a law: a term that removes this share of the error is always refitted, and a slope within
that factor of 1 may be taken as 1."""


class _Edit(NamedTuple):
    move: int
    start: int
    stop: int
    """The site's subtree is `model[start:stop]`."""
    constants: int
    """How many the whole model has."""


@inline
def _choose(model: np.ndarray, mover: MoveBuffers, at_root: float) -> _Edit:
    stream = mover.mutator.stream
    move, site = mover.moves[below(stream, len(mover.moves))], below(stream, len(model))
    if move == PLUS and uniform(stream) < at_root:
        site = len(model) - 1
    elif model[site]["op"] == CONSTANT and move != PLUS:
        site = min(site + 1, len(model) - 1)
    start = subtree_start(model, site)
    if move == REPLACE and site - start >= _MOST_BRED:
        move = WRAP
    return _Edit(move, start, site + 1, count_constants(model))


@inline
def _choose_plainly(model: np.ndarray, mover: MoveBuffers, rules: Rules) -> _Edit:
    """A term is added to the sum, or one term or a part of it changes, or the sum is wrapped."""
    stream, last = mover.mutator.stream, len(model) - 1
    move, (root, outer) = mover.moves[below(stream, len(mover.moves))], sum_root(model)
    is_sum = model[root]["op"] == ADD or model[root]["op"] == SUB
    if not rules.has_outer or (not is_sum and below(stream, 2)):
        root, outer = last, -1
    first = subtree_start(model, root)
    site = first + below(stream, root + 1 - first)
    if rules.has_outer and uniform(stream) < _OUTER_SHARE:
        move, site = (WRAP, last) if outer < 0 else (DROP, outer + below(stream, last + 1 - outer))
    elif move == PLUS and uniform(stream) < rules.hyperparameters.at_root:
        site = root
    elif move != DROP or not ADD <= model[site]["op"] <= SUB:
        start, stop = next_term(model, root)
        while start > site:
            start, stop = next_term(model, start - 1)
        if site >= stop or uniform(stream) < _WHOLE_TERM_SHARE:
            site = stop - 1
        elif model[site]["op"] == CONSTANT:
            site = min(site + 1, stop - 1)
    return _Edit(move, subtree_start(model, site), site + 1, count_constants(model))


@inline
def _hoist(model: np.ndarray, edit: _Edit, out: np.ndarray, stream: np.ndarray) -> int:
    """Write the model with one of the site's operands in its place."""
    kept = edit.stop - 2
    if arity(model[kept + 1]["op"]) == 2 and (model[kept]["op"] == CONSTANT or below(stream, 2)):
        kept = subtree_start(model, kept) - 1
    at = copy_nodes(model, 0, edit.start, out, 0)
    at = copy_nodes(model, subtree_start(model, kept), kept + 1, out, at)
    return copy_nodes(model, edit.stop, len(model), out, at)


@inline
def _pose(
    model: np.ndarray, edit: _Edit, buffers: FitBuffers, known: np.ndarray
) -> tuple[float, float, float]:
    """Set up the linear problem that `term_search` describes.

    Gives the squared error with no new term, `TermProblem.base`, and the site's usual value.
    """
    move, start, stop, constants = edit
    rows, gram, factor, _ = buffers.system
    base = residuals_and_jacobian(model, constants, buffers.sample, buffers.tape, rows, stop - 1)
    values = buffers.sample.columns[-1]
    centre = reduce_sum(load(values, 0, TILE)) / TILE
    for at in range(0, len(values), TILE):
        target, weight = load(rows[constants], at, TILE), load(rows[constants + 1], at, TILE)
        v = load(values, at, TILE)
        base -= reduce_sum(target * target)
        if move != PLUS:
            target += weight * (v - broadcast(centre, TILE))
        store(rows[constants], at, weight)
        store(rows[constants + 1], at, target)
    fill_gram(rows, len(values), constants, constants + 2, gram)
    copy_triangle(known, gram, constants)
    before = count_constants(model[:start])
    leaving = count_constants(model[start:stop]) if move != PLUS else 0
    for row in range(constants + 1):
        cholesky_row(gram, factor, row, row, _RIDGE)
        if before <= row < before + leaving:
            factor[row, row] = 0.0
    squares = max(cholesky_row(gram, factor, constants + 1, constants + 1, 0.0), 1e-30)
    return squares, base if buffers.sample.family else 0.0, centre


@inline
def _seed(model: np.ndarray, edit: _Edit, buffers: FitBuffers, pool: Population) -> None:
    """A replacement starts from the site's subtree; a wrapper from the spare column for it."""
    pool.lengths[SEED] = 0
    if edit.move == REPLACE:
        pool.lengths[SEED] = copy_nodes(model, edit.start, edit.stop, pool.nodes[SEED], 0)
    elif edit.move == WRAP:
        spare, ends = len(buffers.sample.columns) - 1, buffers.intervals
        pool.lengths[SEED] = put(pool.nodes[SEED], 0, VARIABLE, spare, 0.0)
        site, calls = model[edit.start : edit.stop], buffers.tape.calls
        site = calls.expanded[: expand(site, calls)]
        for k in range(len(buffers.boxes)):
            is_bounded(site, buffers.boxes[k], ends, np.inf)
            buffers.boxes[k, spare, 0], buffers.boxes[k, spare, 1] = ends[0, 0], ends[0, 1]


@inline
def _insert(
    model: np.ndarray, edit: _Edit, term: np.ndarray, line: Any, out: np.ndarray, spare: int
) -> int:
    """Write the model with `a + b*term` at the site, where `line` is `(a, b)`."""
    move, start, stop, _ = edit
    at = copy_nodes(model, 0, stop if move == PLUS else start, out, 0)
    for k in range(len(term)):
        if term[k]["op"] == VARIABLE and term[k]["column"] == spare:
            at = copy_nodes(model, start, stop, out, at)
        else:
            at = copy_nodes(term, k, k + 1, out, at)
    sign = -1.0 if move == PLUS and line[1] == -1 else 1.0
    if move == DROP:
        at = put(out, at, CONSTANT, 0, line[0])
    else:
        at = put_with(out, put_with(out, at, MUL, sign * line[1]), ADD, sign * line[0])
    if move == PLUS:
        at = put(out, at, ADD if sign > 0 else SUB, 0, 0.0)
    return copy_nodes(model, stop, len(model), out, at)


@device_function
def propose(
    model: np.ndarray,
    out: np.ndarray,
    buffers: FitBuffers,
    mover: MoveBuffers,
    parsimony: float,
    goal: float,
) -> int:
    """Write an edited model to `out` and give its length, or 0 if none looks worth fitting.

    A model is worth it if `log(squared error) + parsimony*size` may get under `goal`.
    """
    mutator, pool = mover.mutator, mover.pool
    rows, gram, factor, solution = buffers.system
    settings = buffers.rules.hyperparameters
    if mutator.is_plain:
        edit = _choose_plainly(model, mover, buffers.rules)
    else:
        edit = _choose(model, mover, settings.at_root)
    move, basis, old = edit.move, edit.constants + 1, edit.stop - edit.start
    if move == DROP and old > 1 and uniform(mutator.stream) < _HOIST_SHARE:
        return _hoist(model, edit, out, mutator.stream)

    squares, base, centre = _pose(model, edit, buffers, mover.gram)
    is_bold = move == WRAP
    term, slope, term_centre = pool.nodes[WINNER, :0], 0.0, 0.0
    if move != DROP:
        _seed(model, edit, buffers, pool)
        afresh = move == REPLACE and uniform(mutator.stream) < settings.restart_share
        if afresh:
            pool.lengths[SEED] = 0
        generations = 1 + below(mutator.stream, _WRAP_GENERATIONS if move == WRAP else _GENERATIONS)
        fresh = _FRESH_SHARES[PLUS if afresh else move]
        problem = TermProblem(basis, squares, base, parsimony, generations, fresh)
        if not evolve(pool, mover.shapes, problem, model, buffers, mutator):
            return 0
        term = pool.nodes[WINNER, : pool.lengths[WINNER]]
        term_centre = weigh(term, mutator, rows, basis, basis + 1)
        fill_gram(rows, mutator.columns.shape[1], basis + 1, basis + 2, gram)
        shared, own = gain(buffers.system, basis + 1, basis)
        slope = shared / own
        is_bold |= settings.optimistic_refit and slope * shared > _BOLD_GAIN * squares
        squares -= slope * shared
    # The size is the least that it could be. A wrapper gains only once its inside is refitted.
    size = len(model) + len(term) - (old + 2 if move != PLUS else 0)
    predicted_loss = max(base + squares - RESOLUTION * gram[basis, basis], 1e-30)
    if not is_bold and np.log(predicted_loss) + parsimony * size > goal:
        return 0

    for k in range(basis):
        solution[k] = factor[basis, k] - (slope * factor[basis + 1, k] if slope else 0.0)
    solve(factor, basis, solution)
    shifted = mover.shifted[: copy_nodes(model, 0, len(model), mover.shifted, 0)]
    move_constants(shifted, solution)
    offset = (0.0 if move == PLUS else centre) + solution[basis - 1] - slope * term_centre
    share = mutator.constant_free_share
    if move != DROP and share:  # A law is likely to have neither of the two constants.
        if uniform(mutator.stream) <= share:
            offset = 0.0
        if 1 / _NEAR_ONE < abs(slope) < _NEAR_ONE and uniform(mutator.stream) < share:
            slope = np.sign(slope)
    return _insert(shifted, edit, term, (offset, slope), out, len(mutator.columns) - 1)
