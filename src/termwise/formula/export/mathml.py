"""MathML, which browsers typeset with no script or font to fetch."""

from html import escape

from termwise.formula.export.printer import (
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

_MINUS = "<mo>\N{MINUS SIGN}</mo>"


def _fenced(inside: str, marks: str = "()") -> str:
    return f"<mrow><mo>{marks[0]}</mo>{inside}<mo>{marks[1]}</mo></mrow>"


def _call(name: str) -> Template:
    return Template(f"<mi>{name}</mi>{_fenced(operands(name, '<mo>,</mo>'))}", Binding.POWER)


_FORMS = {
    **{name: _call(name) for name in (*FUNCTIONS, "fill", "missing")},
    "add": infix("<mo>+</mo>", Binding.SUM),
    "sub": infix(_MINUS, Binding.SUM),
    "mul": infix("<mo>\N{MIDDLE DOT}</mo>", Binding.PRODUCT),
    "neg": Template(f"<mrow>{_MINUS}{{a}}</mrow>", Binding.SIGN, (Binding.POWER, 0)),
    "div": Template("<mfrac><mrow>{a}</mrow><mrow>{b}</mrow></mfrac>", Binding.POWER),
    "pow": Template("<msup>{a}<mrow>{b}</mrow></msup>", Binding.POWER, (Binding.ATOM, 0)),
    "square": Template("<msup>{a}<mn>2</mn></msup>", Binding.POWER, (Binding.ATOM, 0)),
    "sqrt": Template("<msqrt>{a}</msqrt>", Binding.POWER),
    "abs": Template(_fenced("{a}", "||")),
    "equals": Template(_fenced("{a}<mo>=</mo>{b}", "[]")),
    "greater": Template(_fenced("{a}<mo>&gt;</mo>{b}", "[]")),
}


def _number(value: float) -> str:
    digits, _, exponent = write_number(value).replace("-", "\N{MINUS SIGN}").partition("e")
    power = f"<mo>\N{MULTIPLICATION SIGN}</mo><msup><mn>10</mn><mn>{exponent}</mn></msup>"
    return f"<mn>{digits}</mn>{power if exponent else ''}"


def mathml(job: Job) -> str:
    dialect = Dialect(
        _FORMS,
        "<mi>\N{GREEK SMALL LETTER PI}</mi>",
        _number,
        _fenced("{}"),
        has_statements=False,
        text=lambda text: f'<mtext>"{escape(text)}"</mtext>',
    )
    names = {name: f"<mi>{escape(name)}</mi>" for name in (*job.variables, job.target)}
    start = f"{names[job.target]}<mo>=</mo>" if job.target else ""
    return f'<math displaystyle="true">{start}{write(job, dialect, names).result}</math>\n'


LANGUAGES = {("mathml",): mathml}
