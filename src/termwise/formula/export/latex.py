"""LaTeX, for use inside a maths environment."""

from functools import partial

from termwise.formula.export.latex_text import typeset
from termwise.formula.export.printer import (
    ARITHMETIC,
    FUNCTIONS,
    Dialect,
    Job,
    Template,
    infix,
    operands,
    write,
)
from termwise.formula.operators import Binding
from termwise.formula.printer import write_number

_KNOWN = {name: name for name in ("exp", "log", "sin", "cos", "tan", "tanh")}
_KNOWN |= {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan")}
"""The functions for which LaTeX has a command."""


def _call(name: str) -> Template:
    command = _KNOWN.get(name, f"operatorname{{{{{name}}}}}")
    return Template(rf"\{command}\left({operands(name)}\right)", Binding.POWER)


_FORMS = {
    **ARITHMETIC,
    **{name: _call(name) for name in (*FUNCTIONS, "fill", "missing")},
    "mul": infix(r" \cdot ", Binding.PRODUCT),
    "div": Template(r"\frac{{{a}}}{{{b}}}", Binding.POWER),
    "pow": Template("{a}^{{{b}}}", Binding.POWER, (Binding.ATOM, 0)),
    "square": Template("{a}^{{2}}", Binding.POWER, (Binding.ATOM, 0)),
    "sqrt": Template(r"\sqrt{{{a}}}", Binding.POWER),
    "abs": Template(r"\left|{a}\right|"),
    "equals": Template(r"\left[{a} = {b}\right]"),
    "greater": Template(r"\left[{a} > {b}\right]"),
}


def _number(value: float) -> str:
    digits, _, exponent = write_number(value).partition("e")
    return rf"{digits} \times 10^{{{exponent}}}" if exponent else digits


def latex(job: Job, is_unicode: bool = False) -> str:
    def name(text: str) -> str:
        return typeset(text, is_unicode)

    def category(text: str) -> str:
        return name(f'"{text}"')

    dialect = Dialect(
        _FORMS, r"\pi", _number, r"\left({}\right)", has_statements=False, text=category
    )
    text = write(job, dialect, {variable: name(variable) for variable in job.variables}).result
    return (f"{name(job.target)} = {text}" if job.target else text) + "\n"


LANGUAGES = {("latex", "tex"): latex, ("latex-unicode",): partial(latex, is_unicode=True)}
