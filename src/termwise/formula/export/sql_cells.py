"""SQL that reads a cell as `predict` reads it from a file, whatever type its column was given.

A cell that cannot be read stops the query, with a message that names it.
"""

from datetime import date
from typing import NamedTuple

from termwise.errors import InputError
from termwise.formula.export.cells import TRUTHS, by_value, spellings
from termwise.formula.export.printer import Dialect, Job, Step

_GAPS = "'', 'na', 'n/a', '#n/a', '<na>', 'nan', 'nat', 'null', 'none', 'missing', '?', '-', '.'"
_DIGITS = "'0123456789'"
_BOOLEANS = {"true": ("true", "t", "yes", "y"), "false": ("false", "f", "no", "n")}
"""The words that a BOOLEAN column takes in."""


class Database(NamedTuple):
    """A dialect, and SQL in a `{cell}` and its trimmed `{text}`."""

    dialect: Dialect
    trimmed: str
    is_text: str
    """Whether the cell still has the text that was loaded."""
    number: str
    """Branches of a CASE that give the cell's number, if it is one."""
    failure: str
    """A number that raises an error with this `{message}`."""
    order: str = ""
    """What keeps the rows in the table's order."""


def quoted(name: str) -> str:
    if "\0" in name or not name:
        raise InputError("SQL cannot name a column that is empty or holds a NUL character")
    return '"' + name.replace('"', '""') + '"'


def _case(*branches: str) -> str:
    return "CASE " + "\n      ".join(branches) + " END"


class _Reader:
    def __init__(self, database: Database, variable: str, position: int) -> None:
        self.database, self.variable, self.position = database, variable, position
        self.literal = database.dialect.text
        self.steps: list[Step] = []
        # Qualified, a column that the table lacks is an error in SQLite, not a string.
        source = f"data.{quoted(variable)}"
        self.cell = self.named("cell", source, 0)
        self.text = self.named("text", f"COALESCE({database.trimmed.format(cell=source)}, '')", 0)

    def named(self, word: str, text: str, level: int) -> str:
        self.steps.append(Step(f"{word}{self.position}", text, level))
        return self.steps[-1].name

    def failure(self, problem: str) -> str:
        message = self.literal(f"column {self.variable} {problem}: ") + f" || {self.text}"
        return self.database.failure.format(message=message)

    def number(self, problem: str = "does not hold a plain number", commas: bool = False) -> str:
        number, is_text = self.database.dialect.number, self.database.is_text.format(cell=self.cell)
        doubt = f"WHEN {is_text} AND {self.text} LIKE '%_.___' AND {self.text} NOT LIKE '0%'"
        return _case(
            *[f"{doubt} THEN {self.failure('may hold thousands or decimals')}"] * commas,
            f"WHEN LOWER({self.text}) IN ({_GAPS}) THEN NULL",
            " ".join(
                f"WHEN LOWER({self.text}) = '{k}' THEN {number(v)}" for k, v in TRUTHS.items()
            ),
            self.database.number.format(cell=self.cell, text=self.text),
            f"ELSE {self.failure(problem)}",
        )

    def category(self, levels: list[str]) -> str:
        """A cell that was made a number or a truth value is the category with that value."""
        text, literal = self.text, self.literal
        problem = "must be loaded as text to tell its category"
        is_text = self.database.is_text.format(cell=self.cell)
        value = self.named("value", f"CASE WHEN NOT ({is_text}) THEN {self.number(problem)} END", 1)
        choices = [
            (f"{text} = '{truth}'", [level for level in levels if level.lower() in words])
            for truth, words in _BOOLEANS.items()
        ]
        choices += [
            (f"{value} = {self.database.dialect.number(number)}", alike)
            for number, alike in by_value(levels).items()
        ]
        ambiguous = f"CAST({self.failure(problem)} AS TEXT)"
        return _case(
            *(
                f"WHEN {text} = {literal(other)} AND {is_text} THEN {literal(level)}"
                for level in levels
                for other in spellings(level, levels)
            ),
            f"WHEN {is_text} THEN {text} WHEN {value} IS NULL THEN ''",
            *(
                f"WHEN {test} THEN {ambiguous if alike[1:] else literal(alike[0])}"
                for test, alike in choices
                if alike
            ),
            f"ELSE {text}",
        )

    def days(self, origin: str) -> str:
        """Days since the origin in UTC, from ISO text. The databases share no date function."""
        text = self.text

        def field(source: str, start: int, length: int = 2) -> str:
            return f"CAST('0' || SUBSTR({source}, {start}, {length}) AS DOUBLE PRECISION)"

        after = f"LTRIM(SUBSTR({text}, 12), '0123456789:.')"
        clock = self.named("clock", f"REPLACE(SUBSTR({text}, 12), {after}, '')", 1)
        zone = self.named("zone", f"REPLACE(UPPER(TRIM({after})), ':', '')", 1)
        digits = f"SUBSTR({text}, 1, 4) || SUBSTR({text}, 6, 2) || SUBSTR({text}, 9, 2)"
        conditions = (
            f"LENGTH({text}) >= 10 AND LTRIM({digits} || SUBSTR({zone}, 4), {_DIGITS}) = ''",
            f"SUBSTR({text}, 5, 1) IN ('-', '/', '.') AND SUBSTR({text}, 11, 1) IN ('', ' ', 'T')",
            f"SUBSTR({text}, 6, 2) BETWEEN '01' AND '12'",
            f"SUBSTR({text}, 9, 2) BETWEEN '01' AND '31'",
            f"(LENGTH({clock}) IN (0, 2) OR {clock} LIKE '__:__' OR {clock} LIKE '__:__:__%')",
            f"({zone} IN ('', 'Z', 'UTC') OR RTRIM({zone}, {_DIGITS}) IN ('+', '-')"
            f" AND LENGTH({zone}) IN (3, 5))",
        )
        early = f"CASE WHEN SUBSTR({text}, 6, 2) < '03' THEN 1 ELSE 0 END"  # Years start in March.
        year = _case(
            f"WHEN LOWER({text}) IN ({_GAPS}) THEN NULL",
            "WHEN " + "\n        AND ".join(conditions),
            f"THEN {field(text, 1, 4)} - {early}",
            f"ELSE {self.failure('does not hold an ISO date')}",
        )
        year = self.named("year", year, 2)
        sign = f"CASE SUBSTR({zone}, 1, 1) WHEN '-' THEN -1 ELSE 1 END"
        offset = f"{sign} * (3600 * {field(zone, 2)} + 60 * {field(zone, 4)})"
        return _case(
            f"WHEN {year} IS NOT NULL",
            f"THEN 365 * {year} + FLOOR({year} / 4) - FLOOR({year} / 100) + FLOOR({year} / 400)",
            f"+ FLOOR((153 * ({field(text, 6)} + 12 * {early} - 3) + 2) / 5)",
            f"+ {field(text, 9)} - {date.fromisoformat(origin).toordinal() + 306}",
            f"+ (3600 * {field(clock, 1)} + 60 * {field(clock, 4)} + {field(clock, 7, 12)}",
            f"- CASE WHEN {zone} = 'UTC' THEN 0 ELSE {offset} END) / 86400",
        )


def readings(job: Job, database: Database) -> tuple[list[Step], dict[str, str]]:
    """Steps that start from the row of `data`, and each variable's value in terms of them."""
    steps, values, categories = [], {}, job.categories
    for position, variable in enumerate(job.variables, 1):
        reader = _Reader(database, variable, position)
        if variable in categories:
            values[variable] = reader.category(categories[variable])
        elif variable in job.origins:
            values[variable] = reader.days(job.origins[variable])
        else:
            values[variable] = reader.number(commas=job.has_decimal_commas)
        steps += reader.steps
    return steps, values
