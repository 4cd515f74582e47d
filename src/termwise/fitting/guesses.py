"""Formulas for the search to start from: the user's guesses, and an earlier model's front."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from termwise.data.dataset import Dataset
from termwise.errors import DataWarning, InputError
from termwise.fitting.curve_fit import adapted, read_form
from termwise.formula import Formula
from termwise.formula.tree import Constant, substitute
from termwise.model import Model
from termwise.optimise.multistart import fit_named
from termwise.problem import Problem
from termwise.search.constraints import Constraints

_ROWS = 2000


class Guess(NamedTuple):
    formula: Formula
    free: list[str]
    """The names of the constants to fit."""
    is_the_users: bool


def gather_guesses(
    data: Dataset, texts: Any, constraints: Constraints, earlier: Model | None
) -> list[list[Guess]]:
    """Those for each of the model's formulas, checked before the search."""
    texts = [texts] if isinstance(texts, str | Formula) else texts
    forms = [read_form(text, constraints.grammar.calls) for text in texts or ()]
    own = [Guess(*adapted(form, data), True) for form in forms]
    for guess in own:
        numbers = dict.fromkeys(guess.free, (Constant(1.0),))
        if not constraints.is_within_limits(Formula(substitute(guess.formula.tree, numbers))):
            raise InputError(f"the guess {guess.formula} breaks max_size, operators or max_nesting")
    count = len(data.classes) if len(data.classes) > 2 else 1
    if earlier and (earlier.link != data.link or len(earlier.formulas) != count):
        raise InputError("a warm start needs a model with the same link and classes")
    guesses = [list(own) for _ in range(count)]
    for member in earlier.front if earlier else ():
        for mine, formula in zip(guesses, member.formulas, strict=True):
            formula, absent = adapted(formula, data)
            if absent:
                raise InputError(f"a warm start needs the column {absent[0]!r}")
            if constraints.fits(formula):
                mine.append(Guess(formula, [], False))
    return guesses


def fit_guesses(
    guesses: Sequence[Guess], problem: Problem, constraints: Constraints
) -> list[Formula]:
    rows = problem.rows(slice(None, None, len(problem.y) // _ROWS + 1))
    rows, fitted = replace(rows, loss=rows.loss.rescaled_to(rows.y, 0.0)), []
    for guess in guesses:
        fitted.append(fit_named(guess.formula, guess.free, rows)[0])
        if guess.is_the_users and not constraints.is_safe(fitted[-1]):
            message = (
                f"the guess {guess.formula} may be undefined near the data, or break a "
                "constraint, so it is kept only if it proves to be a law"
            )
            warnings.warn(message, DataWarning, stacklevel=2)
    return fitted
