"""A tree as straight-line steps, in which a repeated part is computed once."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from termwise.formula.operators import OPERATORS
from termwise.formula.tree import Constant, Tree, Variable, fold_built_in

_MULTIPLIED = range(2, 9)
"""For these exponents, products are many times as fast as the library's `pow`."""


def distinct_parts(tree: Tree, multiply_out: bool = False) -> list[tuple]:
    """Each is a leaf and its text, or a built-in operator's name and its operands' positions.

    The whole tree comes last.
    """
    places: dict[tuple, int] = {}
    numbers: dict[int, float] = {}

    def part(*content: Any) -> int:
        return places.setdefault(content, len(places))

    def leaf(node: Constant | Variable) -> int:
        if isinstance(node, Variable):
            return part(node, "")
        numbers[place := part(node, repr(node.value))] = node.value  # The text tells -0 from 0.
        return place

    def power(base: int, exponent: int) -> int:
        if exponent == 1:
            return base
        even = part("square", power(base, exponent // 2))
        return part("mul", even, base) if exponent % 2 else even

    def apply(operator: Any, *operands: int) -> int:
        if multiply_out and operator.name == "pow" and numbers.get(operands[1]) in _MULTIPLIED:
            return power(operands[0], int(numbers[operands[1]]))
        return part(operator.name, *operands)

    root = fold_built_in(tree, leaf, apply)
    return list(places)[: root + 1]


class Steps(NamedTuple):
    """The quickest way to a tree's value in NumPy, if it is wanted more than once."""

    slots: list[Any]
    """The constants, among empty places for the variables and the results."""
    variables: list[tuple[int, Any]]
    operations: list[tuple[str, int, int, int]]
    """Each operator, its operands' slots (-1 if it has no second), and the slot that it fills."""

    @classmethod
    def of(cls, tree: Tree) -> "Steps":
        """A result takes the slot of one that is done with, so that memory is reused."""
        parts, steps = distinct_parts(tree, multiply_out=True), cls([], [], [])
        last_uses = {k: at for at, (_, *operands) in enumerate(parts) for k in operands}
        homes, free = list(range(len(parts))), list[int]()
        for at, (head, *operands) in enumerate(parts):
            steps.slots.append(np.float64(head.value) if isinstance(head, Constant) else None)
            if isinstance(head, Variable):
                steps.variables.append((at, head.key))
            elif isinstance(head, str):
                results = (k for k in set(operands) if isinstance(parts[k][0], str))
                free += [homes[k] for k in results if last_uses[k] == at]
                a, b, *_ = *(homes[k] for k in operands), -1
                homes[at] = free.pop() if free else at
                steps.operations.append((head, a, b, homes[at]))
        return steps

    def __call__(self, variables: Mapping[Any, np.ndarray]) -> Any:
        slots, out = self.slots.copy(), 0
        for at, key in self.variables:
            slots[at] = variables[key]
        for name, a, b, out in self.operations:
            value = OPERATORS[name].value
            slots[out] = value(np, slots[a]) if b < 0 else value(np, slots[a], slots[b])
        return slots[out]
