"""Python: on its own, with NumPy, and with SymPy."""

import keyword

from termwise.formula.export.printer import (
    ARITHMETIC,
    FUNCTIONS,
    Dialect,
    Job,
    Openings,
    Template,
    calls,
    helped,
    identifiers,
    infix,
    opened,
    write,
)
from termwise.formula.intervals import PROTECTION
from termwise.formula.operators import OPERATORS, Binding

_RESERVED = {
    *keyword.kwlist,
    *OPERATORS,
    "math",
    "np",
    "sp",
    "float",
    "equals",
    "isinstance",
    "object",
    "str",
    "to_label",
    "to_number",
    "divide",
    "power",
    "minimum",
    "maximum",
}
_SQUARE = Template("{a} ** 2", Binding.POWER, (Binding.ATOM, 0))
_TO_NUMBER = """def to_number(a):
    return math.nan if a is None or str(a).strip() in ("", "<NA>") else float(a)"""
_TO_LABEL = """def to_label(a):
    if isinstance(a, str):
        return a.strip()
    text = str(a).lower().removesuffix(".0")
    return "" if text in ("none", "nan", "nat", "<na>") else text"""


def _define(head: str, value: str) -> str:
    return f"def {head}:\n    return {value}"


def _guarded(name: str, condition: str, otherwise: str = "math.nan") -> str:
    return _define(f"{name}(a)", f"math.{name}(a) if {condition} else {otherwise}")


# The math module raises where IEEE 754 gives NaN or infinity, so most functions have a stand-in.
_PLAIN = {
    **ARITHMETIC,
    **calls("math.{name}", *FUNCTIONS),
    **calls("{name}", "abs"),
    **helped(
        div=_define("divide(a, b)", "a / b if b else a * math.copysign(math.inf, b)"),
        square=_define("square(a)", "a * a"),
        min=_define("minimum(a, b)", "a if a < b or a != a else b"),
        max=_define("maximum(a, b)", "a if a > b or a != a else b"),
        pdiv=_define("pdiv(a, b)", f"(1.0 if a == a else a) if abs(b) <= {PROTECTION} else a / b"),
        greater=_define("greater(a, b)", "1.0 if a > b else 0.0 if a <= b else math.nan"),
        sqrt=_guarded("sqrt", "a >= 0"),
        exp=_guarded("exp", "not a > 709.782712893384", "math.inf"),
        log=_guarded("log", "a > 0", "-math.inf if a == 0 else math.nan"),
        **{name: _guarded(name, "math.isfinite(a)") for name in ("sin", "cos", "tan")},
        **{name: _guarded(name, "abs(a) <= 1") for name in ("asin", "acos")},
        pow="""def power(a, b):
    if a != a or b != b or (-math.inf < a < 0 and b % 1 > 0):
        return math.nan
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        return math.copysign(math.inf, a) if b % 2 == 1 else math.inf""",
    ),
    "equals": Template("float({a} == {b})"),
    "missing": Template("float(math.isnan({a}))"),
    "fill": Template("({b} if math.isnan({a}) else {a})"),
    "div_by_number": ARITHMETIC["div"],
    "finite": Template("({a} if math.isfinite({a}) else math.nan)"),
}
_NUMPY = {
    **ARITHMETIC,
    **calls("np.{name}", *FUNCTIONS),
    **{f"a{name}": Template(f"np.arc{name}({{a}})") for name in ("sin", "cos", "tan")},
    **calls("np.{name}imum", "min", "max"),
    **helped(
        pow=_define("power(a, b)", "np.where(np.isnan(a) | np.isnan(b), np.nan, np.power(a, b))"),
        pdiv=_define(
            "pdiv(a, b)", f"np.where((np.abs(b) <= {PROTECTION}) & (a == a), 1.0, np.divide(a, b))"
        ),
        greater=_define("greater(a, b)", "np.where(a > b, 1.0, np.where(a <= b, 0.0, np.nan))"),
    ),
    "equals": Template("np.where({a} == {b}, 1.0, 0.0)"),
    "missing": Template("np.where(np.isnan({a}), 1.0, 0.0)"),
    "fill": Template("np.where(np.isnan({a}), {b}, {a})"),
    "pow_by_number": Template("np.power({a}, {b})"),
    "finite": Template("np.where(np.isfinite({a}), {a}, np.nan)"),
}
_SYMPY = {
    **ARITHMETIC,
    **calls("sp.{name}", *FUNCTIONS),
    **helped(
        pdiv=_define(
            "pdiv(a, b)", f"sp.Piecewise((1, sp.Abs(b) <= {PROTECTION}), (sp.S(a) / b, True))"
        ),
        greater=_define("greater(a, b)", "sp.Piecewise((1, sp.S(a) > b), (0, True))"),
    ),
    "equals": Template('sp.Function("equals")({a}, sp.Symbol({b}))'),
    "missing": Template('sp.Function("missing")({a})'),
    "fill": Template('sp.Function("fill")({a}, sp.Float({b}))'),
    "abs": Template("sp.Abs({a})"),
    "min": Template("sp.Min({a}, {b})"),
    "max": Template("sp.Max({a}, {b})"),
    "square": _SQUARE,
    "pow": infix(" ** ", Binding.POWER)._replace(needs=(Binding.ATOM, Binding.ATOM)),
}


def _module(
    job: Job, dialect: Dialect, imports: str, openings: Openings = (None, None), decorator: str = ""
) -> str:
    names = identifiers(job.variables, _RESERVED)
    helpers, steps, result = write(job, dialect._replace(text=ascii), names)

    def statement(start: str, text: str) -> str:
        return start + (
            f"(\n{text}".replace("\n", "\n        ") + "\n    )" if "\n" in text else text
        )

    readers, body = opened(job, names, openings)
    body += [
        *(statement(f"{step.name} = ", step.text) for step in steps),
        statement("return ", result),
    ]
    lines = [f"# {line}" for line in job.remarks(names)]
    lines += [
        f"{decorator}def predict({', '.join(names.values())}):",
        *("    " + line for line in body),
    ]
    return "\n\n\n".join([imports, *readers, *helpers, "\n".join(lines)]) + "\n"


def python(job: Job) -> str:
    openings = (
        Template("to_number({a})", helper=_TO_NUMBER),
        Template("to_label({a})", helper=_TO_LABEL),
    )
    return _module(job, Dialect(_PLAIN, "math.pi"), "import math", openings)


def numpy(job: Job) -> str:
    # Python itself would raise on dividing a plain number by zero.
    risky = any(
        job.tree[k + 1] == "div" for k, node in enumerate(job.tree[:-1]) if node[:1] == (0,)
    )
    forms = _NUMPY | (calls("np.divide", "div") if risky or not job.variables else {})
    openings = (
        Template("np.asarray({a}, dtype=float)"),
        Template("np.vectorize(to_label, 'O')(np.asarray({a}, dtype='O'))", helper=_TO_LABEL),
    )
    decorator = '@np.errstate(all="ignore")\n'
    return _module(job, Dialect(forms, "np.pi"), "import numpy as np", openings, decorator)


def sympy(job: Job) -> str:
    def number(value: float) -> str:
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(value)

    symbols = ", ".join(f"sp.Symbol({variable!a})" for variable in job.variables)
    module = _module(job, Dialect(_SYMPY, "sp.pi", number), "import sympy as sp")
    return f"{module}\n\nexpression = sp.S(predict({symbols}))\n"


LANGUAGES = {("python",): python, ("numpy",): numpy, ("sympy",): sympy}
