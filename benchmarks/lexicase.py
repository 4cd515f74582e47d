"""The SGP-DT paper's baseline: one run of genetic programming with epsilon-lexicase selection.

As the paper describes it: 1,000 programs of at most 50 nodes for 1,000 generations, crossover
and mutation, hill-climbed constants, and a model chosen from the Pareto archive of size and
error on a validation quarter. It has no linear scaling, so inputs and target are standardised.
"""

import numba
import numpy as np

from benchmarks.data import Split
from benchmarks.harness import Row
from termwise import Formula
from termwise.engine.evaluation import Machine, evaluate, pack
from termwise.engine.programs import CODES, CONSTANT, Population, copy_nodes, decode, subtree_start
from termwise.engine.randomness import new_stream, uniform
from termwise.engine.selection import lexicase
from termwise.engine.simd import aligned
from termwise.engine.variation import Mutation, PrimitiveSet, initialise, mutate, pick_node
from termwise.search.sgpdt.settings import Settings

POPULATION, MAX_SIZE, CROSSOVER = 1000, 50, 0.8


@numba.njit
def _breed(
    parents: Population, chosen: np.ndarray, children: Population, how: Mutation, stream: np.ndarray
) -> None:
    for child, mother in enumerate(chosen):
        nodes, source, length = (
            children.nodes[child],
            parents.nodes[mother],
            parents.lengths[mother],
        )
        if uniform(stream) < CROSSOVER:
            father = chosen[child - 1]
            donor = parents.nodes[father]
            cut = pick_node(source, length, 0.1, stream)
            gift = pick_node(donor, parents.lengths[father], 0.1, stream)
            at = copy_nodes(source, 0, subtree_start(source, cut), nodes, 0)
            at = copy_nodes(donor, subtree_start(donor, gift), gift + 1, nodes, at)
            size = copy_nodes(source, cut + 1, length, nodes, at)
        else:
            size = mutate(source, length, nodes, how, stream)
        children.lengths[child] = (
            size if size <= MAX_SIZE else copy_nodes(source, 0, length, nodes, 0)
        )


def fit(data: Split, seed: int, generations: int = 1000) -> Row:
    random, stream = np.random.default_rng(seed), new_stream(seed)
    names = [f"x{k}" for k in range(data.X.shape[1])]
    centre, scale = data.X.mean(axis=0), data.X.std(axis=0)
    X, y = ((data.X - centre) / scale).T, (data.y - data.y.mean()) / data.y.std()
    rows = len(y) * 3 // 4
    columns, target = pack(X[:, :rows]), y[:rows].astype(np.float32)
    grammar = PrimitiveSet(
        np.array([CODES[name] for name in Settings().operators]), len(names), 0.4, 0.5
    )
    current, spare = (Population.empty(POPULATION, 2 * MAX_SIZE) for _ in range(2))
    machine, buffers = Machine.sized(current.room), aligned(2, POPULATION, columns.shape[1])

    def errors_of(population: Population, buffer: np.ndarray) -> np.ndarray:
        evaluate(population, columns, machine, buffer)
        errors = buffer[:, :rows]
        np.abs(np.subtract(errors, target, out=errors), out=errors)
        population.losses[:] = np.nan_to_num(np.einsum("ij,ij->i", errors, errors), nan=np.inf)
        return errors

    initialise(current, grammar, 4, seed, stream)
    archive: dict[int, tuple[float, np.ndarray]] = {}
    work = 0
    for _ in range(generations):
        errors = errors_of(current, buffers[0])
        spare.nodes[:], spare.lengths[:] = current.nodes, current.lengths
        constants = np.nonzero(spare.nodes["op"][:, :MAX_SIZE] == CONSTANT)
        spare.nodes["value"][constants] *= random.normal(1, 0.1, len(constants[0]))
        climbed = errors_of(spare, buffers[1])
        better = spare.losses < current.losses
        current.nodes[better], errors[better] = spare.nodes[better], climbed[better]
        current.losses[better] = spare.losses[better]
        work += 2 * int(current.lengths.sum()) * rows

        order = np.argsort(current.losses)
        for member in order[np.unique(current.lengths[order], return_index=True)[1]]:
            size, loss = int(current.lengths[member]), current.losses[member]
            if loss < archive.get(size, (np.inf,))[0]:
                archive[size] = loss, current.program(member)

        chosen = lexicase(errors, int(random.integers(2**63)))
        _breed(current, chosen, spare, Mutation(grammar, 4, 0.5), stream)
        spare.lengths[0] = current.lengths[order[0]]
        spare.nodes[0] = current.nodes[order[0]]
        current, spare = spare, current

    front = [
        Formula(decode(program, names))
        for size, (loss, program) in archive.items()
        if all(loss < other for smaller, (other, _) in archive.items() if smaller < size)
    ]
    validation = dict(zip(names, X[:, rows:], strict=True))
    best = front[np.nanargmin([np.mean((f.evaluate(validation) - y[rows:]) ** 2) for f in front])]
    test = best.evaluate(dict(zip(names, ((data.X_test - centre) / scale).T, strict=True)))
    return {"rmse": data.rmse(data.y.mean() + data.y.std() * test), "size": best.size, "work": work}
