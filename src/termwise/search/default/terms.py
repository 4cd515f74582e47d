"""Evolves a small term against a dynamic target, scoring each by what it adds after a refit.

The system's first `basis` rows are the directions in which the model's constants can move it,
the last of them being the `weight` through which the term would act. The target comes next. A
term `f` leaves the squared error of the target regressed on all of those and on `weight*f`.
"""

from typing import NamedTuple

import numpy as np

from termwise.engine.algebra import System, multiply, project
from termwise.engine.compiling import inline, routine
from termwise.engine.lanes import TILE, load, spread, store, total
from termwise.engine.programs import Population, copy_nodes
from termwise.engine.randomness import below, uniform
from termwise.search.default.constants import RIDGE, is_safe
from termwise.search.default.mutation import GROWTH, Kit, mutate, put_operand, term_values
from termwise.search.default.workspace import TERM_ROOM, Fitter

_COLLINEAR = 1e-4
"""A term with less than this share outside the basis has its gain discounted."""
_LEAST_SUPPORT = 4.0
"""A term must rest on at least this many rows."""

POOL, BROOD = 6, 4
FRESH, SEED, WINNER = range(POOL + BROOD, POOL + BROOD + 3)
"""The nursery holds the pool, a brood of candidates, two terms to start from, and the best."""


class Brief(NamedTuple):
    basis: int
    squares: float
    """The squared error with no term at all."""
    base: float
    """What the deviance exceeds the squared error of the reweighted problem by."""
    price: float
    """What a node costs, as a share of the squared error."""
    broods: int
    fresh: float
    """The share of the first broods that start from a column rather than from the pool."""


def new_nursery() -> Population:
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
def _keep(nursery: Population, member: int, place: int, loss: float) -> None:
    length = nursery.lengths[member]
    nursery.lengths[place] = copy_nodes(nursery.nodes[member], 0, length, nursery.nodes[place], 0)
    nursery.losses[place] = loss


@inline
def weigh(term: np.ndarray, kit: Kit, rows: np.ndarray, basis: int, row: int) -> float:
    """Write `weight*(term - centre)` to `rows[row]`, and give the centre."""
    length = kit.columns.shape[1]
    term_values(term, kit, kit.columns, length)
    centre = total(load(kit.values, 0, TILE)) / TILE
    for at in range(0, length, TILE):
        f = load(kit.values, at, TILE) - spread(centre, TILE)
        store(rows[row], at, f * load(rows[basis - 1], at, TILE))
    return centre


@inline
def _support(rows: np.ndarray, length: int, row: int) -> float:
    """About how many rows the vector rests on."""
    squares = fourths = spread(0.0, TILE)
    for at in range(0, length, TILE):
        f = load(rows[row], at, TILE)
        squares += f * f
    norm = spread(1 / total(squares), TILE)
    for at in range(0, length, TILE):
        f = load(rows[row], at, TILE)
        share = f * f * norm
        fourths += share * share
    return 1 / total(fourths)


@inline
def gain(system: System, row: int, basis: int) -> tuple[float, float]:
    """For a weighed term in `row`: its product with the target and with itself, off the basis."""
    own, shared = project(system.gram, system.factor, row, basis, RIDGE), system.gram[row, basis]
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


@routine
def evolve(
    nursery: Population,
    shapes: np.ndarray,
    brief: Brief,
    model: np.ndarray,
    fitter: Fitter,
    kit: Kit,
) -> bool:
    """Leave the best term, other than the seed, in the nursery's WINNER; False if none is safe."""
    rows, gram, factor, _ = fitter.system
    nodes, sizes, losses = nursery
    stream, length, first = kit.stream, kit.columns.shape[1], brief.basis + 1
    seed_shape = _shape(nodes[SEED, : sizes[SEED]])
    least_support = min(_LEAST_SUPPORT, fitter.sample.rows / 5) * fitter.guarded
    # Where the data go against a monotonic constraint, all the best terms would break it.
    is_strict = len(fitter.signs) > 0 and below(stream, 2) == 0
    direction = int(np.sign(rows[brief.basis - 1, 0])) if is_strict else 0
    losses[WINNER], alive = np.inf, 0
    for brood in range(brief.broods):
        for k in range(BROOD):
            a, b = below(stream, alive), below(stream, alive)
            parent, unchanged = a if losses[a] < losses[b] else b, False
            if brood == 0 and sizes[SEED] > 0:
                parent, unchanged = SEED, k == 0
            elif alive == 0 or uniform(stream) < brief.fresh * (1 - brood / brief.broods):
                parent, unchanged = FRESH, below(stream, 3) == 0
                sizes[FRESH] = put_operand(nodes[FRESH], 0, model, kit)
            if unchanged:
                _keep(nursery, parent, POOL + k, np.inf)
            else:
                sizes[POOL + k] = mutate(
                    nodes[parent, : sizes[parent]], nodes[POOL + k], model, kit
                )
            weigh(nodes[POOL + k, : sizes[POOL + k]], kit, rows, brief.basis, first + k)
        multiply(rows, length, first, first + BROOD, gram)

        for k in range(BROOD):
            row, term = first + k, nodes[POOL + k, : sizes[POOL + k]]
            shared, own = gain(fitter.system, row, brief.basis)
            if factor[row, row] == 0 or len(term) > TERM_ROOM:
                continue
            left = brief.squares - shared * shared / (own + _COLLINEAR * gram[row, row])
            loss = np.log(max(left + brief.base, 1e-6 * brief.squares)) + brief.price * len(term)
            shape = _shape(term)
            place = _place(losses, shapes, alive, shape)
            if (
                (place == alive or loss < losses[place])
                and _support(rows, length, row) >= least_support
                and is_safe(term, fitter, direction if shared > 0 else -direction)
            ):
                _keep(nursery, POOL + k, place, loss)
                shapes[place], alive = shape, max(alive, place + 1)
                if loss < losses[WINNER] and shape != seed_shape:
                    _keep(nursery, POOL + k, WINNER, loss)
    return losses[WINNER] < np.inf
