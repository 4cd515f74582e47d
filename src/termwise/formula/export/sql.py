"""SQL: a query on a table called `data`. NULL stands for NaN."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from termwise.errors import InputError
from termwise.formula.export.printer import (
    ARITHMETIC,
    FUNCTIONS,
    Dialect,
    Job,
    Step,
    Template,
    calls,
    write,
)
from termwise.formula.export.sql_cells import Database, quoted, readings
from termwise.formula.intervals import PROTECTION
from termwise.formula.operators import Binding


def _case(text: str) -> Template:
    return Template(f"CASE WHEN {text} END", needs=(Binding.SUM, Binding.SIGN))


def _ordered(text: str) -> Template:
    """Infinity less infinity is a NaN, which DuckDB and PostgreSQL rank above all numbers."""
    return _case(f"'NaN' IN ({{a}}, {{b}}) THEN NULL WHEN {text}")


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
    "square": Template("POWER({a}, 2)"),
    "sqrt": _case("{a} >= 0 THEN SQRT({a})"),
    "log": _case("{a} > 0 THEN LN({a})"),
    "min": _ordered("{a} < {b} THEN {a} WHEN {a} >= {b} THEN {b}"),
    "max": _ordered("{a} > {b} THEN {a} WHEN {a} <= {b} THEN {b}"),
    "greater": _ordered("{a} > {b} THEN 1e0 WHEN {a} <= {b} THEN 0e0"),
    "pdiv": _ordered(
        f"ABS({{b}}) > {PROTECTION} THEN {{a}} / {{b}} WHEN {{a}} + {{b}} IS NOT NULL THEN 1e0"
    ),
    "pow": _ordered("{a} >= 0 OR {b} = FLOOR({b}) THEN POWER({a}, {b})"),
    "equals": Template("CASE WHEN {a} = {b} THEN 1e0 ELSE 0e0 END"),
    "missing": Template("CASE WHEN {a} IS NULL THEN 1e0 ELSE 0e0 END"),
    "fill": Template("COALESCE({a}, {b})"),
    "finite": _case("ABS({a}) <= 1.7976931348623157e308 THEN {a}"),
}
# PostgreSQL raises an error where a result is too large or too small for a double.
_IN_RANGE = {
    "exp": _case(
        "{a} < -708 THEN 0 WHEN {a} <= 709.78 THEN EXP({a}) WHEN {a} <> 'NaN' THEN 'Infinity'"
    ),
    "square": _case(
        "ABS({a}) < 1.5e-154 THEN 0 WHEN ABS({a}) <= 1.34e154 THEN POWER({a}, 2)"
        " WHEN {a} <> 'NaN' THEN 'Infinity'"
    ),
    "pow": _ordered(
        "{a} = 0 AND {b} < 0 OR {a} < 0 AND {b} <> FLOOR({b}) THEN NULL"
        " WHEN {a} = 0 OR {b} = 0 THEN POWER({a}, {b}) WHEN LN(ABS({a})) * ({b}) < -708 THEN 0"
        " WHEN LN(ABS({a})) * ({b}) <= 709.78 THEN POWER({a}, {b})"
    ),
}


def _number(value: float) -> str:
    """With an exponent, a literal is a double and not a decimal."""
    return repr(value) if "e" in repr(value) else repr(value).removesuffix(".0") + "e0"


def _literal(text: str) -> str:
    if "\0" in text:
        raise InputError("SQL cannot hold a category with a NUL character")
    return "'" + text.replace("'", "''") + "'"


def _escaped(text: str) -> str:
    """It means the same whatever PostgreSQL's `standard_conforming_strings` is."""
    return ("E" if "\\" in text else "") + _literal(text).replace("\\", "\\\\")


_SQLITE_AND_DUCKDB = Database(
    Dialect(_FORMS, "PI()", _number, text=_literal),
    trimmed="TRIM(CAST({cell} AS TEXT), ' \t\n\u00a0\u3000')",
    is_text="UPPER(SUBSTR(TYPEOF({cell}), 1, 4)) IN ('TEXT', 'VARC', 'ENUM', 'UUID', 'DATE')",
    # SQLite writes a real with only 15 digits. It casts any text, but the result equals the text
    # only if all of that is a number, and not an integer too long for a double.
    number=(
        "WHEN TYPEOF({cell}) = 'real' THEN CAST({cell} AS DOUBLE)\n"
        "      WHEN CAST({text} AS DOUBLE) = {text} AND ABS(CAST({text} AS DOUBLE)) < 9e999\n"
        "        OR LTRIM({text}, '0123456789') = '' THEN CAST({text} AS DOUBLE)"
    ),
    # A bad JSON path is the only error of SQLite's that shows a text.
    failure="CAST(JSON_EXTRACT('{{}}', '$: ' || {message}) AS DOUBLE)",
    order="\nORDER BY ROW_NUMBER() OVER ()",
)
_POSTGRESQL = Database(
    Dialect(
        {  # A bare literal is a decimal there, exponent or not.
            name: form._replace(text=re.sub(r"\b([01])e0\b", r"\1::float8", form.text))
            for name, form in (_FORMS | _IN_RANGE).items()
        },
        "PI()",
        lambda value: repr(value).removesuffix(".0") + "::float8",
        text=_escaped,
    ),
    trimmed=r"BTRIM({cell}::text, E' \t\r\n\u00a0\u3000')",
    is_text="PG_TYPEOF({cell})::text !~ '^(boolean|(small|big)int|integer|numeric|real|double"
    " precision|time with.*)$'",
    number="WHEN {text} ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$'"
    " THEN {text}::float8",
    failure="({message})::float8",
)


def _stage(name: str, columns: Iterable[str], source: str) -> str:
    # Without MATERIALIZED, a database may copy each step into all its uses.
    listed, origin = ",\n    ".join(columns), f"\n  FROM {source}" if source else ""
    return f"{name} AS MATERIALIZED (\n  SELECT {listed}{origin}\n)"


def _staged(word: str, steps: Sequence[Step], source: str) -> tuple[list[str], str]:
    """A stage for each level of the steps, and the name of the last."""
    stages = []
    for level, group in groupby(sorted(steps, key=lambda s: s.level), lambda s: s.level):
        columns = (["*"] if source else []) + [f"{step.text} AS {step.name}" for step in group]
        stages.append(_stage(f"{word}{level + 1}", columns, source))
        source = f"{word}{level + 1}"
    return stages, source


def _query(job: Job, database: Database, remark: str) -> str:
    """The steps are in a subquery, where they neither meet the table's columns nor join them."""
    names = {variable: quoted(variable) for variable in job.variables}
    cells, values = readings(job, database)
    stages, source = _staged("cells", cells, "")
    if values:
        stages.append(_stage("inputs", (f"{values[v]} AS {names[v]}" for v in names), source))
        source = "inputs"
    _, steps, result = write(job, database.dialect, names)
    later, source = _staged("step", steps, source)
    if source:
        result = f"(\nWITH {', '.join(stages + later)}\nSELECT {result}\nFROM {source}\n)"
    lines = [f"-- {line}" for line in (*job.remarks({v: v for v in names}), remark)]
    return "\n".join([*lines, f"SELECT *, {result} AS prediction", f"FROM data{database.order};\n"])


def sql(job: Job) -> str:
    columns = dict.fromkeys([*job.variables, *job.ranges, *job.levels])
    for variable in job.variables:
        folded = variable.encode().lower()
        if twins := [c for c in columns if c != variable and c.encode().lower() == folded]:
            raise InputError(
                f"SQLite and DuckDB cannot tell the columns {variable!r} and {twins[0]!r} apart; "
                "rename one and fit again"
            )
    return _query(job, _SQLITE_AND_DUCKDB, "For SQLite and DuckDB. PostgreSQL has its own export.")


def postgresql(job: Job) -> str:
    return _query(job, _POSTGRESQL, "For PostgreSQL.")


LANGUAGES = {("sql", "sqlite", "duckdb"): sql, ("postgresql", "postgres"): postgresql}
