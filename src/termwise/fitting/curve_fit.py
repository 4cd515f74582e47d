"""Formulas that the user writes, with named constants to fit, as in `a*exp(-k*t)`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from termwise.data.dataset import Dataset
from termwise.errors import InputError
from termwise.formula import Formula
from termwise.formula.features import Variable
from termwise.formula.parser import parse
from termwise.formula.tree import Constant, Tree, substitute
from termwise.model import Model
from termwise.model.member import Estimate
from termwise.optimise.multistart import fit_named, named_optimiser
from termwise.optimise.standard_errors import estimates
from termwise.tables.dialect import normalise_name
from termwise.tables.table import as_table, format_names

MOST_CONSTANTS = 30


def adapted(formula: Formula, data: Dataset) -> tuple[Formula, list[str]]:
    """The formula in the search's variables, and the names that are left, as free constants."""
    own = list(map(Variable.of, data.problem.names))
    columns = {normalise_name(c.name): c for c in data.columns}
    exact = {c.name: c for c in data.columns}
    trees: dict[Any, Tree] = {}
    free = []
    for leaf in formula.leaves:
        # A single letter in another case is another name, as T and t are.
        column = exact.get(leaf.name) or (
            len(leaf.name) > 1 and columns.get(normalise_name(leaf.name))
        )
        if not column:
            alike = get_close_matches(leaf.name, data.names, 1, 0.8) if len(leaf.name) > 3 else []
            if leaf.reading or alike or leaf.name == data.target:
                hint = f"; did you mean {alike[0]!r}?" if alike else ""
                raise InputError(f"in {formula}, {leaf.name!r} is not an input column{hint}")
            free.append(leaf.name)
            continue
        wanted, mine = leaf._replace(name=column.name), [x for x in own if x.name == column.name]
        if wanted in mine:
            trees[leaf.key] = (wanted,)
        elif mine and not leaf.is_test and not mine[0].is_test:
            trees[leaf.key] = (mine[0],)
        elif (
            leaf.reading == "equals" and len(column.levels) == 2 and leaf.argument in column.levels
        ):
            trees[leaf.key] = (Constant(1.0), *mine, "sub")
        elif leaf.reading == "missing" and not column.levels:
            trees[leaf.key] = (Constant(0.0),)
        else:
            state = column if mine else "set aside"
            raise InputError(f"{Formula((leaf,))} does not suit {column.name!r}, which is {state}")
    if len(free) > MOST_CONSTANTS:
        raise InputError(f"a formula may have at most {MOST_CONSTANTS} free constants")
    return Formula(substitute(formula.tree, trees)), free


def columns_in(form: Formula, names: Sequence[str]) -> list[str]:
    """The columns that the formula names or nearly names, or one if there are none."""
    near = {match for name in form.variables for match in get_close_matches(name, names, 1, 0.8)}
    wanted = set(map(normalise_name, form.variables))
    return [name for name in names if normalise_name(name) in wanted or name in near] or list(
        names[:1]
    )


def read_form(text: Any, defined: tuple[str, ...] = ()) -> Formula:
    if not isinstance(text, str | Formula):
        raise InputError(f"a formula is given as text, such as 'a*exp(-k*t)', not as {text!r}")
    return Formula(parse(str(text), defined))


@dataclass(frozen=True)
class FittedConstants:
    """What `fit_constants` gives. An error is None where others can stand in for a constant."""

    constants: dict[str, float]
    standard_errors: dict[str, float | None]
    model: Model

    @property
    def formula(self) -> Formula:
        return self.model.formula

    def __str__(self) -> str:
        errors = self.standard_errors
        lines = (
            f"{name} = {Estimate(value, errors[name])}" for name, value in self.constants.items()
        )
        return "\n".join([str(self.model), "", *lines])


def fit_form(
    text: Any, data: Dataset, initial: Mapping[str, float] | None = None
) -> FittedConstants:
    form, names = adapted(read_form(text), data)
    if unknown := [name for name in initial or () if name not in names]:
        raise InputError(f"the formula has no free constant {format_names(unknown)}")
    if not 0 < len(names) < (rows := len(data.problem.y)):
        raise InputError(
            "the formula needs a name that is not a column, and fewer such names than rows"
        )
    formula, values = fit_named(form, names, data.problem, initial)
    member = data.member(formula)
    if not np.isfinite(member.error):
        raise InputError("no constants were found with which it is defined on every row")
    member = member._replace(
        constants=estimates(named_optimiser(form, names, data.problem), values, rows)
    )
    errors = [estimate.standard_error for estimate in member.constants]
    return FittedConstants(
        dict(zip(names, values.tolist(), strict=True)),
        dict(zip(names, errors, strict=True)),
        data.model("given", member, [member]),
    )


def fit_constants(
    formula: str | Formula,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    initial: Mapping[str, float] | None = None,
) -> FittedConstants:
    """Least-squares values of the names in `formula` that are not columns of `X`.

    Many starting points are tried, so `initial` values are needed only to pick one optimum of many.
    """
    table, form = as_table(X), read_form(formula)
    target = str(getattr(y, "name", None) or "y")
    data = Dataset.of(
        table, y, target, sample_weight, use=columns_in(form, table.names), whole=True
    )
    return fit_form(form, data, initial)
