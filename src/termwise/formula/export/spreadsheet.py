"""A formula for Excel or LibreOffice, with the variables in A2, B2 and so on."""

from datetime import date
from itertools import accumulate

from termwise.errors import InputError
from termwise.formula.export.cells import by_value, spellings
from termwise.formula.export.printer import FUNCTIONS, Dialect, Job, Template, calls, infix, write
from termwise.formula.intervals import PROTECTION
from termwise.formula.operators import OPERATORS, Binding
from termwise.formula.tree import Variable, leaves

_LONGEST, _DEEPEST = 8191, 64
_EARLIEST = date(1904, 1, 1)
"""Excel's DATE adds 1900 to a year before 1900, and some workbooks start only in 1904."""
_FORMS = {
    **{n: infix(OPERATORS[n].symbol, OPERATORS[n].binding) for n in ("add", "sub", "mul", "div")},
    **calls("{NAME}", *FUNCTIONS),
    "neg": Template("-{a}", Binding.SIGN, (Binding.ATOM, 0)),
    "log": Template("LN({a})"),
    "square": Template("POWER({a}, 2)"),
    "pow_by_number": Template("POWER({a}, {b})"),
    # POWER takes odd roots of negative numbers, which SQRT refuses.
    "pow_by_fraction": Template("POWER(SQRT({a}), 2*{b})", needs=(0, Binding.PRODUCT)),
    "pow": Template(
        "IF({b}=0, 1+0*{a}, IF({b}=INT({b}), POWER({a}, {b}), POWER(SQRT({a}), 2*{b})))",
        needs=(Binding.SIGN,) * 2,
    ),
    "missing": Template("IF(ISNUMBER({a}), 0, 1)"),
    "fill": Template("IF(ISNUMBER({a}), {a}, {b})"),
    "greater": Template("IF({a}>{b}, 1, 0)"),
    "pdiv": Template(
        f"IF(ABS({{b}})<={PROTECTION}, 1+0*{{a}}, {{a}}/{{b}})", needs=(Binding.SIGN,) * 2
    ),
}


def cell(position: int) -> str:
    """Row 2 of the column at this position, counted from 0."""
    before, letter = divmod(position, 26)
    return (cell(before - 1)[:-1] if before else "") + chr(ord("A") + letter) + "2"


def _number(value: float) -> str:
    return repr(value).removesuffix(".0").upper()


def _literal(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _test(place: str, level: str, levels: list[str]) -> str:
    """A cell that was made a number or a truth value is the category with that value."""
    texts = [_literal(text) for text in (level, *spellings(level, levels))]
    # TRIM also closes up runs of spaces inside a text.
    tests = [f"EXACT(TRIM({place}), {f'TRIM({t})' if '  ' in t else t})" for t in texts]
    test = f"IF({'+'.join(tests)}, 1, 0)"
    for value, alike in by_value(levels).items():
        if level in alike:
            typed = f"IF(N({place})={_number(value)}, {'NA()' if alike[1:] else 1}, 0)"
            return f"IF(OR(ISNUMBER({place}), ISLOGICAL({place})), {typed}, {test})"
    return test


def _days(place: str, origin: date) -> str:
    start = max(origin, _EARLIEST)
    rest = f"+{(start - origin).days}" if start > origin else ""
    return (
        f"IF(ISNUMBER({place}), {place}-DATE({start.year}, {start.month}, {start.day}){rest}, NA())"
    )


def spreadsheet(job: Job) -> str:
    places = {variable: cell(position) for position, variable in enumerate(job.variables)}
    names, categories = dict(places), job.categories
    for variable, place in places.items():
        if variable in job.origins:
            names[variable] = _days(place, date.fromisoformat(job.origins[variable]))
        elif job.ranges.get(variable) == (0, 1):  # It may hold truth values, or their text.
            truth = f'MATCH(TRIM({place}), {{"FALSE","TRUE"}}, 0)-1'
            names[variable] = (
                f"IF(ISNUMBER({place}), {place}, IF(ISLOGICAL({place}), N({place}), {truth}))"
            )

    def test(leaf: Variable) -> str:
        return _test(places[leaf.name], leaf.argument, categories[leaf.name])

    dialect = Dialect(_FORMS, "PI()", _number, has_statements=False, longest=_LONGEST, test=test)
    text = write(job, dialect, names).result
    # Arithmetic takes an empty cell as 0, and MIN and MAX skip it. Text with a digit in it is a
    # number or a date that the spreadsheet has not read, and so not a gap.
    read = leaves(job.tree)
    bare = [places[v.name] for v in read if not v.reading and names[v.name] == places[v.name]]
    filled = dict.fromkeys(places[v.name] for v in read if v.reading in ("fill", "missing"))
    guards = [f"COUNT({', '.join(bare)})<{len(bare)}"] if bare else []
    if filled:
        texts = "&".join(f'IF(ISTEXT({place}), {place}, "")' for place in filled)
        guards.append(f"COUNT(FIND({{0,1,2,3,4,5,6,7,8,9}}, {texts}))>0")
    for guard in guards:
        text = f"IF({guard}, NA(), {text})"
    dialect.check_length(text)
    if max(accumulate((mark == "(") - (mark == ")") for mark in text)) > _DEEPEST:
        raise InputError(
            f"the formula would pass a spreadsheet's limit of {_DEEPEST} nested levels"
        )
    return f"={text}\n"


LANGUAGES = {("spreadsheet", "excel"): spreadsheet}
