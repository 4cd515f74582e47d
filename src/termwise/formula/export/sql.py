"""SQL for SQLite and DuckDB: a query on a table called `data`. NULL stands for NaN."""

from datetime import date
from itertools import groupby

from termwise.errors import InputError
from termwise.formula.export.printer import ARITHMETIC, FUNCTIONS, Dialect, Form, Job, calls, write
from termwise.formula.intervals import PROTECTION
from termwise.formula.operators import Binding


def _case(text: str) -> Form:
    return Form(f"CASE WHEN {text} END", needs=(Binding.SUM, Binding.SIGN))


# Where the databases disagree or raise an error, the cases are spelled out.
_FORMS = {
    **ARITHMETIC,
    **calls("{NAME}", *FUNCTIONS),
    **{
        name: _case(f"ABS({{a}}) < 1e308 THEN {name.upper()}({{a}})")
        for name in ("sin", "cos", "tan")
    },
    **{name: _case(f"ABS({{a}}) <= 1 THEN {name.upper()}({{a}})") for name in ("asin", "acos")},
    "div": ARITHMETIC["div"]._replace(text="{a} / NULLIF({b}, 0)", needs=(Binding.PRODUCT, 0)),
    "div_by_number": ARITHMETIC["div"],
    "square": Form("POWER({a}, 2)"),
    "sqrt": _case("{a} >= 0 THEN SQRT({a})"),
    "log": _case("{a} > 0 THEN LN({a})"),
    "min": _case("{a} < {b} THEN {a} WHEN {a} >= {b} THEN {b}"),
    "max": _case("{a} > {b} THEN {a} WHEN {a} <= {b} THEN {b}"),
    "greater": _case("{a} > {b} THEN 1e0 WHEN {a} <= {b} THEN 0e0"),
    "pdiv": _case(
        f"ABS({{b}}) > {PROTECTION} THEN {{a}} / {{b}} WHEN {{a}} + {{b}} IS NOT NULL THEN 1e0"
    ),
    "pow": _case("{a} >= 0 OR {b} = FLOOR({b}) THEN POWER({a}, {b})"),
    "equals": Form("CASE WHEN {a} = {b} THEN 1e0 ELSE 0e0 END"),
    "missing": Form("CASE WHEN {a} IS NULL THEN 1e0 ELSE 0e0 END"),
    "fill": Form("COALESCE({a}, {b})"),
    "finite": _case("ABS({a}) <= 1.7976931348623157e308 THEN {a}"),
}


def _number(value: float) -> str:
    """With an exponent, a literal is a double and not a decimal."""
    return repr(value) if "e" in repr(value) else repr(value).removesuffix(".0") + "e0"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _days(column: str, origin: str) -> str:
    """Days since the origin, from ISO text. The two databases share no function for dates."""

    def part(start: int, length: int) -> str:
        text = f"SUBSTR(CAST({column} AS TEXT), {start}, {length})"
        return f"CAST({text} AS DOUBLE PRECISION)"

    early = f"(CASE WHEN {part(6, 2)} < 3 THEN 1 ELSE 0 END)"  # Years that start in March.
    year, month = f"({part(1, 4)} - {early})", f"({part(6, 2)} + 12 * {early} - 3)"
    seconds = f"(3600 * {part(12, 2)} + 60 * {part(15, 2)} + {part(18, 9)})"
    return (
        f"(365 * {year} + FLOOR({year} / 4) - FLOOR({year} / 100) + FLOOR({year} / 400)"
        f" + FLOOR((153 * {month} + 2) / 5) + {part(9, 2)}"
        f" - {date.fromisoformat(origin).toordinal() + 306}"
        f" + CASE WHEN LENGTH(CAST({column} AS TEXT)) > 18 THEN {seconds} / 86400 ELSE 0 END)"
    )


def sql(job: Job) -> str:
    if any("\0" in variable or not variable for variable in job.variables):
        raise InputError("SQL cannot name a column that is empty or holds a NUL character")
    quoted = {variable: '"' + variable.replace('"', '""') + '"' for variable in job.variables}
    # Qualified, a column that the table lacks is an error in SQLite, not a string.
    names = {
        variable: f"CAST(data.{name} AS DOUBLE PRECISION)" for variable, name in quoted.items()
    }
    names |= {v: f"COALESCE(CAST(data.{quoted[v]} AS TEXT), '')" for v in job.texts}
    names |= {v: _days(f"data.{quoted[v]}", job.origins[v]) for v in quoted if v in job.origins}
    _, steps, result = write(job, Dialect(_FORMS, "PI()", _number, text=_literal), names)
    source, stages = "data", []
    for level, group in groupby(
        sorted(steps, key=lambda step: step.level), lambda step: step.level
    ):
        columns = "".join(f",\n    {step.text} AS {step.name}" for step in group)
        # Without MATERIALIZED, a database may copy each step into all its uses.
        stages.append(f"step{level + 1} AS MATERIALIZED (\n  SELECT *{columns}\n  FROM {source}\n)")
        source = f"step{level + 1} AS data"
    lines = [f"-- {line}" for line in job.remarks({v: v for v in job.variables})]
    lines += ["WITH " + ", ".join(stages)] * bool(stages)
    return "\n".join([*lines, f"SELECT *,\n  {result} AS prediction", f"FROM {source};\n"])


LANGUAGES = {("sql",): sql}
