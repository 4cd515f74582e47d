"""JavaScript."""

import json

from termwise.formula.export.printer import (
    ARITHMETIC,
    FUNCTIONS,
    Dialect,
    Job,
    Template,
    braced,
    calls,
    helped,
    identifiers,
)
from termwise.formula.intervals import PROTECTION

_RESERVED = frozenset(
    """arguments await break case catch class const continue debugger default delete do else enum
    eval export extends false finally for function if implements import in instanceof interface let
    new null package private protected public return static super switch this throw true try typeof
    var void while with yield Infinity Math NaN Number square power pdiv greater toNumber
    toLabel""".split()  # noqa: SIM905
)


def _two(name: str, value: str) -> str:
    return f"function {name}(a, b) {{ return {value}; }}"


_FORMS = {
    **ARITHMETIC,
    **calls("Math.{name}", *FUNCTIONS),
    **helped(
        square="function square(a) { return a * a; }",
        pow=_two(
            "power", "a !== a ? a : Math.abs(a) === 1 && Math.abs(b) === Infinity ? 1 : a ** b"
        ),
        pdiv=_two("pdiv", f"Math.abs(b) <= {PROTECTION} && a === a ? 1 : a / b"),
        greater=_two("greater", "a > b ? 1 : a <= b ? 0 : NaN"),
    ),
    "equals": Template("({a} === {b} ? 1 : 0)"),
    "missing": Template("(Number.isNaN({a}) ? 1 : 0)"),
    "fill": Template("(Number.isNaN({a}) ? {b} : {a})"),
    "pow_by_number": Template("Math.pow({a}, {b})"),
    "finite": Template("(Number.isFinite({a}) ? {a} : NaN)"),
}
# Arithmetic would take null and empty text as 0.
_TO_NUMBER = 'function toNumber(a) { return String(a ?? "").trim() ? Number(a) : NaN; }'
_TO_LABEL = 'function toLabel(a) { return a !== a ? "" : String(a ?? "").trim(); }'
_OPENINGS = Template("toNumber({a})", helper=_TO_NUMBER), Template("toLabel({a})", helper=_TO_LABEL)


def _literal(text: str) -> str:
    """It cannot end a page's script element."""
    return json.dumps(text).replace("<", "\\u003c")


def javascript(job: Job) -> str:
    names = identifiers(job.variables, _RESERVED)
    head = f"function predict({', '.join(names.values())})"
    return braced(job, Dialect(_FORMS, "Math.PI", text=_literal), names, head, "const", _OPENINGS)


LANGUAGES = {("javascript", "js"): javascript}
