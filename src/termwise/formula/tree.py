"""A formula's tree, kept flat in postfix order so that no depth can exhaust the call stack."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from termwise.formula.operators import NAMED_CONSTANTS, OPERATORS, Operator

T = TypeVar("T")


class Variable(NamedTuple):
    name: str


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


def join(operator: Operator, *operands: Tree) -> Tree:
    return (*sum(operands, ()), operator.name)


def substitute(tree: Tree, replacements: Mapping[str, Tree]) -> Tree:
    """The tree with other trees in place of the named variables."""
    return tuple(
        part
        for node in tree
        for part in (replacements.get(node.name, (node,)) if type(node) is Variable else (node,))
    )


def compute(tree: Tree, m: Any, variables: Mapping[str, Any]) -> Any:
    """The tree's value, by the functions of the namespace `m`."""
    return fold(
        tree,
        lambda leaf: variables[leaf.name] if isinstance(leaf, Variable) else m.float64(leaf.value),
        lambda operator, *operands: operator.value(m, *operands),
    )
