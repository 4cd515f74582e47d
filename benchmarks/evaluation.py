"""The evaluator's rate on 1,000 random trees, against Operon's and the processor's limit.

Run it on an idle machine. Rates are in 10⁹ nodes x rows a second, on one thread.
"""

import timeit
from collections import Counter
from collections.abc import Callable
from functools import partial

import numba
import numpy as np
import pandas as pd
import pyoperon

from benchmarks import harness
from termwise.engine.evaluation import Machine, evaluate, pack
from termwise.engine.programs import Population, encode
from termwise.engine.simd import TILE, aligned, load, store
from termwise.formula.operators import Operator
from termwise.formula.tree import Constant, Leaf, Tree, Variable, fold

NAMES = [f"X{k}" for k in range(1, 11)]
ARITHMETIC = ("add", "sub", "mul", "div")
UNARY = ("exp", "log", "sin", "cos", "tanh", "sqrt", "square")


def random_tree(random: np.random.Generator, size: int, unary: bool) -> Tree:
    if size <= 1 or (size == 2 and not unary):
        constant = random.random() < 0.25
        return (Constant(random.uniform(0.5, 2)) if constant else Variable(random.choice(NAMES)),)
    if unary and (size == 2 or random.random() < 0.3):
        return (*random_tree(random, size - 1, unary), str(random.choice(UNARY)))
    left = int(random.integers(1, size - 1)) | (not unary)
    operands = random_tree(random, left, unary) + random_tree(random, size - 1 - left, unary)
    return (*operands, str(random.choice(ARITHMETIC)))


def operon_tree(tree: Tree, hashes: dict[str, int]) -> pyoperon.Tree:
    def leaf(node: Leaf) -> list[pyoperon.Node]:
        if isinstance(node, Constant):
            return [pyoperon.Node.Constant(node.value)]
        return [pyoperon.Node(pyoperon.NodeType.Variable, hashes[node.name])]

    def apply(operator: Operator, *operands: list[pyoperon.Node]) -> list[pyoperon.Node]:
        """Operon keeps an operator's first operand nearest to it."""
        kind = getattr(pyoperon.NodeType, operator.name.capitalize())
        return [*(node for nodes in reversed(operands) for node in nodes), pyoperon.Node(kind)]

    return pyoperon.Tree(fold(tree, leaf, apply)).UpdateNodes()


def seconds(job: Callable[[], object], repeats: int) -> float:
    job()
    return min(timeit.repeat(job, number=1, repeat=repeats))


def compare(trees: list[Tree], rows: int) -> harness.Row:
    X = np.random.default_rng(1).uniform(0.5, 2, (len(NAMES), rows)).astype(np.float32)
    population = Population.of([encode(tree, NAMES) for tree in trees])
    columns = pack(X)
    ours = aligned(len(trees), columns.shape[1])
    our_job = partial(evaluate, population, columns, Machine.sized(population.room), ours)

    dataset = pyoperon.Dataset(np.asfortranarray(X.T))
    variables = {variable.Name: variable.Hash for variable in dataset.Variables}
    parsed = [operon_tree(tree, variables) for tree in trees]
    theirs = np.zeros(len(trees) * rows, np.float32)
    their_job = partial(pyoperon.EvaluateTrees, parsed, dataset, pyoperon.Range(0, rows), theirs, 1)

    work = population.lengths.sum() * rows / 1e9
    repeats = max(3, 200_000 // rows)
    rates = {"termwise": work / seconds(our_job, repeats), "Operon": work / seconds(their_job, 3)}
    alike = np.isclose(ours[:, :500], theirs.reshape(-1, rows)[:, :500], 1e-2, 1e-4, True).mean()
    return {"rows": rows, **rates, "ratio": rates["termwise"] / rates["Operon"], "alike": alike}


@numba.njit
def _keep_adding(tiles: np.ndarray) -> None:
    register = load(tiles, 0, TILE)
    for step in range(1_000_000):
        register = register + load(tiles, step % 8 * TILE, TILE)
    store(tiles, 8 * TILE, register)


@numba.njit
def _keep_dividing(tiles: np.ndarray) -> None:
    register = load(tiles, 0, TILE)
    for step in range(1_000_000):
        register = register / load(tiles, step % 8 * TILE, TILE)
    store(tiles, 8 * TILE, register)


def processor_limit(trees: list[Tree]) -> float:
    """The rate if each operator cost only its vector instructions, on operands in L1 cache."""
    tiles = aligned(9 * TILE)
    tiles[:] = 1
    add, divide = (seconds(partial(f, tiles), 5) for f in (_keep_adding, _keep_dividing))
    counts = Counter(node for tree in trees for node in tree if isinstance(node, str))
    cost = sum(count * (divide if name == "div" else add) for name, count in counts.items())
    return sum(map(len, trees)) * TILE / cost / 1e3


def main() -> None:
    harness.options(__doc__).parse_args()
    for unary in (False, True):
        random = np.random.default_rng(0)
        trees = [
            random_tree(random, 2 * int(random.integers(1, 20)) + 1, unary) for _ in range(1000)
        ]
        table = pd.DataFrame([compare(trees, rows) for rows in (1000, 10_000, 100_000)])
        kind = "With unary operators" if unary else "Arithmetic"
        harness.show(f"{kind}, mean {np.mean(list(map(len, trees))):.1f} nodes", table)
        if not unary:
            print(f"\nThe processor's limit for these operators: {processor_limit(trees):.0f}")


if __name__ == "__main__":
    main()
