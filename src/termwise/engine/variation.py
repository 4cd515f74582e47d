"""Random trees and subtree mutation."""

from typing import NamedTuple

import numpy as np

from termwise.engine.jit import inline, kernel
from termwise.engine.programs import (
    CONSTANT,
    VARIABLE,
    Population,
    arity,
    copy_nodes,
    put,
    subtree_start,
)
from termwise.engine.randomness import below, restart, uniform

MAX_DEPTH = 12
"""The deepest random tree: the depths of its unwritten branches fit one word, four bits each."""


class PrimitiveSet(NamedTuple):
    """What random trees are made of."""

    operators: np.ndarray
    columns: int
    constant_chance: float
    """How often a leaf is a constant, drawn from [-1, 1]."""
    leaf_chance: float
    """How often a growing branch ends before its depth limit."""


@inline
def grow(
    program: np.ndarray,
    start: int,
    depth: int,
    full: bool,
    grammar: PrimitiveSet,
    stream: np.ndarray,
) -> int:
    """Write a random tree of at most `depth` levels, and give the position after it."""
    at, pending = start, depth
    while pending:
        levels, pending = pending & 15, pending >> 4
        if levels == 1 or (not full and uniform(stream) < grammar.leaf_chance):
            op = CONSTANT if uniform(stream) < grammar.constant_chance else VARIABLE
            at = put(program, at, op, below(stream, grammar.columns), 2 * uniform(stream) - 1)
        else:
            op = grammar.operators[below(stream, len(grammar.operators))]
            at = put(program, at, op, 0, 0.0)
            for _ in range(arity(op)):
                pending = pending << 4 | (levels - 1)
    # That was prefix order; backwards, it is the mirror-image tree in postfix order.
    for offset in range((at - start) // 2):
        first, last = program[start + offset], program[at - 1 - offset]
        op, column, value = first["op"], first["column"], first["value"]
        program[start + offset] = last
        put(program, at - 1 - offset, op, column, value)
    return at


@inline
def pick_node(program: np.ndarray, length: int, leaf_bias: float, stream: np.ndarray) -> int:
    """A random leaf with probability `leaf_bias`, else a random operator if there is one."""
    want_leaf = uniform(stream) < leaf_bias or length == 1
    while True:
        at = below(stream, length)
        if (program[at]["op"] <= CONSTANT) == want_leaf:
            return at


@kernel
def initialise(
    population: Population, grammar: PrimitiveSet, depth: int, seed: int, stream: np.ndarray
) -> None:
    """Ramped half-and-half: full and grown trees in turn, of 2 to `depth` levels."""
    for member in range(len(population.lengths)):
        restart(stream, seed, member)
        levels = 2 + member // 2 % (depth - 1)
        program = population.nodes[member]
        population.lengths[member] = grow(program, 0, levels, member % 2 == 0, grammar, stream)


class Mutation(NamedTuple):
    grammar: PrimitiveSet
    depth: int
    """The most levels that a new subtree has."""
    leaf_bias: float


@inline
def mutate(
    parent: np.ndarray, length: int, child: np.ndarray, how: Mutation, stream: np.ndarray
) -> int:
    """Write the parent with one subtree replaced by a random one, and give the child's length."""
    root = pick_node(parent, length, how.leaf_bias, stream)
    at = copy_nodes(parent, 0, subtree_start(parent, root), child, 0)
    at = grow(child, at, 1 + below(stream, how.depth), False, how.grammar, stream)
    return copy_nodes(parent, root + 1, length, child, at)
