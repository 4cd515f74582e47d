"""Exact derivatives of a program by its constants, in reverse mode, a tile of rows at a time."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import types

from termwise.engine.emitter import Emitter, Value
from termwise.engine.evaluation import pack
from termwise.engine.jit import device_function
from termwise.engine.programs import (
    CONSTANT,
    FIRST_BINARY,
    VARIABLE,
    arity,
    find_starts,
    is_call,
    operator_cases,
)
from termwise.engine.simd import (
    TILE,
    address,
    aligned,
    broadcast,
    compiled,
    finite_or_zero,
    load,
    reduce_sum,
    store,
)
from termwise.engine.user_operators import Calls, call
from termwise.formula.calculus import derivatives
from termwise.formula.operators import OPERATORS
from termwise.formula.tree import Variable, fold
from termwise.losses import FAMILIES, Loss

NO_SITE, VALUES_ONLY = -1, -2


class Batch(NamedTuple):
    """Packed rows to fit."""

    columns: np.ndarray
    """The inputs, then one spare column for a site's values."""
    y: np.ndarray
    roots: np.ndarray
    """Square roots of the rows' weights; zero in the padding."""
    offsets: np.ndarray
    rows: int
    family: int
    scale: float
    tilt: float
    """These three are the loss."""

    @classmethod
    def of(
        cls,
        columns: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        loss: Loss = Loss(),  # noqa: B008
        offsets: np.ndarray | None = None,
    ) -> "Batch":
        shifts = np.zeros(len(y)) if offsets is None else offsets
        table = np.vstack([columns, y, y, np.sqrt(weights), shifts], dtype=np.float32)
        return cls._packed(table, list(FAMILIES).index(loss.family), loss.scale, loss.tilt)

    @classmethod
    def _packed(cls, table: np.ndarray, family: int, scale: float, tilt: float) -> "Batch":
        packed, rows = pack(table), table.shape[1]
        y, roots, offsets = packed[-3:]
        roots[rows:] = 0
        return cls(packed[:-3], y, roots, offsets, rows, family, scale, tilt)

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels without its padding, since another machine may have another tile."""
        table = np.vstack([self.columns, self.y, self.roots, self.offsets])[:, : self.rows]
        return Batch._packed, (table, self.family, self.scale, self.tilt)


class Tape(NamedTuple):
    """One thread's working memory for derivatives."""

    values: np.ndarray
    """A tile for each node."""
    adjoints: np.ndarray
    """A stack of tiles: the derivative of the whole program by a node's value."""
    starts: np.ndarray
    calls: Calls

    @classmethod
    def sized(cls, room: int, calls: Calls | None = None) -> "Tape":
        values, adjoints = aligned(2, room * TILE)
        return cls(values, adjoints, np.zeros(room, np.int64), calls or Calls.sized(room))


@compiled
def _forward(typing: Any, op: Any, tape: Any, left: Any, right: Any) -> Any:
    """Write an operator's value just after its `right` operand's. Places are offsets in `tape`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        m = Emitter(builder, TILE)
        places = [address(context, builder, tape, values[1], at) for at in values[2:]]
        result = builder.gep(places[1], [context.get_constant(types.intp, TILE)])

        def case(name: str) -> list[Value]:
            m.store(result, m.apply(name, *map(m.load, places[-OPERATORS[name].arity :])))
            return []

        m.switch(values[0], operator_cases(case))

    return types.none(types.intp, tape, types.intp, types.intp), emit


@compiled
def _backward(typing: Any, op: Any, tape: Any, left: Any, right: Any, stack: Any, top: Any) -> Any:
    """Replace the adjoint on top of the stack by those of the operator's operands."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        m = Emitter(builder, TILE)
        tile = [context.get_constant(types.intp, TILE)]
        places = [address(context, builder, tape, values[1], at) for at in values[2:4]]
        first = address(context, builder, stack, values[4], values[5])
        outputs = first, builder.gep(first, tile)

        def case(name: str) -> list[Value]:
            operands = zip("ab", places[-OPERATORS[name].arity :], strict=False)
            named = {"f": builder.gep(places[1], tile), **dict(operands)}

            def leaf(node: Any) -> Value:
                variable = isinstance(node, Variable)
                return m.load(named[node.name]) if variable else m.float64(node.value)

            adjoint = m.load(first)
            for output, slope in reversed(list(zip(outputs, derivatives(name), strict=False))):
                m.store(output, adjoint * fold(slope, leaf, lambda o, *xs: m.apply(o.name, *xs)))
            return []

        m.switch(values[0], operator_cases(case))

    return types.none(types.intp, tape, types.intp, types.intp, stack, types.intp), emit


@compiled
def _loss(typing: Any, family: Any, y: Any, f: Any, scale: Any, tilt: Any) -> Any:
    """A tile's deviances, the roots of its weights, and its steps, by the family's rule."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        m = Emitter(builder, TILE)
        operands = *(Value(m, raw) for raw in values[1:3]), *map(m.broadcast, values[3:])
        rules = {k: partial(each.rule, m, *operands) for k, each in enumerate(FAMILIES.values())}
        return context.make_tuple(builder, signature.return_type, m.switch(values[0], dict(rules)))

    return types.UniTuple(y, 3)(types.intp, y, f, types.float32, types.float32), emit


@device_function
def residuals_and_jacobian(
    program: np.ndarray, constants: int, sample: Batch, tape: Tape, rows: np.ndarray, site: int
) -> float:
    """Give the weighted deviance, and write what least squares needs to `rows`.

    These are the weighted derivatives by each constant, then the weighted residual, then (if
    `site` is a node) the weighted derivative by that node. `VALUES_ONLY` writes nothing.
    """
    values, adjoints, starts, calls = tape
    find_starts(program, starts)
    squares = 0.0
    for at in range(0, len(sample.y), TILE):
        for k in range(len(program)):
            node = program[k]
            if node["op"] == VARIABLE:
                store(values, k * TILE, load(sample.columns[node["column"]], at, TILE))
            elif node["op"] == CONSTANT:
                store(values, k * TILE, broadcast(node["value"], TILE))
            elif is_call(node["op"]):
                left = starts[k - 1] - 1 if node["op"] >= FIRST_BINARY else k - 1
                call(calls, 3 * node["column"], values, left * TILE, (k - 1) * TILE)
                store(values, k * TILE, load(calls.tiles[2], 0, TILE))
            else:
                _forward(node["op"], values, (starts[k - 1] - 1) * TILE, (k - 1) * TILE)
        roots = load(sample.roots, at, TILE)
        f = load(values, (len(program) - 1) * TILE, TILE) + load(sample.offsets, at, TILE)
        y = load(sample.y, at, TILE)
        deviance, reweighting, step = _loss(sample.family, y, f, sample.scale, sample.tilt)
        squares += reduce_sum(roots * roots * deviance)
        if site == VALUES_ONLY:
            continue
        roots = roots * reweighting
        store(rows[constants], at, roots * step)
        store(adjoints, 0, roots)
        top, row = 0, constants
        for k in range(len(program) - 1, -1, -1):
            op = program[k]["op"]
            if k == site:
                store(rows[constants + 1], at, finite_or_zero(load(adjoints, top, TILE)))
                store(sample.columns[len(sample.columns) - 1], at, load(values, k * TILE, TILE))
            if op == CONSTANT:
                row -= 1
                store(rows[row], at, finite_or_zero(load(adjoints, top, TILE)))
            if op <= CONSTANT:
                top -= TILE
            elif is_call(op):
                left = starts[k - 1] - 1 if op >= FIRST_BINARY else k - 1
                for side in range(arity(op) - 1, -1, -1):
                    body = 3 * program[k]["column"] + 1 + side
                    call(calls, body, values, left * TILE, (k - 1) * TILE)
                    adjoint = load(adjoints, top, TILE) * load(calls.tiles[2], 0, TILE)
                    store(adjoints, top + side * TILE, adjoint)
                top += TILE * int(op >= FIRST_BINARY)
            else:
                _backward(op, values, (starts[k - 1] - 1) * TILE, (k - 1) * TILE, adjoints, top)
                top += TILE * int(op >= FIRST_BINARY)
    return squares
