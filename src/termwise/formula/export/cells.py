"""What becomes of a CSV file's cells when a database or a spreadsheet gives them types."""

import re
from collections.abc import Iterable

TRUTHS = {"false": 0.0, "true": 1.0}


def by_value(levels: Iterable[str]) -> dict[float, list[str]]:
    """The categories that may be stored as each number. A truth value counts as 1 or 0."""
    found: dict[float, list[str]] = {}
    for level in levels:
        if re.fullmatch(r"(?ai)true|false|[-+]?(\d{1,99}(\.\d*)?|\.\d+)(e[-+]?\d\d?)?", level):
            value = TRUTHS[level.lower()] if level.isalpha() else float(level)
            found.setdefault(value, []).append(level)
    return found


def spellings(level: str, levels: Iterable[str]) -> list[str]:
    """The other texts that a frame's truth value or whole number has when it is saved as CSV."""
    others = [level.title(), level.upper()] if level in TRUTHS else []
    others += [f"{level}.0"] if re.fullmatch(r"-?[0-9]+", level) else []
    return [text for text in others if text not in levels]
