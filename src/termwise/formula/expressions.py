"""One expression's text to its tree, by precedence climbing. Nothing in the text is ever run."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from termwise.errors import InputError
from termwise.formula.operators import NAMED_CONSTANTS, OPERATORS, Binding
from termwise.formula.tree import (
    Constant,
    Node,
    Tree,
    Variable,
    categorical,
    leaves,
    named_constant,
)

MAX_SIZE = 100_000
MAX_NESTING = 250

PLAIN_NAME = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<name>{PLAIN_NAME.pattern})"
    r"|`(?P<quoted>(?:[^`]++|``)*+)`"
    r'|(?P<text>"(?:[^"\\]++|\\.)*+")'
    r"|(?P<share># <?[0-9]+%)"  # As the commands print it beside a term.
    r"|(?P<mark>\*\*|==|\S)"
)
_INFIX = {op.symbol: op for op in OPERATORS.values() if op.symbol and op.arity == 2}
_INFIX["^"] = _INFIX["**"]
_FUNCTIONS = {name: op for name, op in OPERATORS.items() if not op.symbol}


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def tokenise(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        if (kind := str(match.lastgroup)) != "share":
            yield _Token(kind, match[kind], match.start())
    yield _Token("end", "", len(text))


class _Parser:
    def __init__(self, text: str, defined: Sequence[str] = ()) -> None:
        self.functions = _FUNCTIONS | {OPERATORS[d].spelling: OPERATORS[d] for d in defined}
        self.tokens = tokenise(text)
        self.token = next(self.tokens)
        self.nodes: list[Node] = []

    def fail(self, problem: str, token: _Token) -> InputError:
        place = "at its end" if token.kind == "end" else f"at character {token.position + 1}"
        return InputError(f"cannot read the formula {place}: {problem}")

    def take(self) -> _Token:
        token, self.token = self.token, next(self.tokens, self.token)
        return token

    @property
    def mark(self) -> str:
        return self.token.text if self.token.kind == "mark" else ""

    def expect(self, mark: str, why: str = "") -> None:
        if self.mark != mark:
            raise self.fail(f"expected '{mark}'{why}", self.token)
        self.take()

    def emit(self, node: Node) -> None:
        if len(self.nodes) == MAX_SIZE:
            raise InputError(f"the formula has more than {MAX_SIZE:,} nodes")
        self.nodes.append(node)

    def expression(self, loosest: int, depth: int) -> None:
        if depth > MAX_NESTING:
            raise InputError(f"the formula is nested more than {MAX_NESTING} deep")
        self.operand(depth + 1)
        compared = False
        while (operator := _INFIX.get(self.mark)) and operator.binding >= loosest:
            if compared:
                raise self.fail("a chain of comparisons needs brackets", self.token)
            compared = operator.binding == Binding.COMPARISON
            self.take()
            to_the_right = operator.binding == Binding.POWER
            start, is_two = len(self.nodes), self.token[:2] == ("number", "2")
            self.expression(operator.binding + (not to_the_right), depth + 1)
            if operator.name == "pow" and is_two and len(self.nodes) == start + 1:
                self.nodes[-1] = "square"
            else:
                self.emit(operator.name)

    def operand(self, depth: int) -> None:
        mark, token = self.mark, self.take()
        if mark == "(":
            start = len(self.nodes)
            self.expression(Binding.COMPARISON, depth)
            if self.mark == "==":
                self.test(start)
            self.expect(")")
        elif mark in ("-", "+"):
            literal = self.token.kind == "number"
            self.expression(Binding.SIGN, depth)
            last = self.nodes[-1]
            if mark == "-" and literal and isinstance(last, Constant):
                self.nodes[-1] = Constant(-last.value)
            elif mark == "-":
                self.emit("neg")
        elif token.kind == "number":
            if math.isinf(value := float(token.text)):
                raise self.fail("the number is too large", token)
            self.emit(Constant(value))
        elif token.kind == "quoted":
            self.emit(Variable(token.text.replace("``", "`")))
        elif token.text in ("missing", "fill") and self.mark == "(":
            self.gaps(token, depth)
        elif token.kind == "name" and self.mark == "(":
            self.call(token, depth)
        elif token.kind == "name":
            named = token.text in NAMED_CONSTANTS
            self.emit(named_constant(token.text) if named else Variable(token.text))
        elif mark == "`":
            raise self.fail("the quoted name has no closing `", token)
        else:
            raise self.fail("expected a number, a name or '('", token)

    def column(self, start: int, token: _Token, example: str) -> str:
        """Take back the nodes from `start` on, which must be one plain column."""
        node = self.nodes.pop()
        if len(self.nodes) != start or not isinstance(node, Variable) or node.reading:
            raise self.fail(f"expected the form {example}", token)
        return node.name

    def test(self, start: int) -> None:
        example = '(fuel == "diesel")'
        name, token = self.column(start, self.take(), example), self.take()
        try:
            level = json.loads(token.text if token.kind == "text" else "", strict=False)
            level.encode()
        except ValueError:
            raise self.fail(f"expected the form {example}", token) from None
        self.emit(Variable(name, "equals", level))

    def gaps(self, function: _Token, depth: int) -> None:
        start, filler, example = len(self.nodes), None, "missing(x) or fill(x, 1.5)"
        self.expect("(")
        self.expression(Binding.COMPARISON, depth)
        name = self.column(start, function, example)
        if function.text == "fill":
            self.expect(",", " (fill takes a column and a number)")
            self.expression(Binding.COMPARISON, depth)
            if not isinstance(number := self.nodes.pop(), Constant):
                raise self.fail(f"expected the form {example}", function)
            filler = number.value
        self.expect(")")
        self.emit(Variable(name, function.text, filler))

    def call(self, name: _Token, depth: int) -> None:
        function = self.functions.get(name.text)
        if function is None:
            known = ", ".join(self.functions)
            raise self.fail(f"unknown function {name.text[:40]!r} (known: {known})", name)
        count = "1 argument" if function.arity == 1 else "2 arguments"
        why = f" ({function.spelling} takes {count})"
        for opening in "(,"[: function.arity]:
            self.expect(opening, why)
            self.expression(Binding.COMPARISON, depth)
        self.expect(")", why)
        self.emit(function.name)


def parse_expression(text: str, defined: Sequence[str] = ()) -> Tree:
    """The text may use the `defined` operators."""
    parser = _Parser(text, defined)
    parser.expression(Binding.COMPARISON, 0)
    if parser.mark == "==":
        raise parser.fail('a test needs brackets, as in (fuel == "diesel")', parser.token)
    if parser.token.kind != "end":
        problem = f"expected an operator, not {parser.token.text[:40]!r}"
        raise parser.fail(f"{problem} (put an unusual name in `backticks`)", parser.token)
    tree = tuple(parser.nodes)
    if both := categorical(tree) & {x.name for x in leaves(tree) if x.reading != "equals"}:
        raise InputError(f"the formula reads {min(both)[:40]!r} both as a number and as a category")
    return tree
