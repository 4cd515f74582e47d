"""Evolves a small term against a dynamic target, scoring each by what it adds after a refit.

The system's first `basis` rows are the directions in which the model's constants can move it,
the last of them being the `weight` through which the term would act. The target comes next. A
term `f` leaves the squared error of the target regressed on all of those and on `weight*f`.
"""

from typing import NamedTuple

import numpy as np

from termwise.engine.cholesky import System, cholesky_row, fill_gram
from termwise.engine.jit import device_function, inline
from termwise.engine.programs import Population, copy_nodes
from termwise.engine.randomness import below, uniform
from termwise.engine.simd import TILE, broadcast, load, reduce_sum, store
from termwise.search.annealing.compiled.constraints import is_safe
from termwise.search.annealing.compiled.levenberg_marquardt import RIDGE
from termwise.search.annealing.compiled.mutation import (
    GROWTH,
    mutate,
    put_operand,
    term_values,
)
from termwise.search.annealing.compiled.objective import excess_nats
from termwise.search.annealing.compiled.plainness import term_nats
from termwise.search.annealing.compiled.workspace import TERM_ROOM, FitBuffers, MutationBuffers

_COLLINEAR = 1e-4
"""A term with less than this share outside the basis has its gain discounted."""
_MOST_SUPPORT = 0.2
"""No term need rest on more than this share of the rows."""

POOL, OFFSPRING = 6, 4
FRESH, SEED, WINNER = range(POOL + OFFSPRING, POOL + OFFSPRING + 3)
"""After the pool come a generation's offspring, two terms to start from, and the best."""


class TermProblem(NamedTuple):
    basis: int
    squares: float
    """The squared error with no term at all."""
    base: float
    """What the deviance exceeds the squared error of the reweighted problem by."""
    parsimony: float
    """What a node costs, as a share of the squared error."""
    generations: int
    fresh: float
    """The share of the first generations that start from a column rather than from the pool."""


def new_pool() -> Population:
    return Population.empty(WINNER + 1, 2 * TERM_ROOM + GROWTH)


@inline
def _shape(term: np.ndarray) -> int:
    """A hash of the term apart from its constants."""
    shape = 0
    for at in range(len(term)):
        node = term[at]
        shape = shape * 1_000_003 + 64 * node["column"] + node["op"] + 1
    return shape


@inline
def _keep(pool: Population, member: int, place: int, loss: float) -> None:
    length = pool.lengths[member]
    pool.lengths[place] = copy_nodes(pool.nodes[member], 0, length, pool.nodes[place], 0)
    pool.losses[place] = loss


@inline
def weigh(
    term: np.ndarray, mutator: MutationBuffers, rows: np.ndarray, basis: int, row: int
) -> float:
    """Write `weight*(term - centre)` to `rows[row]`, and give the centre."""
    length = mutator.columns.shape[1]
    term_values(term, mutator, mutator.columns, length)
    centre = reduce_sum(load(mutator.values, 0, TILE)) / TILE
    for at in range(0, length, TILE):
        f = load(mutator.values, at, TILE) - broadcast(centre, TILE)
        store(rows[row], at, f * load(rows[basis - 1], at, TILE))
    return centre


@inline
def _support(rows: np.ndarray, length: int, row: int) -> float:
    """About how many rows the vector rests on."""
    squares = fourths = broadcast(0.0, TILE)
    for at in range(0, length, TILE):
        f = load(rows[row], at, TILE)
        squares += f * f
    norm = broadcast(1 / reduce_sum(squares), TILE)
    for at in range(0, length, TILE):
        f = load(rows[row], at, TILE)
        share = f * f * norm
        fourths += share * share
    return 1 / reduce_sum(fourths)


@inline
def gain(system: System, row: int, basis: int) -> tuple[float, float]:
    """For a weighed term in `row`: its product with the target and with itself, off the basis."""
    own, shared = (
        cholesky_row(system.gram, system.factor, row, basis, RIDGE),
        system.gram[row, basis],
    )
    for j in range(basis):
        shared -= system.factor[row, j] * system.factor[basis, j]
    return shared, own


@inline
def _place(losses: np.ndarray, shapes: np.ndarray, alive: int, shape: int) -> int:
    """Where a term would go in the pool: its twin's place, else a free one, else the worst's."""
    worst = 0
    for member in range(alive):
        if shapes[member] == shape:
            return member
        worst = member if losses[member] > losses[worst] else worst
    return alive if alive < POOL else worst


@device_function
def evolve(
    pool: Population,
    shapes: np.ndarray,
    problem: TermProblem,
    model: np.ndarray,
    buffers: FitBuffers,
    mutator: MutationBuffers,
) -> bool:
    """Leave the best term, other than the seed, in the pool's WINNER; False if none is safe."""
    rows, gram, factor, _ = buffers.system
    nodes, sizes, losses = pool
    stream, length, first = mutator.stream, mutator.columns.shape[1], problem.basis + 1
    nat = 2 / buffers.sample.rows
    seed_shape = _shape(nodes[SEED, : sizes[SEED]])
    least_support = min(
        buffers.rules.hyperparameters.min_support, _MOST_SUPPORT * buffers.sample.rows
    )
    # Where the data go against a monotonic constraint, all the best terms would break it.
    is_strict = len(buffers.rules.signs) > 0 and below(stream, 2) == 0
    direction = int(np.sign(rows[problem.basis - 1, 0])) if is_strict else 0
    losses[WINNER], alive = np.inf, 0
    for generation in range(problem.generations):
        for k in range(OFFSPRING):
            a, b = below(stream, alive), below(stream, alive)
            parent, unchanged = a if losses[a] < losses[b] else b, False
            if generation == 0 and sizes[SEED] > 0:
                parent, unchanged = SEED, k == 0
            elif alive == 0 or uniform(stream) < problem.fresh * (
                1 - generation / problem.generations
            ):
                parent, unchanged = FRESH, below(stream, 3) == 0
                sizes[FRESH] = put_operand(nodes[FRESH], 0, model, mutator)
            if unchanged:
                _keep(pool, parent, POOL + k, np.inf)
            else:
                sizes[POOL + k] = mutate(
                    nodes[parent, : sizes[parent]], nodes[POOL + k], model, mutator
                )
            weigh(nodes[POOL + k, : sizes[POOL + k]], mutator, rows, problem.basis, first + k)
        fill_gram(rows, length, first, first + OFFSPRING, gram)

        for k in range(OFFSPRING):
            row, term = first + k, nodes[POOL + k, : sizes[POOL + k]]
            shared, own = gain(buffers.system, row, problem.basis)
            if factor[row, row] == 0 or len(term) > TERM_ROOM:
                continue
            left = problem.squares - shared * shared / (own + _COLLINEAR * gram[row, row])
            loss = np.log(
                max(left + problem.base, 1e-6 * problem.squares)
            ) + problem.parsimony * len(term)
            if mutator.is_plain:
                loss += buffers.rules.hyperparameters.form_nat * term_nats(
                    term, buffers.rules, buffers.tape.starts
                )
            loss += nat * excess_nats(term, buffers.rules, buffers.tape.starts)
            shape = _shape(term)
            place = _place(losses, shapes, alive, shape)
            if (
                loss < (np.inf if place == alive else losses[place])
                and _support(rows, length, row) >= least_support
                and is_safe(term, buffers, direction if shared > 0 else -direction)
            ):
                _keep(pool, POOL + k, place, loss)
                shapes[place], alive = shape, max(alive, place + 1)
                if loss < losses[WINNER] and shape != seed_shape:
                    _keep(pool, POOL + k, WINNER, loss)
    return losses[WINNER] < np.inf
