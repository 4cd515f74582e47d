"""Users' operators in programs. Each is a program itself, so none needs compiling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from termwise.engine.evaluation import Machine, assemble, run
from termwise.engine.jit import device_function
from termwise.engine.programs import (
    CONSTANT,
    NODE,
    VARIABLE,
    Population,
    arity,
    copy_nodes,
    encode,
    is_call,
    put,
    subtree_start,
)
from termwise.engine.simd import TILE, aligned, load, store
from termwise.formula.calculus import derivatives
from termwise.formula.operators import OPERATORS

_GROWTH = 6
"""A program that would grow more than this many times when written out counts as undefined."""


class Calls(NamedTuple):
    """One thread's working memory for the operators that call nodes name by their `column`."""

    bodies: np.ndarray
    """Three programs for each operator: its value, and its derivative by each operand."""
    lengths: np.ndarray
    expanded: np.ndarray
    tiles: np.ndarray
    """Two operands and a result."""
    machine: Machine

    @classmethod
    def sized(cls, room: int, names: Sequence[str] = ()) -> "Calls":
        trees = [
            tree
            for n in names
            for tree in (OPERATORS[n].body, derivatives(n)[0], derivatives(n)[-1])
        ]
        bodies = Population.of([encode(tree, "ab") for tree in trees])
        room = max(room * _GROWTH, bodies.room) if names else room
        tiles, machine = aligned(3, TILE), Machine.sized(room)
        return cls(bodies.nodes, bodies.lengths, np.zeros(room, NODE), tiles, machine)


@device_function
def expand(program: np.ndarray, calls: Calls) -> int:
    """Write the program to `calls.expanded` in built-in operators alone, and give its length."""
    out, at = calls.expanded, 0
    for k in range(len(program)):
        if not is_call(program[k]["op"]):
            if at == len(out):
                return put(out, 0, CONSTANT, 0, np.nan)
            at = copy_nodes(program, k, k + 1, out, at)
            continue
        start = middle = subtree_start(out, at - 1)
        if arity(program[k]["op"]) == 2:
            start = subtree_start(out, middle - 1)
        body, end = 3 * program[k]["column"], at
        for j in range(calls.lengths[body]):
            node = calls.bodies[body, j]
            if end + at - start >= len(out):
                return put(out, 0, CONSTANT, 0, np.nan)
            if node["op"] != VARIABLE:
                end = put(out, end, node["op"], 0, node["value"])
            elif node["column"] == 0 and start < middle:
                end = copy_nodes(out, start, middle, out, end)
            else:
                end = copy_nodes(out, middle, at, out, end)
        at = copy_nodes(out, at, end, out, start)
    return at


@device_function
def call(calls: Calls, body: int, tape: np.ndarray, left: int, right: int) -> None:
    """Leave in the last tile a body's value on the operands at these offsets in `tape`."""
    store(calls.tiles[0], 0, load(tape, left, TILE))
    store(calls.tiles[1], 0, load(tape, right, TILE))
    count = assemble(calls.bodies[body], calls.lengths[body], calls.machine)
    run(calls.machine, count, calls.tiles, 0, TILE, calls.tiles[2])
