"""A formula for Excel or LibreOffice, with the variables in A2, B2 and so on."""

from itertools import accumulate

from termwise.errors import InputError
from termwise.formula.export.printer import FUNCTIONS, Dialect, Form, Job, calls, infix, write
from termwise.formula.intervals import PROTECTION
from termwise.formula.operators import OPERATORS, Binding

_LONGEST, _DEEPEST = 8191, 64
_FORMS = {
    **{n: infix(OPERATORS[n].symbol, OPERATORS[n].binding) for n in ("add", "sub", "mul", "div")},
    **calls("{NAME}", *FUNCTIONS),
    "neg": Form("-{a}", Binding.SIGN, (Binding.ATOM, 0)),
    "log": Form("LN({a})"),
    "square": Form("POWER({a}, 2)"),
    "pow_by_number": Form("POWER({a}, {b})"),
    "pow": Form("IF({b}=0, 1+0*{a}, POWER({a}, {b}))", needs=(Binding.SIGN, 0)),
    "equals": Form("IF(EXACT({a}, {b}), 1, 0)"),
    "missing": Form("IF(ISNUMBER({a}), 0, 1)"),
    "fill": Form("IF(ISNUMBER({a}), {a}, {b})"),
    "greater": Form("IF({a}>{b}, 1, 0)"),
    "pdiv": Form(
        f"IF(ABS({{b}})<={PROTECTION}, 1+0*{{a}}, {{a}}/{{b}})", needs=(Binding.SIGN,) * 2
    ),
}


def cell(position: int) -> str:
    """Row 2 of the column at this position, counted from 0."""
    before, letter = divmod(position, 26)
    return (cell(before - 1)[:-1] if before else "") + chr(ord("A") + letter) + "2"


def spreadsheet(job: Job) -> str:
    def number(value: float) -> str:
        return repr(value).removesuffix(".0").upper()

    def literal(text: str) -> str:
        return '"' + text.replace('"', '""') + '"'

    names = {variable: cell(position) for position, variable in enumerate(job.variables)}
    for variable in names.keys() & job.origins.keys():
        day, origin = names[variable], job.origins[variable].replace("-", ", ")
        names[variable] = f"IF(ISNUMBER({day}), {day}-DATE({origin}), NA())"
    dialect = Dialect(_FORMS, "PI()", number, has_statements=False, longest=_LONGEST, text=literal)
    text = write(job, dialect, names).result
    if max(accumulate((mark == "(") - (mark == ")") for mark in text)) > _DEEPEST:
        raise InputError(
            f"the formula would pass a spreadsheet's limit of {_DEEPEST} nested levels"
        )
    return f"={text}\n"


LANGUAGES = {("spreadsheet", "excel"): spreadsheet}
