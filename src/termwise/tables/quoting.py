"""Cuts delimited text into runs of whole rows, and refuses a quote that would swallow rows."""

import re
from collections.abc import Iterator

from termwise.tables.dialect import CellError

_QUOTED = re.compile(r'"(?P<content>(?:[^"]++|"")*+)(?P<close>"?) *')
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+\s*")
_UNCLOSED = "opens a quote that is not closed; close it or remove it"


def _unusual_cells(text: str, separator: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each quoted cell that follows spaces or holds a line break, and where its spaces begin."""
    ends = re.escape(separator) + "\n"
    # A quote opens a cell only at its start, so that 5" pipe is plain text.
    usual = re.compile(rf'(?:[^"]++|(?<![^{ends}])"(?:[^"\n]++|"")*+"|(?<=[^{ends} ])")*+')
    at = 0
    while (skipped := usual.match(text, at)) and (cell := _QUOTED.match(text, skipped.end())):
        start = at + len(text[at : cell.start()].rstrip(" " * (separator != " ")))
        opens = start == 0 or text[start - 1] in (separator, "\n")
        at = cell.end("close") if opens else cell.start() + 1
        if opens:
            yield start, cell


def _joins_rows(text: str, cell: re.Match[str], separator: str, width: int) -> bool:
    """Whether a cell with line breaks runs from one stray quote to another."""
    if text[cell.end() : cell.end() + 1] not in (separator, "\n", "") and separator != " ":
        return True
    if cell["content"].count(separator) < width - 1:
        return False
    lines = text[text.rfind("\n", 0, cell.start()) + 1 : text.find("\n", cell.end())].split("\n")
    shapes = {tuple(bool(_NUMBER.fullmatch(c)) for c in x.split(separator)) for x in lines}
    return all(len(shape) == width and any(shape) for shape in shapes)


def whole_rows(text: str, separator: str, width: int, is_all: bool) -> tuple[str, str]:
    """The text's complete rows, as Arrow reads them, and the rest. It ends with a line break.

    A blank line becomes a space, since Arrow would not tell it from a row of empty cells.
    """
    parts, at, complete, rest = [], 0, 0, 0

    def add_usual(end: int) -> None:
        nonlocal complete, rest
        if cut := text.rfind("\n", at, end) + 1:
            parts.append(text[at:cut].replace("\n\n", "\n \n").replace("\n\n", "\n \n"))
            complete, rest = len(parts), cut
        parts.append(text[max(cut, at) : end])

    for start, cell in _unusual_cells(text, separator) if '"' in text else ():
        add_usual(start)
        if not cell["close"] and not is_all:
            break
        if not cell["close"] or ("\n" in cell[0] and _joins_rows(text, cell, separator, width)):
            raise CellError(sum(part.count("\n") for part in parts if part[-1:] != '"'), _UNCLOSED)
        parts.append(text[cell.start() : (at := cell.end("close"))])
    else:
        add_usual(len(text))
    rows = "".join(parts[:complete])
    return " " * rows.startswith("\n") + rows, text[rest:]
