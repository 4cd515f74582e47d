import numba
import numpy as np
import pytest

from termwise.engine.programs import CODES, CONSTANT, Population, decode
from termwise.engine.randomness import new_stream
from termwise.engine.selection import lexicase, tournament
from termwise.engine.variation import Mutation, PrimitiveSet, initialise, mutate
from termwise.formula.operators import OPERATORS
from termwise.formula.tree import fold

GRAMMAR = PrimitiveSet(np.array([CODES["add"], CODES["mul"], CODES["exp"]]), 3, 0.4, 0.5)


def depth(program):
    tree = decode(program, "abc")
    assert sum(1 - OPERATORS[node].arity if node in OPERATORS else 1 for node in tree) == 1
    return fold(tree, lambda leaf: 1, lambda operator, *below: 1 + max(below))


@numba.njit
def mutated(parent, child, how, stream):
    return child[: mutate(parent, len(parent), child, how, stream)]


@numba.njit
def winners(losses, size, stream):
    return [tournament(losses, size, stream) for _ in range(40_000)]


def test_ramped_half_and_half_makes_whole_trees_of_each_depth():
    population = Population.empty(600, 16)
    initialise(population, GRAMMAR, 4, 1, new_stream())
    depths = [depth(population.program(member)) for member in range(600)]
    assert depths[::2] == [2, 3, 4] * 100
    assert set(depths[1::2]) == {1, 2, 3, 4}
    constants = population.nodes["value"][population.nodes["op"] == CONSTANT]
    assert -1 <= constants.min() < -0.9 < 0.9 < constants.max() <= 1


def test_mutation_strikes_leaves_as_often_as_asked():
    population = Population.empty(1, 64)
    initialise(population, GRAMMAR._replace(operators=GRAMMAR.operators[:1]), 2, 1, new_stream())
    parent, child, stream = population.program(0), population.nodes[0], new_stream()
    sizes = [len(mutated(parent, child, Mutation(GRAMMAR, 1, 0.7), stream)) for _ in range(4000)]
    assert sizes.count(3) / 4000 == pytest.approx(0.7, abs=0.03)
    depths = {depth(mutated(parent, child, Mutation(GRAMMAR, 5, 1.0), stream)) for _ in range(999)}
    assert depths == {2, 3, 4, 5, 6}


def test_tournaments_pick_each_rank_with_the_textbook_probability():
    shares = np.bincount(winners(np.array([0.1, 0.2, 0.3, np.inf]), 2, new_stream())) / 40_000
    assert shares == pytest.approx(np.array([7, 5, 3, 1]) / 16, abs=0.01)


def test_lexicase_picks_specialists_and_forgives_errors_within_epsilon():
    kinds = np.array([[0, 9], [9, 0], [6, 6], [7, 7], [8, 8], [np.nan, np.inf]], np.float32)
    chosen = lexicase(np.tile(kinds, (100, 1)), 0) % 6
    assert set(chosen) == {0, 1}
    near = np.array([[0.0], [0.5], [4], [6], [8]], np.float32)
    assert set(lexicase(np.tile(near, (100, 1)), 0) % 5) == {0, 1}
