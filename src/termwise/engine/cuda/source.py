"""Writes the GPU kernel's Python source from the operator table.

It is the machine of `engine.evaluation`, in which each thread holds `ROWS` rows in registers. All
the threads of a block run the same program, so they never branch apart.
"""

from collections.abc import Callable
from textwrap import indent
from typing import Any

from termwise.engine.evaluation import FORMS, LEAF_LEFT, SAVED_LEFT
from termwise.engine.programs import CODES, CONSTANT, FIRST_BINARY
from termwise.formula.operators import OPERATORS

ROWS = 8


def _text(x: Any) -> str:
    return x.text if isinstance(x, _Scalar) else f"float32({x!r})"


def _infix(symbol: str, reflected: bool = False) -> Callable[..., Any]:
    order = -1 if reflected else 1
    return lambda *pair: _Scalar(f"({f' {symbol} '.join(map(_text, pair[::order]))})")


class _Scalar:
    """A float32, whose Python operators write source."""

    def __init__(self, text: str) -> None:
        self.text = text

    __add__, __sub__, __mul__, __truediv__, __and__ = map(_infix, ("+", "-", "*", "/", "and"))
    __radd__, __rsub__, __rmul__, __rtruediv__ = (_infix(symbol, True) for symbol in "+-*/")
    __lt__, __le__, __gt__, __ge__, __eq__ = map(_infix, ("<", "<=", ">", ">=", "=="))

    def __neg__(self) -> "_Scalar":
        return _Scalar(f"(-{self.text})")


class _Writer:
    """The namespace `m` of the operator table. Its functions are the kernel's globals."""

    def __getattr__(self, name: str) -> Callable[..., _Scalar]:
        return lambda *operands: _Scalar(f"{name}({', '.join(map(_text, operands))})")

    def where(self, condition: _Scalar, yes: Any, no: Any) -> _Scalar:
        return _Scalar(f"({_text(yes)} if {condition.text} else {_text(no)})")

    def minimum(self, a: _Scalar, b: _Scalar) -> _Scalar:
        return self.where(a == a, self.where(a < b, a, b), a)

    def maximum(self, a: _Scalar, b: _Scalar) -> _Scalar:
        return self.where(a == a, self.where(a > b, a, b), a)


def _each(template: str, depth: int = 0) -> str:
    return indent("\n".join(template.replace("#", str(k)) for k in range(ROWS)), "    " * depth)


def _dispatch(names: list[str]) -> str:
    """A binary search on `op`, which ends in the operator applied to `a` and `b`."""
    if len(names) == 1:
        operator = OPERATORS[names[0]]
        operands = map(_Scalar, ("a#", "b#")[: operator.arity])
        return _each(f"a# = {operator.value(_Writer(), *operands).text}")
    low, high = names[: len(names) // 2], names[len(names) // 2 :]
    branches = (indent(_dispatch(half), "    ") for half in (low, high))
    return "if op < {}:\n{}\nelse:\n{}".format(CODES[high[0]], *branches)


def kernel_source(threads: int, slots: int) -> str:
    """A block scores one program on every so many tiles, and writes its three sums."""
    return f"""
def score(code, numbers, counts, firsts, columns, weights, weighted, sums):
    member, thread = cuda.blockIdx.x, cuda.threadIdx.x
    saved = cuda.local.array(({slots}, {ROWS}), float32)
    shared = cuda.shared.array((3, {threads}), float64)
    first, count = firsts[member], counts[member]
    plain = squares = products = float64(0)
{_each("a# = b# = float32(0)", 1)}
    at = cuda.blockIdx.y * {threads * ROWS} + thread
    while at < columns.shape[1]:
        for step in range(count):
            action, slot = code[member, step, 0], code[member, step, 2]
            op, form = action // {FORMS}, action % {FORMS}
            if op == 1:
{_each("saved[slot, #] = a#", 4)}
            if form == {SAVED_LEFT}:
{_each("b# = saved[slot, #]", 4)}
            elif op <= {CONSTANT} or op >= {FIRST_BINARY}:
                if form % 2 == {CONSTANT}:
                    number = numbers[member, step]
{_each("b# = number", 5)}
                else:
                    column = code[member, step, 1]
{_each(f"b# = columns[column, at + # * {threads}]", 5)}
            if op <= {CONSTANT} or form >= {LEAF_LEFT}:
{_each("a#, b# = b#, a#", 4)}
            if op > {CONSTANT}:
{indent(_dispatch(sorted(OPERATORS, key=CODES.__getitem__)), " " * 16)}
        s0 = s1 = s2 = float32(0)
{_each(f"f = a# - first; share = f * weights[at + # * {threads}]; s0 += share; s1 += share * f", 2)}
{_each(f"s2 += (a# - first) * weighted[at + # * {threads}]", 2)}
        plain, squares, products = plain + s0, squares + s1, products + s2
        at += cuda.gridDim.y * {threads * ROWS}
    shared[0, thread], shared[1, thread], shared[2, thread] = plain, squares, products
    half = {threads // 2}
    while half:
        cuda.syncthreads()
        if thread < half:
            for k in range(3):
                shared[k, thread] += shared[k, thread + half]
        half //= 2
    if thread == 0:
        for k in range(3):
            sums[member, cuda.blockIdx.y, k] = shared[k, 0]
"""
