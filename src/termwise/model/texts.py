"""A Model as text: for people to read, and as source code."""

from dataclasses import replace
from typing import Any

from termwise.errors import InputError
from termwise.formula.export import export
from termwise.formula.export.printer import Job
from termwise.formula.printer import write_name, write_terms
from termwise.formula.tree import Constant, Tree, definitions
from termwise.losses import CLASSIFICATION, Objective
from termwise.model.contents import Contents
from termwise.model.contributions import Importance
from termwise.model.figures import percentage
from termwise.model.links import likeliest_tree, probability_tree
from termwise.model.odds import odds_ratios
from termwise.model.scorecard import scorecard
from termwise.tables.table import format_names


def headings(model: Contents) -> list[str]:
    """What each formula gives."""
    target = write_name(model.target)
    if model.classes:
        labels = model.classes if model.link == "softmax" else model.classes[1:]
        return [f"log-odds({target} is {label})" for label in labels]
    return [f"log({target})" if model.link == "exp" else target]


def remarks(model: Contents) -> list[str]:
    """What a reader must know besides the formulas."""
    found = []
    kind = model.objective.kind
    if kind.takes_quantile:
        found.append(f"it is the {model.quantile:g} quantile")
    elif model.objective not in (Objective(), CLASSIFICATION):
        found.append(f"fitted under the loss {model.loss}")
    if model.link == "softmax":
        found.append("each class's probability is in proportion to exp(log-odds)")
    for word, sign in (("falls", 1), ("rises", -1)):
        if names := [name for name, own in model.monotonic.items() if own == sign]:
            found.append(
                f"it never {word} as {format_names(names)} rises within the training range"
            )
    if model.member and model.member.calibration:
        unit = {1: " times the prediction", 0.5: " times its square root"}
        found.append(model.member.calibration.remark(unit.get(kind.interval_power, "")))
    return found


def _equation(heading: str, tree: Tree, shares: dict[Tree, float]) -> list[str]:
    rows = [
        (f"    {line}" if k else f"{heading} = {line}", shares.get(term))
        for k, (line, term) in enumerate(write_terms(tree))
    ]
    width = max((len(line) for line, share in rows if share is not None), default=0)
    return [
        line if share is None else f"{line:<{width}}  # {percentage(share)}" for line, share in rows
    ]


def described(model: Contents, importance: Importance | None = None) -> str:
    """Given the importances, each term has its share beside it."""
    lines = []
    for heading, (label, formula) in zip(headings(model), model.labelled.items(), strict=True):
        shares = importance.shares(label, formula) if importance else {}
        lines += _equation(heading, formula.tree, shares)
    meanings = definitions(sum((formula.tree for formula in model.formulas), ()))
    meanings += [
        f"{write_name(c.name)} is in days since {c.origin}" for c in model.used if c.origin
    ]
    lines += [f"  where {meaning}" for meaning in meanings]
    return "\n".join(lines + [f"  ({remark})" for remark in remarks(model)])


def explained(model: Contents, importance: Importance | None) -> str:
    """As the commands print it: with the terms' shares, and a classifier's odds ratios."""
    return "\n\n".join(filter(None, [described(model, importance), odds_ratios(model)]))


def _class_number(model: Contents, label: Any) -> int:
    """Without a label, the second class."""
    labels = list(map(str, model.classes))
    if label is not None and str(label) not in labels:
        raise InputError(
            f"{label!r} is not one of the model's classes: {format_names(labels) or 'none'}"
        )
    return 1 if label is None else labels.index(str(label))


def _prediction(model: Contents, label: Any) -> tuple[Tree, str]:
    """The tree with the link in it, and what it gives."""
    trees, labels = [formula.tree for formula in model.formulas], list(map(str, model.classes))
    chosen = _class_number(model, label)
    if not labels:
        return (*trees[0], "exp") if model.link == "exp" else trees[0], model.target
    if label is None and len(labels) > 2:
        numbers = ", ".join(f"{k} for {name}" for k, name in enumerate(labels))
        return likeliest_tree(trees), f"{model.target} ({numbers})"
    trees = [(Constant(0.0),)] * (len(labels) == 2) + trees
    return probability_tree(trees, chosen), f"P({model.target} is {labels[chosen]})"


def exported(model: Contents, language: str, label: Any) -> str:
    if language.lower() == "scorecard":
        return scorecard(model, _class_number(model, label))
    tree, target = _prediction(model, label)
    names = [column.name for column in model.used]
    origins = {column.name: column.origin for column in model.used if column.origin}
    levels = {column.name: column.levels for column in model.columns if column.levels}
    job = Job(tree, names, model.ranges, target, model.limits, origins, remarks(model), levels)
    return export(replace(job, has_decimal_commas=model.conventions.decimal == ","), language)
