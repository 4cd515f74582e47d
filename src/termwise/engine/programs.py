"""Programs: formulas as flat postfix arrays, which compiled code can build and change."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from termwise.engine.jit import inline
from termwise.formula.features import Key
from termwise.formula.operators import OPERATORS
from termwise.formula.tree import Constant, Tree, Variable

NODE = np.dtype([("op", "u2"), ("column", "u2"), ("value", "f4")], align=True)

_UNARY, _BINARY = ([name for name, op in OPERATORS.items() if op.arity == k] for k in (1, 2))
NAMES = ("variable", "constant", *_UNARY, "call 1", *_BINARY, "call 2")
"""What each number in a node's `op` stands for. A call is to the user's operator `column`."""
CODES = {name: code for code, name in enumerate(NAMES)}
VARIABLE, CONSTANT = CODES["variable"], CODES["constant"]
ADD, SUB, MUL, DIV, MIN, MAX, POW = (
    CODES[name] for name in ("add", "sub", "mul", "div", "min", "max", "pow")
)
SQUARE, ABS, SQRT, EXP, LOG = (CODES[name] for name in ("square", "abs", "sqrt", "exp", "log"))
SIN, TAN = CODES["sin"], CODES["tan"]
"""The periodic operators are those from one to the other."""
CALL_1, CALL_2 = CODES["call 1"], CODES["call 2"]
FIRST_BINARY = CALL_1 + 1


class Population(NamedTuple):
    nodes: np.ndarray
    """One program to a row, followed by unused room."""
    lengths: np.ndarray
    losses: np.ndarray
    """Lower is fitter."""

    @classmethod
    def empty(cls, programs: int, room: int) -> "Population":
        # An odd number of cache lines to a row spreads the rows over the cache's sets.
        nodes = np.zeros((programs, room // 16 * 16 + 24), NODE)
        return cls(nodes, np.zeros(programs, np.int64), np.zeros(programs))

    @classmethod
    def of(cls, programs: Sequence[np.ndarray]) -> "Population":
        population = cls.empty(len(programs), max(map(len, programs), default=0))
        for member, program in enumerate(programs):
            population.nodes[member, : len(program)] = program
            population.lengths[member] = len(program)
        return population

    @property
    def room(self) -> int:
        return self.nodes.shape[1]

    def program(self, member: int) -> np.ndarray:
        return self.nodes[member, : self.lengths[member]].copy()


def operator_cases(case: Callable[[str], Any]) -> dict[int, Any]:
    """For `Emitter.switch`: the case for each operator's name, under its code."""
    return {CODES[name]: partial(case, name) for name in OPERATORS}


def operator_node(name: str, calls: Sequence[str] = ()) -> tuple[int, int, float]:
    if name in CODES:
        return CODES[name], 0, 0.0
    return CODES[f"call {OPERATORS[name].arity}"], calls.index(name), 0.0


def encode(tree: Tree, names: Sequence[Key], calls: Sequence[str] = ()) -> np.ndarray:
    """The program for a tree whose variables are among the columns `names`."""
    return np.array(
        [
            (VARIABLE, names.index(node.key), 0)
            if isinstance(node, Variable)
            else (CONSTANT, 0, node.value)
            if isinstance(node, Constant)
            else operator_node(node, calls)
            for node in tree
        ],
        NODE,
    )


def decode(program: np.ndarray, names: Sequence[Key], calls: Sequence[str] = ()) -> Tree:
    """The tree for a program. Constants become the shortest decimals that round to them."""
    return tuple(
        Variable.of(names[column])
        if op == VARIABLE
        else Constant(float(str(np.float32(value))))
        if op == CONSTANT
        else calls[column]
        if op in (CALL_1, CALL_2)
        else NAMES[op]
        for op, column, value in program.tolist()
    )


def shape_of(program: np.ndarray) -> bytes:
    """What programs that differ only in their constants have in common."""
    return program["op"].tobytes() + program["column"].tobytes()


@inline
def arity(op: int) -> int:
    return int(op > CONSTANT) + int(op >= FIRST_BINARY)


@inline
def is_call(op: int) -> bool:
    return (op == CALL_1) | (op == CALL_2)


@inline
def count_ops(program: np.ndarray, first: int, last: int) -> int:
    """How many nodes have an op from `first` to `last`."""
    count = 0
    for at in range(len(program)):
        count += int(first <= program[at]["op"] <= last)
    return count


@inline
def subtree_start(program: np.ndarray, root: int) -> int:
    """Where the subtree that ends at `root` begins."""
    wanted = arity(program[root]["op"])
    while wanted:
        root -= 1
        wanted += arity(program[root]["op"]) - 1
    return root


@inline
def find_starts(program: np.ndarray, starts: np.ndarray) -> None:
    """Where each node's subtree begins. A binary node's left operand ends just before its right."""
    for at in range(len(program)):
        start = at
        for _ in range(arity(program[at]["op"])):
            start = starts[start - 1]
        starts[at] = start


@inline
def put(program: np.ndarray, at: int, op: int, column: int, value: float) -> int:
    """Write one node, and give the position after it."""
    node = program[at]
    node["op"], node["column"], node["value"] = op, column, value
    return at + 1


@inline
def put_with(program: np.ndarray, at: int, op: int, constant: float) -> int:
    """Combine the subtree that ends before `at` with a constant on its right."""
    return put(program, put(program, at, CONSTANT, 0, constant), op, 0, 0.0)


@inline
def copy_nodes(source: np.ndarray, start: int, stop: int, program: np.ndarray, at: int) -> int:
    """Write `source[start:stop]` at `at`, and give the position after it."""
    for offset in range(stop - start):
        program[np.uint64(at + offset)] = source[np.uint64(start + offset)]
    return at + stop - start
