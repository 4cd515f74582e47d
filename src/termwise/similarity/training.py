"""Fits formulas to measures' values and people's scores.

Thirty pairs cannot choose among thirty measures. So the search is shown, besides the real pairs,
synthetic ones scored by a cautious linear model, which carry a fixed weight: they decide the
formula when the real pairs are few, and matter little when those are many.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from termwise.data.dataset import Dataset
from termwise.errors import InputError
from termwise.fitting.pipeline import fit_default
from termwise.fitting.syre import fit_syre
from termwise.model import Model
from termwise.problem import Problem
from termwise.runtime.resources import Resources
from termwise.search import syre
from termwise.search.settings import Settings
from termwise.search.synthetic import distil
from termwise.similarity.formulas import Formulas
from termwise.similarity.measures.catalogue import CATALOGUE, CORE, SURFACE
from termwise.validation import check_choice

MIN_PAIRS = 5
_PRIOR_PAIRS, _MADE_UP = 1000, 1500
"""The weight of the synthetic pairs, in real pairs, and the least number of them."""
_END_WEIGHT = 0.01
_EDITS = 12_000
_FALLBACK_SIZE = 11


def cautious_line(problem: Problem) -> Callable[[np.ndarray], np.ndarray]:
    """Ridge regression that leans towards the mean of the core measures, not towards nothing.

    The penalty is the one with the greatest marginal likelihood.
    """
    names, weights = list(map(str, problem.names)), problem.weights
    centre = np.average(problem.columns, axis=1, weights=weights)[:, None]
    # Built-in measures share a scale, so one that barely varies here must not be magnified.
    floors = np.array([0.2 if name in CATALOGUE else 1e-12 for name in names])
    context = np.array([name in CATALOGUE and CATALOGUE[name].is_context for name in names])
    scales = (np.maximum(problem.columns.std(axis=1), floors) * np.where(context, 4, 1))[:, None]
    core = np.array([name in CORE for name in names])

    def design(columns: np.ndarray) -> np.ndarray:
        standard = (columns - centre) / scales
        return np.vstack([standard, 10 * core @ standard / max(core.sum(), 1)]).T

    mean, roots = np.average(problem.y, weights=weights), np.sqrt(weights)
    y = (problem.y - mean) * roots
    left, sizes, right = np.linalg.svd(
        design(problem.columns) * roots[:, None], full_matrices=False
    )
    parts, penalties = left.T @ y, np.geomspace(1e-3, 1e4, 36)
    inflation = 1 + sizes**2 / penalties[:, None]
    unexplained = np.maximum(y @ y - (1 - 1 / inflation) @ parts**2, 1e-300)
    penalty = penalties[np.argmin(len(y) * np.log(unexplained) + np.log(inflation).sum(axis=1))]
    slopes = right.T @ (sizes * parts / (sizes**2 + penalty))
    return lambda columns: mean + design(columns) @ slopes


def _with_prior(problem: Problem, seed: int) -> Problem:
    line, rows, random = cautious_line(problem), len(problem.y), np.random.default_rng(seed)
    both = distil(
        problem, lambda made: line(made.columns), max(_MADE_UP, rows), _PRIOR_PAIRS / rows, random
    )
    # Two rows at the built-in measures' natural ends make the search keep formulas defined there.
    low, high = problem.columns.min(axis=1), problem.columns.max(axis=1)
    natural = np.array([name in CATALOGUE for name in problem.names])
    ends = np.c_[np.where(natural, 0, low), np.where(natural, np.maximum(high, 1), high)]
    return both.followed_by(Problem(problem.names, ends, line(ends), np.full(2, _END_WEIGHT)))


def problem_of(
    values: Mapping[str, np.ndarray], scores: np.ndarray, weights: np.ndarray
) -> Problem:
    return Problem(tuple(values), np.array(list(values.values())), scores, weights / weights.mean())


@dataclass(frozen=True)
class Trainer:
    method: str
    max_size: int
    resources: Resources

    def __post_init__(self) -> None:
        check_choice("method", self.method, "termwise", "syre", "syre-op")
        Settings(max_size=self.max_size)
        if self.method != "termwise" and self.max_size < 5:
            raise InputError("SyRe needs a max_size of at least 5")

    def _search(self, problem: Problem, max_size: int, edits: int) -> Model:
        data = Dataset.plain(problem, "score")
        padded = Dataset.plain(_with_prior(problem, self.resources.seed), "score")
        model, _ = fit_default(
            padded, Settings(max_size=max_size, max_iter=edits), self.resources, seeks_laws=False
        )
        return replace(model, front=tuple(data.member(member.formula) for member in model.front))

    def _main(self, problem: Problem) -> Model:
        if self.method == "termwise":
            return self._search(problem, self.max_size, _EDITS + 4 * len(problem.y))
        genes = min(syre.Settings.n_genes, (self.max_size - 5) // 2 * 2 + 1)
        settings = syre.Settings(n_genes=genes, evolve_precedence=self.method == "syre-op")
        return fit_syre(Dataset.plain(problem, "score"), settings, self.resources)[0]

    def __call__(self, problem: Problem, measures: list[str]) -> Formulas:
        """The main formula may use `measures`; the problem also has the surface measures."""

        def only(names: list[str], rows: np.ndarray) -> Problem:
            part = problem.only(names).rows(rows)
            return replace(part, weights=part.weights / part.weights.mean())

        known = np.isfinite(problem.columns).all(axis=0)
        if known.sum() < MIN_PAIRS:
            raise InputError(
                f"too few pairs: a fit needs {MIN_PAIRS} whose terms the taxonomy knows, "
                f"and there are {known.sum()} of {len(known)}"
            )
        limits = float(problem.y.min()), float(problem.y.max())
        main = replace(self._main(only(measures, known)), limits=limits)
        always = [name for name in problem.by_name if name in SURFACE or name not in CATALOGUE]
        # These mean the same for every pair, and the unknown pairs alone are too few to judge them.
        rows = np.ones_like(known)
        size = min(_FALLBACK_SIZE, self.max_size)
        return Formulas(main, self._search(only(always, rows), size, _EDITS // 6).formula)
