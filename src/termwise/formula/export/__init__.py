"""Formulas as source text. `printer` does the work, from one small table for each language."""

from importlib import import_module

from termwise.errors import InputError
from termwise.formula.export.printer import Job

LANGUAGES = {
    "python": "python",
    "numpy": "python",
    "sympy": "python",
    "c": "c",
    "cpp": "c",
    "java": "java",
    "javascript": "javascript",
    "sql": "sql",
    "spreadsheet": "spreadsheet",
    "latex": "latex",
    "mathml": "mathml",
    "graphviz": "graphviz",
}
"""Each language's module, in which a function of the language's name writes a `Job`."""
_ALIASES = {
    "c++": "cpp",
    "js": "javascript",
    "excel": "spreadsheet",
    "tex": "latex",
    "dot": "graphviz",
}


def export(job: Job, language: str) -> str:
    name = _ALIASES.get(language.lower(), language.lower())
    if name not in LANGUAGES:
        raise InputError(f"cannot export to {language!r}; the languages are {', '.join(LANGUAGES)}")
    return getattr(import_module(f"{__name__}.{LANGUAGES[name]}"), name)(job)
