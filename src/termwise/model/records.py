"""A Model as the plain data of its file, and back. See docs/model-file.md."""

from collections import Counter
from contextlib import suppress
from typing import Any

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.formula.parser import parse
from termwise.formula.printer import write
from termwise.formula.tree import definitions
from termwise.losses import LOSSES
from termwise.model import fingerprint
from termwise.model.columns import Column
from termwise.model.contents import Contents
from termwise.model.contributions import with_labels
from termwise.model.file import field, items
from termwise.model.member import Member
from termwise.tables.dialect import Conventions, TableDialect
from termwise.tables.table import format_names

_SPARE_CHARACTERS = 2**20


def _stored_columns(model: Contents) -> list[Column]:
    """Categories that no formula tests are cut to the commonest, if they would fill the file."""
    formulas = (*model.formulas, *model.all_formulas)
    used = {name for formula in formulas for name in formula.variables}
    spare = sum(len(level) for c in model.columns if c.name not in used for level in c.levels)
    if spare <= _SPARE_CHARACTERS:
        return list(model.columns)
    return [c if c.name in used else c._replace(levels=c.levels[:1]) for c in model.columns]


def _conventions(document: dict[str, Any]) -> Conventions:
    decimal, dates = (
        field(document, k, str) if k in document else None for k in Conventions._fields
    )
    return TableDialect(decimal, dates).conventions


def _respelled(member: Member, classes: tuple[Any, ...]) -> Member:
    """With its terms under today's texts. Version 0.1 wrote `x**2` as `square(x)`."""
    labelled = with_labels(member.formulas, classes)

    def text(old: str) -> str:
        for label, formula in labelled.items() if "square(" in old else ():
            if old.startswith(label):
                with suppress(InputError):  # One class's label may begin with another's.
                    return label + write(parse(old.removeprefix(label), definitions(formula.tree)))
        return old

    terms = {text(old): amount for old, amount in member.importance.terms.items()}
    return member._replace(importance=member.importance._replace(terms=terms))


def document_of(model: Contents) -> dict[str, Any]:
    optional = {
        "limits": model.limits and dict(zip(("low", "high"), model.limits, strict=True)),
        "quantile": model.objective.quantile,
        "classes": [c if isinstance(c, int | float) else str(c) for c in model.classes],
        "monotonic": dict(model.monotonic),
        **model.conventions._asdict(),
        "fingerprint": model.fingerprint,
    }
    return {
        "method": model.method,
        "target": model.target,
        "loss": model.loss,
        "link": model.link,
        **{key: value for key, value in optional.items() if value},
        "formulas": list(map(str, model.formulas)),
        "columns": [column.to_record() for column in _stored_columns(model)],
        "front": [member.to_record() for member in model.front],
    }


def fields_of(document: dict[str, Any]) -> dict[str, Any]:
    columns = tuple(map(Column.from_record, field(document, "columns", list)))
    counts = Counter(column.name for column in columns)
    kinds = {(column.name, bool(column.levels)) for column in columns if counts[column.name] == 1}
    classes = tuple(field(document, "classes", list)) if "classes" in document else ()
    if len({*map(type, classes)} - {str, int, float, bool}) or len(set(classes)) != len(classes):
        raise InputError("it is damaged: 'classes' must be distinct texts or numbers")

    def formulas(record: Any) -> tuple[Formula, ...]:
        parsed = tuple(map(Formula.parse, items(record, "formulas", str)))
        if len(parsed) != (len(classes) if len(classes) > 2 else 1) or len(classes) == 1:
            raise InputError(
                "it is damaged: 'formulas' must hold one formula, or one for each class"
            )
        leaves = [leaf for formula in parsed for leaf in formula.leaves]
        if unknown := [x.name for x in leaves if (x.name, x.reading == "equals") not in kinds]:
            raise InputError(f"it is damaged: a formula uses the unlisted {format_names(unknown)}")
        return parsed

    def member(record: Any) -> Member:
        return _respelled(Member.from_record(record, formulas), classes)

    signs = field(document, "monotonic", dict) if "monotonic" in document else {}
    limits = field(document, "limits", dict) if document.get("link") == "clip" else None
    return {
        "formulas": formulas(document),
        "columns": columns,
        "front": tuple(map(member, field(document, "front", list))),
        **{key: field(document, key, str) for key in ("target", "method", "loss")},
        "limits": None
        if limits is None
        else (field(limits, "low", float), field(limits, "high", float)),
        "quantile": field(document, "quantile", float) if "quantile" in document else 0.5,
        "classes": classes,
        "conventions": _conventions(document),
        "fingerprint": fingerprint.checked(
            field({"fingerprint": ""} | document, "fingerprint", str)
        ),
        "monotonic": {name: field(signs, name, int) for name in signs},
    }


def check(model: Contents, document: dict[str, Any]) -> None:
    if model.loss not in LOSSES or LOSSES[model.loss].is_for_classes != bool(model.classes):
        raise InputError(f"its loss {model.loss[:40]!r} is unknown, or does not suit its target")
    if (link := field(document, "link", str)) != model.link:
        raise InputError(f"its link {link[:40]!r} is unknown, or does not suit its loss")
