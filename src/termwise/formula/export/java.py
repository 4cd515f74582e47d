"""Java."""

from textwrap import indent

from termwise.errors import InputError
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
    """abstract assert boolean break byte case catch char class const continue default do double
    else enum extends false final finally float for goto if implements import instanceof int
    interface long native new null package private protected public return short static strictfp
    super switch synchronized this throw throws transient true try void volatile while yield
    Double Math String""".split()  # noqa: SIM905
)
_MOST_ARGUMENTS, _MOST_NODES = 127, 15_000
"""A method's limits: 255 words of arguments, and 64 KiB of code."""


def _two(name: str, value: str) -> str:
    return f"private static double {name}(double a, double b) {{\n    return {value};\n}}"


_FORMS = {
    **ARITHMETIC,
    **calls("Math.{name}", *FUNCTIONS),
    **helped(
        square="private static double square(double a) {\n    return a * a;\n}",
        pow=_two(
            "power", "a != a ? a : Math.abs(a) == 1 && Double.isInfinite(b) ? 1 : Math.pow(a, b)"
        ),
        pdiv=_two("pdiv", f"Math.abs(b) <= {PROTECTION} && a == a ? 1.0 : a / b"),
        greater=_two("greater", "a > b ? 1.0 : a <= b ? 0.0 : Double.NaN"),
    ),
    "equals": Template("({a}.equals({b}) ? 1.0 : 0.0)"),
    "missing": Template("(Double.isNaN({a}) ? 1.0 : 0.0)"),
    "fill": Template("(Double.isNaN({a}) ? {b} : {a})"),
    "pow_by_number": Template("Math.pow({a}, {b})"),
    "finite": Template("(Double.isFinite({a}) ? {a} : Double.NaN)"),
}


def java(job: Job) -> str:
    if len(job.variables) > _MOST_ARGUMENTS or len(job.tree) > _MOST_NODES:
        raise InputError(
            f"a Java method holds at most {_MOST_ARGUMENTS} variables and {_MOST_NODES:,} nodes"
        )
    names = identifiers(job.variables, _RESERVED)
    head = f"public static double predict({job.declared(names, 'double ', 'String ')})"
    openings = None, Template('{a} == null ? "" : {a}.trim()')
    body = braced(job, Dialect(_FORMS, "Math.PI"), names, head, "final double", openings)
    return f"final class Model {{\n{indent(body, '    ')}}}\n"


LANGUAGES = {("java",): java}
