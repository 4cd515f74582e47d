"""A user's text in LaTeX's maths mode, with nothing that pdfLaTeX and amsmath lack."""

import re
import unicodedata
from itertools import groupby

_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **dict.fromkeys(map(chr, (*range(32), 127)), " "),
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_LETTERS = "ßæÆœŒøØłŁ\u0131£€¥§¿¡\u2013\u2014\u2018\u2019“”‰"
"""LaTeX reads these in UTF-8 and has them in its default fonts."""
_ACCENTS = {
    chr(0x300 + code): command
    for code, command in zip(
        (0, 1, 2, 3, 4, 6, 7, 8, 10, 11, 12, 35, 39), "`'^~=u.\"rHvdc", strict=True
    )
}
_SYMBOLS = {
    letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_SYMBOLS |= {capital: _SYMBOLS[capital.lower()].title() for capital in "ΓΔΘΛΞΠΣΥΦΨΩ"}
_SYMBOLS |= {
    capital: rf"\mathrm{{{latin}}}"
    for capital, latin in zip("αβεζηικμνορτχ".upper(), "ABEZHIKMNOPTX", strict=True)
}
_SYMBOLS |= {
    "\u03bf": "o", "ς": r"\varsigma", "∆": r"\Delta", "°": r"{}^{\circ}", "±": r"{\pm}",
    "\u00d7": r"{\times}", "·": r"{\cdot}", "\u2212": "{-}", "≤": r"{\leq}", "≥": r"{\geq}",
    "∞": r"\infty", "∂": r"\partial", "\u2032": "{}^{\\prime}", "\u2044": "/", "ħ": r"\hbar",
}  # fmt: skip
_SCRIPTS = {"<sub>": "_", "<super>": "^"}


def _character(character: str, is_unicode: bool) -> str:
    """In text mode. One that the default fonts lack is shown by its number."""
    if character.isascii() or is_unicode or character in _LETTERS:
        return _ESCAPES.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (letter.isascii() and letter.isalpha() and _ACCENTS.keys() >= {*marks}):
        return f"[U+{ord(character):04X}]"
    for mark in marks:
        letter = f"\\{_ACCENTS[mark]}{{{letter}}}"
    return letter


def _on_one_line(text: str, is_unicode: bool) -> list[str]:
    return [
        " ".join(_SYMBOLS[c] for c in run)
        if is_symbol
        else rf"\text{{{''.join(_character(c, is_unicode) for c in run)}}}"
        for is_symbol, run in groupby(unicodedata.normalize("NFKC", text), _SYMBOLS.__contains__)
    ]


def typeset(text: str, is_unicode: bool) -> str:
    """One atom, so that it can take an exponent."""
    if re.fullmatch("[A-Za-z]", text):
        return text
    parts = []
    for script, run in groupby(
        text, lambda c: _SCRIPTS.get(unicodedata.decomposition(c).partition(" ")[0])
    ):
        line = _on_one_line("".join(run), is_unicode)
        parts += [f"{{}}{script}{{{''.join(line)}}}"] if script else line
    joined = "".join(parts)
    is_atom = len(parts) == 1 and (joined.startswith(r"\text{") or joined[1:].isalpha())
    return joined if is_atom else f"{{{joined}}}"
