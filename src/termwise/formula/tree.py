"""A formula's tree, kept flat in postfix order so that no depth can exhaust the call stack."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from termwise.formula.features import Variable as Variable
from termwise.formula.operators import NAMED_CONSTANTS, OPERATORS, Operator

T = TypeVar("T")

_BOXES, _MOST_AXES, _MOST_PIECES = 4096, 6, 256
"""A grid of ranges costs little more than one box at this size, and each axis has four pieces
or more. Finer pieces of a single axis hardly tighten the bounds."""


class Constant(NamedTuple):
    value: float
    name: str = ""


Leaf = Variable | Constant
Node = Leaf | str
"""A leaf, or the name of an operator on the nodes before it."""
Tree = tuple[Node, ...]


def named_constant(name: str) -> Constant:
    return Constant(NAMED_CONSTANTS[name], name)


def fold(nodes: Iterable[Node], leaf: Callable[[Leaf], T], apply: Callable[..., T]) -> T:
    """Reduce a tree from its leaves up. `apply` gets the operator, then its operands' results."""
    stack: list[T] = []
    for node in nodes:
        if isinstance(node, str):
            operator = OPERATORS[node]
            arity = operator.arity
            stack[-arity:] = [apply(operator, *stack[-arity:])]
        else:
            stack.append(leaf(node))
    return stack[0]


def fold_built_in(nodes: Iterable[Node], leaf: Callable[[Leaf], T], apply: Callable[..., T]) -> T:
    """`fold`, in which users' operators are taken apart into built-in ones."""

    def opened(operator: Operator, *operands: T) -> T:
        def inner(node: Leaf) -> T:
            return operands["ab".index(node.name)] if isinstance(node, Variable) else leaf(node)

        return fold(operator.body, inner, apply) if operator.body else apply(operator, *operands)

    return fold(nodes, leaf, opened)


def definitions(tree: Tree) -> list[str]:
    """Those of the users' operators in the tree."""
    return list(dict.fromkeys(n for n in tree if isinstance(n, str) and n not in OPERATORS))


def size(tree: Tree) -> int:
    """The number of variables, constants and operators, as printed: `x**2` has three."""
    return sum(n.size if isinstance(n, Variable) else 1 for n in tree) + tree.count("square")


def leaves(tree: Tree) -> tuple[Variable, ...]:
    """Each distinct variable, in order of first appearance."""
    return tuple(dict.fromkeys(node for node in tree if isinstance(node, Variable)))


def categorical(tree: Tree) -> set[str]:
    """The names of the columns that the tree reads as text."""
    return {leaf.name for leaf in leaves(tree) if leaf.reading == "equals"}


def join(operator: Operator, *operands: Tree) -> Tree:
    return (*sum(operands, ()), operator.name)


def substitute(tree: Tree, replacements: Mapping[Any, Tree]) -> Tree:
    """The tree with other trees in place of the named variables."""
    return tuple(
        part
        for node in tree
        for part in (replacements.get(node.key, (node,)) if type(node) is Variable else (node,))
    )


def compute(tree: Tree, m: Any, variables: Mapping[Any, Any]) -> Any:
    """The tree's value, by the functions of the namespace `m`, from each variable's by its key."""
    return fold(
        tree,
        lambda leaf: variables[leaf.key] if isinstance(leaf, Variable) else m.float64(leaf.value),
        lambda operator, *operands: operator.value(m, *operands),
    )


def bounds(tree: Tree, ranges: Mapping[Any, tuple[float, float]]) -> tuple[Any, Any]:
    """Bounds on the tree's value by interval arithmetic; NaN if it may be undefined."""

    def leaf(node: Leaf) -> Any:
        ends = node.interval(ranges) if isinstance(node, Variable) else (node.value, node.value)
        return np.float64(ends[0]), np.float64(ends[1])

    return fold(tree, leaf, lambda operator, *operands: operator.interval(np, *operands))


def tight_bounds(tree: Tree, ranges: Mapping[Any, tuple[float, float]]) -> tuple[Any, Any]:
    """`bounds`, taken over a grid of pieces of the ranges.

    Interval arithmetic is loose only where a variable occurs twice, so only those are divided.
    """
    low, high = bounds(tree, subdivided(tree, ranges))
    return np.min(low), np.max(high)


def subdivided(tree: Tree, ranges: Mapping[Any, tuple[float, float]]) -> dict[Any, Any]:
    """The ranges as a grid of boxes, with an axis for each repeated variable."""
    counts = Counter(node for node in tree if isinstance(node, Variable))
    repeated = [leaf.key for leaf, count in counts.most_common(_MOST_AXES) if count > 1]
    pieces = {leaf.key: leaf.interval(ranges) for leaf in counts}
    for axis, key in enumerate(repeated):
        steps = min(int(_BOXES ** (1 / len(repeated))), _MOST_PIECES)
        edges = np.linspace(*pieces[key], steps + 1).reshape(-1, *[1] * axis)
        pieces[key] = edges[:-1], edges[1:]
    return pieces


def starts(tree: Tree) -> list[int]:
    """Where each node's subtree begins."""
    found: list[int] = []
    for at, node in enumerate(tree):
        for _ in range(OPERATORS[node].arity if isinstance(node, str) else 0):
            at = found[at - 1]
        found.append(at)
    return found


def is_negative(term: Tree) -> bool:
    """Whether the term is a negation, or a product that opens with a negative number."""
    if term[-1] == "neg":
        return True
    spine = (node for node, start in zip(term[1:], starts(term)[1:], strict=True) if start == 0)
    first = term[0]
    return isinstance(first, Constant) and first.value < 0 and {*spine} <= {"mul", "div"}


def negated(term: Tree) -> Tree:
    if term[-1] == "neg":
        return term[:-1]
    if isinstance(term[0], Constant) and not term[0].name:
        flipped = (Constant(-term[0].value), *term[1:])
        if is_negative(flipped) or is_negative(term):
            return flipped
    return (*term, "neg")


def terms(tree: Tree) -> list[Tree]:
    """The terms of the outermost sum, each with its sign."""
    begins, end, found = starts(tree), len(tree), []
    while tree[end - 1] in ("add", "sub"):
        term = tree[begins[end - 2] : end - 1]
        found.append(term if tree[end - 1] == "add" else negated(term))
        end = begins[end - 2]
    return [tree[:end], *reversed(found)]


def total(parts: Sequence[Tree]) -> Tree:
    """The sum of the terms, in order, except that a leading negation would cost a node."""
    lead = next((k for k, term in enumerate(parts) if term[-1] != "neg"), 0)
    nodes = list(parts[lead] if parts else (Constant(0.0),))
    for term in (*parts[:lead], *parts[lead + 1 :]):
        nodes += (*negated(term), "sub") if is_negative(term) else (*term, "add")
    return tuple(nodes)
