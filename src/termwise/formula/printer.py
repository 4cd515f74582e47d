"""Tree to text, with the fewest brackets that let the parser give the same tree back."""

import json
from typing import NamedTuple

from termwise.formula.expressions import PLAIN_NAME
from termwise.formula.features import READINGS
from termwise.formula.operators import NAMED_CONSTANTS, OPERATORS, Binding, Operator
from termwise.formula.outer import split_outer
from termwise.formula.tree import Constant, Leaf, Tree, fold, starts, terms

_DEEPEST = 12
"""Parts nested more deeply stay on one line."""


class _Piece(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    is_number: bool = False

    def held(self, tightness: int) -> str:
        return self.text if self.binding >= tightness else f"({self.text})"


def write_name(name: str) -> str:
    if PLAIN_NAME.fullmatch(name) and name not in NAMED_CONSTANTS:
        return name
    return "`" + name.replace("`", "``") + "`"


def write_number(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    plain = repr(value).removesuffix(".0")
    digits = plain.lstrip("-").rstrip("0")
    if abs(value) >= 1e6 and plain.endswith("0000") and digits.isdigit():
        plain = f"{value:.{len(digits) - 1}e}"
    return plain.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def _leaf(leaf: Leaf) -> _Piece:
    if not isinstance(leaf, Constant):
        detail = leaf.argument
        if detail is not None:
            is_text = isinstance(detail, str)
            detail = json.dumps(detail, ensure_ascii=False) if is_text else write_number(detail)
        return _Piece(READINGS[leaf.reading].text.format(a=write_name(leaf.name), b=detail))
    text = leaf.name or write_number(leaf.value)
    return _Piece(text, Binding.SIGN if text[0] == "-" else Binding.ATOM, not leaf.name)


def _apply(operator: Operator, *operands: _Piece) -> _Piece:
    binding = operator.binding
    if operator.name == "square":
        return _Piece(f"{operands[0].held(Binding.ATOM)}**2", Binding.POWER)
    if not operator.symbol:
        return _Piece(f"{operator.spelling}({', '.join(piece.text for piece in operands)})")
    if operator.arity == 1:
        # "-2" is one constant, so the negation of a number keeps its brackets.
        text = f"({operands[0].text})" if operands[0].is_number else operands[0].held(binding + 1)
        return _Piece(operator.symbol + text, binding)
    left = operands[0].held(binding + (binding in (Binding.POWER, Binding.COMPARISON)))
    right = operands[1].held(binding + 1)
    if operator.name == "pow" and right == "2":
        right = "2.0"  # "**2" is read as a square, whose exponent is no constant to fit.
    gap = " " if binding <= Binding.SUM else ""
    return _Piece(f"{left}{gap}{operator.symbol}{gap}{right}", binding)


def write(tree: Tree) -> str:
    return fold(tree, _leaf, _apply).text


def write_lines(tree: Tree, width: int = 72, depth: int = 0) -> list[str]:
    """The same text with one term to a line, and long inner sums set out likewise."""
    return [line for block in _term_blocks(tree, width, depth) for line in block]


def write_terms(tree: Tree, width: int = 72) -> list[tuple[str, Tree]]:
    """Likewise, even if a function stands round the sum. Each line has any term that it begins."""
    inner = tree[slice(*split_outer(tree))]
    lines = [
        (line, () if k else term)
        for term, block in zip(terms(inner), _term_blocks(inner, width, 0), strict=True)
        for k, line in enumerate(block)
    ]
    if inner == tree:
        return lines
    before, _, after = write(tree).partition(write(inner))
    if after.startswith(", "):
        lines[-1], after = (lines[-1][0] + ",", lines[-1][1]), after.removeprefix(", ")
    lines = [(before.strip(), ()), *(("  " + x, term) for x, term in lines), (after.strip(), ())]
    return [(line, term) for line, term in lines if line]


def _term_blocks(tree: Tree, width: int, depth: int) -> list[list[str]]:
    """The lines of each term of the outermost sum."""
    blocks: list[list[str]] = []
    begins, end = starts(tree), len(tree)
    while (root := tree[end - 1]) in ("add", "sub"):
        first, *rest = _block(tree[begins[end - 2] : end - 1], Binding.PRODUCT, width, depth)
        blocks.append([f"{OPERATORS[str(root)].symbol} {first}", *("  " + line for line in rest)])
        end = begins[end - 2]
    return [_block(tree[:end], Binding.SUM if blocks else 0, width, depth), *reversed(blocks)]


def _block(tree: Tree, tightness: int, width: int, depth: int) -> list[str]:
    """A term's lines. If it is too long, its brackets are set out over several."""
    piece = fold(tree, _leaf, _apply)
    root, text = tree[-1], piece.held(tightness)
    if len(text) <= width or not isinstance(root, str) or depth > _DEEPEST:
        return [text]
    if piece.binding < tightness:
        return ["(", *("  " + line for line in write_lines(tree, width, depth + 1)), ")"]
    if root == "square":
        *lines, last = _block(tree[:-1], Binding.ATOM, width, depth + 1)
        return [*lines, f"{last}**2"]
    operator = OPERATORS[root]
    middle = starts(tree)[-2]
    operands = [part for part in (tree[:middle], tree[middle:-1]) if part]
    if not operator.symbol:
        blocks = [
            write_lines(part, width, depth + 1) if len(write(part)) > width else [write(part)]
            for part in operands
        ]
        for block in blocks[:-1]:
            block[-1] += ","
        return [f"{operator.spelling}(", *("  " + line for block in blocks for line in block), ")"]
    if operator.binding != Binding.PRODUCT:
        return [text]
    left = _block(operands[0], Binding.PRODUCT, width, depth + 1)
    right = _block(operands[1], Binding.SIGN, width, depth + 1)
    return [*left[:-1], left[-1] + operator.symbol + right[0], *right[1:]]
