"""Users' own operators, each a formula over the built-in ones, as in `gauss(x) = exp(-x*x)`.

In a tree, such an operator's name is its whole definition, so a tree needs no registry to be
saved, sent or compared.
"""

from functools import lru_cache
from typing import Any

from termwise.formula.calculus import differentiate
from termwise.formula.operators import Operator
from termwise.formula.parser import parse_definition
from termwise.formula.printer import write, write_name
from termwise.formula.tree import Variable, bounds, compute, substitute


def define(text: str) -> str:
    """The name that the operator has in trees: its definition, in one spelling."""
    name, arguments, body = parse_definition(text)
    return f"{name}({', '.join(map(write_name, arguments))}) = {write(body)}"


@lru_cache(maxsize=256)
def operator_for(definition: str) -> Operator:
    _, arguments, body = parse_definition(definition)
    operands = "ab"[: len(arguments)]
    body = substitute(body, {x: (Variable(k),) for x, k in zip(arguments, operands, strict=True)})

    def named(values: tuple[Any, ...]) -> dict[str, Any]:
        return dict(zip(operands, values, strict=True))

    return Operator(
        definition,
        lambda m, *values: compute(body, m, named(values)),
        tuple(write(differentiate(body, operand)) for operand in operands),
        lambda m, *ranges: bounds(body, named(ranges)),
        body=body,
    )
