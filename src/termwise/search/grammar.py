"""What a formula may be made of: its operators, and how deeply its functions may nest."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.formula.definitions import define
from termwise.formula.operators import OPERATORS, Operator
from termwise.formula.tree import Constant, Tree, fold, join

_TRIES = [{n: op.tries[k] for n, op in OPERATORS.items() if op.tries[k]} for k in range(3)]
USUAL = _TRIES[0]
"""How often each operator is tried. Usually, subtraction is addition with a negative constant."""
_ARITHMETIC = ("add", "sub", "mul", "div", "neg")
_SPELLINGS = {op.symbol or name: name for name, op in OPERATORS.items() if name != "neg"}
_SPELLINGS |= {"^": "pow"} | {name: name for name in OPERATORS}


def _names(wanted: str) -> list[str]:
    if not isinstance(wanted, str):
        raise InputError(f"each operator is given as text, such as 'exp', not as {wanted!r}")
    if "=" in wanted:
        return [define(wanted)]
    names: list[str] = []
    for word in re.findall(r"[^\s,]+", wanted):
        if word not in (*_SPELLINGS, "default"):
            known = " ".join(op.symbol or name for name, op in OPERATORS.items() if name != "neg")
            raise InputError(f"unknown operator {word[:40]!r}; the built-in ones are {known}")
        names += USUAL if word == "default" else [_SPELLINGS[word]]
    return names


class Grammar(NamedTuple):
    chosen: tuple[str, ...] | None
    """The user's operators, if there is a list of them."""
    nesting: int

    @classmethod
    def of(cls, operators: Sequence[str] | None, nesting: int) -> "Grammar":
        """Sums are always allowed, and `min` and `max` come as a pair."""
        if operators is None:
            return cls(None, nesting)
        if not hasattr(operators, "__iter__"):
            raise InputError(f"operators must be a list of names, not {operators!r}")
        format_names = [operators] if isinstance(operators, str) else operators
        names = ["add", "sub", *(name for wanted in format_names for name in _names(wanted))]
        names += ["min", "max"] * ("min" in names or "max" in names)
        spellings = [OPERATORS[name].spelling for name in set(names)]
        if twice := [spelling for spelling in spellings if spellings.count(spelling) > 1]:
            raise InputError(f"the operator {twice[0]!r} has two definitions")
        return cls(tuple(dict.fromkeys(names)), nesting)

    @property
    def calls(self) -> tuple[str, ...]:
        return tuple(name for name in self.chosen or () if OPERATORS[name].body)

    def weights(self, which: int) -> dict[str, int]:
        """How often to try each operator, by that one of its `tries`."""
        usual = _TRIES[which]
        names = [name for name in self.chosen or usual if name in usual or name not in _ARITHMETIC]
        other = round(sum(usual.values()) / len(usual))
        return {
            name: usual.get(name, other) for name in names if self.nesting or name in _ARITHMETIC
        }

    def allows(self, formula: Formula) -> bool:
        """Factors that are numbers need no permission."""
        used = set()

        def visit(operator: Operator, *operands: tuple[int, bool]) -> tuple[int, bool]:
            """The depth of functions in a subtree, and whether it holds a variable."""
            depths, varying = zip(*operands, strict=True)
            if operator.name != "neg" and (operator.name != "mul" or all(varying)):
                used.add(operator.name)
            return max(depths) + (operator.name not in _ARITHMETIC), any(varying)

        depth, _ = fold(formula.tree, lambda leaf: (0, not isinstance(leaf, Constant)), visit)
        chosen = {*(self.chosen or used)}
        return depth <= self.nesting and used <= chosen | (
            {"square"} if "pow" in chosen else chosen
        )

    def respelled(self, formula: Formula) -> Formula:
        """With products in place of the powers and quotients that simplifying brought in."""

        def apply(operator: Operator, *operands: Tree) -> Tree:
            name, last = operator.name, operands[-1][-1]
            number = last.value if isinstance(last, Constant) else 0.0
            times = 2 if name == "square" else number * (name == "pow")
            if times in range(2, 9) and not self.allows(Formula(join(operator, *operands))):
                return operands[0] + (*operands[0], "mul") * (int(times) - 1)
            if name == "div" and number and name not in (self.chosen or _ARITHMETIC):
                return (Constant(1 / number), *operands[0], "mul")
            return join(operator, *operands)

        return (
            formula if self.allows(formula) else Formula(fold(formula.tree, lambda x: (x,), apply))
        )
