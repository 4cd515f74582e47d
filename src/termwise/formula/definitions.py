"""Users' own operators, each a formula over the built-in ones, as in `gauss(x) = exp(-x*x)`.

In a tree, such an operator's name is its whole definition and carries the operator with it, so a
tree needs no registry to be saved, sent or compared.
"""

import re
from functools import lru_cache
from typing import Any

from termwise.errors import InputError
from termwise.formula.calculus import differentiate
from termwise.formula.expressions import PLAIN_NAME, parse_expression
from termwise.formula.operators import NAMED_CONSTANTS, OPERATORS, Operator
from termwise.formula.printer import write, write_name
from termwise.formula.tree import Tree, Variable, bounds, compute, leaves, substitute

MAX_BODY = 60
"""The most nodes in a definition."""


class _Definition(str):
    operator: Operator

    def __reduce__(self) -> tuple[Any, ...]:
        return define, (str(self),)


def _parse(text: str) -> tuple[str, list[str], Tree]:
    """The name, arguments and body."""
    word = rf"\s*({PLAIN_NAME.pattern})\s*"
    if not (head := re.match(rf"{word}\({word}(?:,{word})?\)\s*=", text)):
        raise InputError(
            f"{text[:60]!r} does not define an operator of one or two arguments, "
            "as 'gauss(x) = exp(-x*x)' does"
        )
    name, *arguments = filter(None, head.groups())
    body = parse_expression(" " * head.end() + text[head.end() :])
    if name in (*OPERATORS, *NAMED_CONSTANTS, "missing", "fill", "where"):
        raise InputError(f"{name!r} is built in; give the operator another name")
    if set(leaves(body)) != set(map(Variable, arguments)) or len(set(arguments)) < len(arguments):
        raise InputError(f"the definition of {name[:40]} must use its arguments, and no other name")
    if len(body) > MAX_BODY:
        raise InputError(f"the definition of {name[:40]} has more than {MAX_BODY} nodes")
    return name, arguments, body


@lru_cache(maxsize=256)
def define(text: str) -> str:
    """The name that the operator has in trees: its definition, in one spelling."""
    name, arguments, body = _parse(text)
    definition = _Definition(f"{name}({', '.join(map(write_name, arguments))}) = {write(body)}")
    operands = "ab"[: len(arguments)]
    body = substitute(body, {x: (Variable(k),) for x, k in zip(arguments, operands, strict=True)})

    def named(values: tuple[Any, ...]) -> dict[str, Any]:
        return dict(zip(operands, values, strict=True))

    definition.operator = Operator(
        definition,
        lambda m, *values: compute(body, m, named(values)),
        tuple(write(differentiate(body, operand)) for operand in operands),
        lambda m, *ranges: bounds(body, named(ranges)),
        body=body,
    )
    return definition
