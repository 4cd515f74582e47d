"""LaTeX, for use inside a maths environment."""

from termwise.formula.export.printer import (
    ARITHMETIC,
    FUNCTIONS,
    Dialect,
    Form,
    Job,
    infix,
    operands,
    write,
)
from termwise.formula.operators import Binding
from termwise.formula.printer import write_number

_ESCAPES = {
    **{ord(mark): f"\\{mark}" for mark in "#$%&_{}"},
    **dict.fromkeys(range(32), " "),
    ord("\\"): r"\textbackslash{}",
    ord("^"): r"\textasciicircum{}",
    ord("~"): r"\textasciitilde{}",
    ord("<"): r"\textless{}",
    ord(">"): r"\textgreater{}",
}
_KNOWN = {name: name for name in ("exp", "log", "sin", "cos", "tan", "tanh")}
_KNOWN |= {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan")}
"""The functions for which LaTeX has a command."""


def _call(name: str) -> Form:
    command = _KNOWN.get(name, f"operatorname{{{{{name}}}}}")
    return Form(rf"\{command}\left({operands(name)}\right)", Binding.POWER)


_FORMS = {
    **ARITHMETIC,
    **{name: _call(name) for name in (*FUNCTIONS, "fill", "missing")},
    "mul": infix(r" \cdot ", Binding.PRODUCT),
    "div": Form(r"\frac{{{a}}}{{{b}}}", Binding.POWER),
    "pow": Form("{a}^{{{b}}}", Binding.POWER, (Binding.ATOM, 0)),
    "square": Form("{a}^{{2}}", Binding.POWER, (Binding.ATOM, 0)),
    "sqrt": Form(r"\sqrt{{{a}}}", Binding.POWER),
    "abs": Form(r"\left|{a}\right|"),
    "equals": Form(r"\left[{a} = {b}\right]"),
    "greater": Form(r"\left[{a} > {b}\right]"),
}


def _name(name: str) -> str:
    letter = len(name) == 1 and name.isascii() and name.isalpha()
    return name if letter else rf"\text{{{name.translate(_ESCAPES)}}}"


def _quoted(text: str) -> str:
    return _name(f'"{text}"')


def _number(value: float) -> str:
    digits, _, exponent = write_number(value).partition("e")
    return rf"{digits} \times 10^{{{exponent}}}" if exponent else digits


def latex(job: Job) -> str:
    dialect = Dialect(
        _FORMS, r"\pi", _number, r"\left({}\right)", has_statements=False, text=_quoted
    )
    text = write(job, dialect, {name: _name(name) for name in job.variables}).result
    return (f"{_name(job.target)} = {text}" if job.target else text) + "\n"


LANGUAGES = {("latex", "tex"): latex}
