"""Formulas that the user writes, with named constants to fit, as in `a*exp(-k*t)`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
from termwise.optimise.standard_errors import standard_errors
from termwise.problem import Problem
from termwise.tables.dialect import normalise_name
from termwise.tables.table import as_table, format_names

MOST_CONSTANTS = 30
_DRAWS, _STARTS, _SCREENING_ROWS = 4000, 8, 200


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
class ParametricFormula:
    formula: Formula
    names: list[str]
    problem: Problem

    def filled(self, values: np.ndarray) -> Formula:
        numbers = {k: (Constant(v),) for k, v in zip(self.names, values.tolist(), strict=True)}
        return Formula(substitute(self.formula.tree, numbers))

    def _evaluate(self, formula: Formula, values: Any) -> np.ndarray:
        return formula.evaluate(self.problem.by_name | dict(zip(self.names, values, strict=True)))

    def residuals(self, values: Any) -> np.ndarray:
        """Signed roots of the deviances, and large where the formula is undefined."""
        problem = self.problem
        deviances, _, steps = problem.loss.step(
            problem.y, problem.shifted(self._evaluate(self.formula, values))
        )
        roots = np.sign(steps) * np.sqrt(problem.weights * deviances)
        return np.where(np.abs(roots) < 1e150, roots, 1e150)

    def slopes(self, values: np.ndarray) -> np.ndarray:
        roots = np.sqrt(self.problem.weights)
        return np.array([roots * self._evaluate(self.formula.diff(k), values) for k in self.names])

    def _starts(self, initial: Mapping[str, float]) -> np.ndarray:
        """Ones, and the best of many draws on the scales of the target and the columns."""
        random, problem = np.random.default_rng(0), self.problem
        ins = np.array(
            [np.abs(problem.by_name.get(x.key, 1)).mean() or 1 for x in self.formula.leaves]
        )
        out = np.abs(problem.y).mean() or 1
        scales = np.r_[np.ones(len(ins)), ins, 1 / ins, out / ins, np.full(len(ins), out)]
        shape = len(self.names), _DRAWS
        draws = random.choice(scales, shape) * random.lognormal(0, 1.2, shape)
        draws *= random.choice([1, 1, -1], shape)
        draws[:, 0] = 1.0
        for name, value in initial.items():
            draws[self.names.index(name)] = value
        residuals = self.residuals(draws[:, :, None])
        by_error = np.argsort(np.sum(residuals**2, axis=1), kind="stable")[:_STARTS]
        values = self._evaluate(self.formula, draws[:, :, None]) + 0 * residuals
        values -= values.mean(axis=1, keepdims=True)
        likeness = np.abs(values @ (problem.y - problem.y.mean())) / np.linalg.norm(values, axis=1)
        by_shape = np.argsort(-np.nan_to_num(likeness, posinf=0), kind="stable")[:_STARTS]
        starts = draws[:, np.r_[0, by_error, by_shape]].T
        return starts[np.sort(np.unique(starts, axis=0, return_index=True)[1])]

    def fit(self, initial: Mapping[str, float] | None = None) -> np.ndarray:
        from scipy.optimize import least_squares

        def descend(
            form: ParametricFormula, start: np.ndarray, **limits: float
        ) -> tuple[float, np.ndarray]:
            """In units of the start, so that the steps of the numerical derivative suit."""
            units, size = np.where(start == 0, 1, np.abs(start)), np.abs(form.problem.y).max() or 1
            found = least_squares(
                lambda x: np.clip(form.residuals(x * units) / size, -1e30, 1e30),
                start / units,
                x_scale="jac",
                **limits,
            )
            return found.cost, found.x * units

        if not self.names:
            return np.empty(0)
        rows = np.random.default_rng(0).permutation(len(self.problem.y))[:_SCREENING_ROWS]
        few = replace(self, problem=self.problem.rows(rows))
        with np.errstate(all="ignore"):
            trials = [descend(few, start, max_nfev=40) for start in few._starts(initial or {})]
            least = min(cost for cost, _ in trials)
            best = next(values for cost, values in trials if cost <= 1.0001 * least + 1e-25)
            return descend(self, best, ftol=1e-14, xtol=1e-14, gtol=1e-14)[1]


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
    form = ParametricFormula(*adapted(read_form(text), data), data.problem)
    if unknown := [name for name in initial or () if name not in form.names]:
        raise InputError(f"the formula has no free constant {format_names(unknown)}")
    if not 0 < len(form.names) < (rows := len(data.problem.y)):
        raise InputError(
            "the formula needs a name that is not a column, and fewer such names than rows"
        )
    values = form.fit(initial)
    member = data.member(form.filled(values))
    if not np.isfinite(member.error):
        raise InputError("no constants were found with which it is defined on every row")
    slopes = np.nan_to_num(form.slopes(values) / (member.error or 1.0))
    errors = standard_errors(slopes @ slopes.T, bool(member.error) * rows / (rows - len(values)))
    member = member._replace(constants=tuple(map(Estimate, values.tolist(), errors)))
    return FittedConstants(
        dict(zip(form.names, values.tolist(), strict=True)),
        dict(zip(form.names, errors, strict=True)),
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
