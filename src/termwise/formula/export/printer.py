"""Writes a tree in any language that a `Dialect` describes."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from termwise.errors import InputError
from termwise.formula.cse import distinct_parts
from termwise.formula.features import READINGS
from termwise.formula.operators import OPERATORS, Binding
from termwise.formula.tree import Constant, Leaf, Tree, Variable, categorical, leaves

_DEEPEST = 24
"""Deeper parts get a name of their own, since compilers and databases limit nesting."""
_LONGEST_NAME = 60
"""With a suffix, a name still fits the 63 characters that C and PostgreSQL tell apart."""
_ONE_LINE = 25
"""A sum of more nodes has a line for each term."""
_BOUNDED = {"add", "sub", "mul", "neg", "square", "abs", "sqrt", "min", "max", "greater", "pdiv"}
_BOUNDED |= {"sin", "cos", "tan", "tanh", "asin", "acos", "atan"}
"""These make nothing infinite of ordinary numbers. Any other operator may."""


@dataclass(frozen=True)
class Job:
    """What to export: a formula and, from a model, its training ranges and its link."""

    tree: Tree
    variables: Sequence[str]
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    target: str = ""
    """If given, the result is a model's prediction, and so NaN rather than infinite."""
    limits: tuple[float, float] | None = None
    origins: Mapping[str, str] = field(default_factory=dict)
    """For each variable that is a date, the day from which it counts days."""
    notes: Sequence[str] = ()
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each column that is a category, those seen in training."""
    has_decimal_commas: bool = False
    """Whether the training table had them, so that 45.000 may be meant as thousands."""

    @property
    def texts(self) -> set[str]:
        return categorical(self.tree)

    @property
    def categories(self) -> dict[str, list[str]]:
        """For each variable read as text, the categories that it was seen with or is tested for."""
        found: dict[str, dict[str, None]] = {}
        for leaf in leaves(self.tree):
            if leaf.reading == "equals":
                seen = dict.fromkeys(self.levels.get(leaf.name, ()))
                found.setdefault(leaf.name, seen)[leaf.argument] = None
        return {name: list(levels) for name, levels in found.items()}

    @property
    def linked(self) -> Tree:
        if not self.limits:
            return self.tree
        return (*self.tree, Constant(self.limits[0]), "max", Constant(self.limits[1]), "min")

    def declared(self, names: Mapping[str, str], number: str, text: str) -> str:
        """The list of arguments, each after the words for its type."""
        texts = self.texts
        return ", ".join((text if v in texts else number) + name for v, name in names.items())

    def remarks(self, names: Mapping[str, str]) -> list[str]:
        """Lines for a comment. Users' text in them can neither end it nor run on past it."""
        lines = [
            f"Predicts {self.target}. Written by termwise."
            if self.target
            else "Written by termwise."
        ]
        lines += [f"Note: {note}." for note in self.notes]
        texts = self.texts
        for variable in self.variables:
            facts = [] if names[variable] == variable else [f'the column "{variable}"']
            if variable in texts:
                facts.append("a category, which is the empty text when missing")
            elif variable in self.origins:
                facts.append(f"in days since {self.origins[variable]}")
            if variable in self.ranges:
                facts.append("fitted from {:.6g} to {:.6g}".format(*self.ranges[variable]))
            if facts:
                lines.append(f"{names[variable]}: {', '.join(facts)}.")
        unsafe = re.compile(r"[^ -~]|\\|(?<=[*<?])/|(?<=<)!|(?<=coding)[:=]")
        return [unsafe.sub(lambda match: f"<U+{ord(match[0]):04X}>", line) for line in lines]


class Template(NamedTuple):
    """How an operator is written. In `text`, `{a}` and `{b}` are its operands."""

    text: str
    binding: int = Binding.ATOM
    needs: tuple[int, int] = (0, 0)
    """How tightly each operand must hold together to go without brackets."""
    helper: str = ""
    """A definition that must come first."""


Openings = tuple[Template | None, Template | None]
"""How a function reads an argument that is a number, and one that is a category."""


def infix(symbol: str, binding: Binding) -> Template:
    return Template(f"{{a}}{symbol}{{b}}", binding, (binding, binding + 1))


def operands(name: str, comma: str = ", ") -> str:
    """The list of a function's or a reading's operands, as a form has it."""
    is_binary = OPERATORS[name].arity == 2 if name in OPERATORS else "{b}" in READINGS[name].text
    return comma.join(["{a}", "{b}"][: 1 + is_binary])


def calls(template: str, *names: str) -> dict[str, Template]:
    """Forms for functions, from a template in `{name}` or `{NAME}`."""
    return {
        name: Template(f"{template.format(name=name, NAME=name.upper())}({operands(name)})")
        for name in names
    }


def helped(**helpers: str) -> dict[str, Template]:
    """Forms that call helpers. A helper's name is the word before its first bracket."""
    forms = {}
    for name, helper in helpers.items():
        (form,) = calls(re.findall(r"(\w+)\(", helper)[0], name).values()
        forms[name] = form._replace(helper=helper)
    return forms


ARITHMETIC = {
    "add": infix(" + ", Binding.SUM),
    "sub": infix(" - ", Binding.SUM),
    "mul": infix(" * ", Binding.PRODUCT),
    "div": infix(" / ", Binding.PRODUCT),
    "neg": Template("-{a}", Binding.SIGN, (Binding.POWER, 0)),
}
FUNCTIONS = tuple(name for name, operator in OPERATORS.items() if not operator.symbol)
"""A language calls each by its own name, unless its table goes on to say otherwise."""


class Dialect(NamedTuple):
    forms: Mapping[str, Template]
    """By operator or reading. `div_by_number` and `pow_by_number`, if given, serve a right
    operand that is a number other than zero, and `pow_by_fraction` one that is not whole;
    `finite`, if given, turns infinity into NaN."""
    pi: str
    number: Callable[[float], str] = repr
    brackets: str = "({})"
    has_statements: bool = True
    longest: float = 2**24
    text: Callable[[str], str] = json.dumps
    """Writes a category as a literal."""
    test: Callable[[Variable], str] | None = None
    """Writes the test for a category, where no one form serves them all."""

    def check_length(self, text: str) -> None:
        if len(text) > self.longest:
            raise InputError(
                f"the formula would pass this target's limit of {self.longest:,} "
                "characters; select a smaller one"
            )


class _Piece(NamedTuple):
    text: str
    binding: int = Binding.ATOM
    depth: int = 0
    level: int = 0


class Step(NamedTuple):
    name: str
    text: str
    level: int
    """It needs only steps of lower levels."""


class Printed(NamedTuple):
    helpers: list[str]
    steps: list[Step]
    result: str


def identifiers(variables: Sequence[str], reserved: Container[str]) -> dict[str, str]:
    """A distinct ASCII identifier for each variable, and its own name wherever that is one."""
    names: dict[str, str] = {}
    for variable in sorted(variables, key=lambda v: not (v.isascii() and v.isidentifier())):
        name = re.sub(r"[^A-Za-z0-9]+", "_", variable).strip("_")[:_LONGEST_NAME]
        name = name if name[:1].isalpha() else "x" + name
        taken = set(names.values())
        choices = (f"{name}_{k}" if k > 1 else name + "_" * k for k in count())
        names[variable] = next(c for c in choices if c not in reserved and c not in taken)
    return {variable: names[variable] for variable in variables}


class _Printer:
    def __init__(self, job: Job, dialect: Dialect, names: Mapping[str, str]) -> None:
        self.dialect, self.names = dialect, names
        self.helpers: dict[str, None] = {}
        self.steps: list[Step] = []
        taken = {name.lower() for name in (*job.variables, *names.values())}
        self.fresh: Iterator[str] = (name for k in count(1) if (name := f"t{k}") not in taken)

    def leaf(self, leaf: Leaf) -> _Piece:
        if isinstance(leaf, Variable):
            if leaf.reading == "equals" and self.dialect.test:
                return _Piece(self.dialect.test(leaf))
            operands, detail = [_Piece(self.names[leaf.name])], leaf.argument
            if detail is not None:
                write = self.dialect.text if isinstance(detail, str) else self.dialect.number
                operands.append(_Piece(write(detail)))
            return self.apply(leaf.reading, operands) if leaf.reading else operands[0]
        text = self.dialect.pi if leaf.name else self.dialect.number(leaf.value)
        compound = (
            math.copysign(1, leaf.value) < 0 or "times" in text or "\N{MULTIPLICATION SIGN}" in text
        )
        return _Piece(text, Binding.PRODUCT if compound else Binding.ATOM)

    def named(self, piece: _Piece) -> _Piece:
        if not (piece.depth and self.dialect.has_statements):
            return piece
        self.steps.append(Step(next(self.fresh), piece.text, piece.level))
        return _Piece(self.steps[-1].name, level=piece.level + 1)

    def apply(self, name: str, operands: Sequence[_Piece], new_line: bool = False) -> _Piece:
        form, texts, used = self.dialect.forms[name], {}, []
        for key, piece, need in zip("ab", operands, form.needs, strict=False):
            if piece.depth >= _DEEPEST or form.text.count(f"{{{key}}}") > 1:
                piece = self.named(piece)
            texts[key] = (
                piece.text if piece.binding >= need else self.dialect.brackets.format(piece.text)
            )
            used.append(piece)
        template = form.text.replace(" ", "\n", 1) if new_line else form.text
        text = template.format_map(texts)
        self.dialect.check_length(text)
        self.helpers[form.helper] = None
        return _Piece(
            text, form.binding, 1 + max(p.depth for p in used), max(p.level for p in used)
        )


def write(job: Job, dialect: Dialect, names: Mapping[str, str]) -> Printed:
    """The formula as named steps and a result. A part that is repeated is computed once."""
    nodes, printer = distinct_parts(job.tree), _Printer(job, dialect, names)
    uses = Counter(k for head, *operands in nodes if isinstance(head, str) for k in operands)
    spine, at = set(), len(nodes) - 1
    while dialect.has_statements and len(job.tree) > _ONE_LINE and nodes[at][0] in ("add", "sub"):
        spine.add(at)
        at = nodes[at][1]

    pieces: list[_Piece] = []
    for at, (head, *operands) in enumerate(nodes):
        if not isinstance(head, str):
            pieces.append(printer.leaf(head))
            continue
        right = nodes[operands[-1]][0]
        if isinstance(right, Constant) and right.value:
            special = ("by_fraction", "by_number") if right.value % 1 else ("by_number",)
            head = next((n for end in special if (n := f"{head}_{end}") in dialect.forms), head)
        piece = printer.apply(head, [pieces[k] for k in operands], at in spine)
        pieces.append(printer.named(piece) if uses[at] > 1 else piece)

    result = pieces[-1]
    used = {head for head, *_ in nodes if isinstance(head, str)}
    if job.target and "finite" in dialect.forms and used - _BOUNDED:
        result = printer.apply("finite", [printer.named(result)])
    for name, limit in zip(("max", "min"), job.limits or (), strict=False):
        result = printer.apply(name, [result, printer.leaf(Constant(limit))])
    return Printed(list(filter(None, printer.helpers)), printer.steps, result.text)


def opened(job: Job, names: Mapping[str, str], openings: Openings) -> tuple[list[str], list[str]]:
    """The helpers and the statements with which a function reads its arguments."""
    texts = job.texts
    forms = {name: form for v, name in names.items() if (form := openings[v in texts])}
    helpers = dict.fromkeys(form.helper for form in forms.values() if form.helper)
    return list(helpers), [f"{name} = {form.text.format(a=name)}" for name, form in forms.items()]


def braced(
    job: Job,
    dialect: Dialect,
    names: Mapping[str, str],
    head: str,
    local: str,
    openings: Openings = (None, None),
) -> str:
    """Helpers, comment and function in a language with braces. `local` declares a variable."""
    helpers, steps, result = write(job, dialect, names)
    readers, body = opened(job, names, openings)
    body += [*(f"{local} {step.name} = {step.text}" for step in steps), f"return {result}"]
    lines = [f"// {line}" for line in job.remarks(names)] + [head + " {"]
    lines += ["    " + line.replace("\n", "\n        ") + ";" for line in body] + ["}"]
    return "\n\n".join([*readers, *helpers, "\n".join(lines)]) + "\n"
