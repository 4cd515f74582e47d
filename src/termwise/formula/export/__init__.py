"""Formulas as source text. `printer` does the work, from one small table for each language."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module

from termwise.errors import InputError
from termwise.formula.export.printer import Job


@cache
def languages() -> dict[tuple[str, ...], Callable[[Job], str]]:
    """Each file of this folder lists its writers in `LANGUAGES`, under their names and aliases."""
    modules = (import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__))
    return {k: v for module in modules for k, v in getattr(module, "LANGUAGES", {}).items()}


def export(job: Job, language: str) -> str:
    for names, writer in languages().items():
        if language.lower() in names:
            return writer(job)
    known = ", ".join(names[0] for names in languages())
    raise InputError(f"cannot export to {language!r}; the languages are {known}")
