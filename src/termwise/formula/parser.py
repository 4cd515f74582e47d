"""A formula's text to its tree: an expression, and the definitions of any operators of its own."""

from collections.abc import Sequence
from itertools import pairwise

from termwise.formula.definitions import define
from termwise.formula.expressions import parse_expression, tokenise
from termwise.formula.tree import Tree

_MOST_DEFINITIONS = 100


def parse(text: str, defined: Sequence[str] = ()) -> Tree:
    """The text may use the `defined` operators, and end in `where f(x) = ...; g(x, y) = ...`."""
    if "where" in text:
        for token, following in pairwise(tokenise(text)):
            if token[:2] == ("name", "where") and following.kind == "name":
                defined = [*defined, *text[following.position :].split(";", _MOST_DEFINITIONS)]
                text = text[: token.position]
                break
    return parse_expression(text, list(map(define, defined)))
