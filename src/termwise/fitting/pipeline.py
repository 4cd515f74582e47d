"""Fits a Model by the default search. `Pipeline.formulas` is the whole of it, step by step."""

import hashlib
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np

from termwise.data.dataset import Dataset
from termwise.errors import DataWarning, InputError
from termwise.fitting import multiclass
from termwise.fitting.guesses import Guess, fit_guesses, gather_guesses
from termwise.fitting.laws import as_law, as_seeds, finished_law
from termwise.fitting.postprocess import Postprocessor, finishing_seconds
from termwise.formula import Formula
from termwise.model import Member, Model
from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.runtime.checkpoint import Checkpoint
from termwise.runtime.context import RunContext
from termwise.runtime.resources import Resources
from termwise.search.annealing import PLAIN, Annealer, Hyperparameters, SearchResult, compile_search
from termwise.search.constraints import Constraints, monotonic_signs
from termwise.search.laws import find_law
from termwise.search.plain import is_plain
from termwise.search.settings import Settings
from termwise.selection.description_length import description_length
from termwise.selection.pareto import largest_within, pareto_front

_FAST_WAVES = 1e4
"""The periods allowed once the user has guessed at a wave, who may well mean a fast one."""
_FREE_TRIAL_SHARE, _ADVICE_ROWS, _FAR_BETTER = 0.06, 4096, 0.8
"""The budget of a trial without plainness, and the share of the error that is worth a remark."""


@dataclass(frozen=True)
class Pipeline:
    data: Dataset
    constraints: Constraints
    context: RunContext
    seed: int
    hyperparameters: Hyperparameters
    seeks_laws: bool

    def formulas(
        self, rows: Problem, guesses: Sequence[Guess], groups: np.ndarray | None
    ) -> tuple[Formula, list[Formula], bool]:
        """The default formula, the front, and whether the default is a law."""
        data, constraints, context = self.data, self.constraints, self.context
        random, tuning = np.random.default_rng(self.seed), self.hyperparameters
        rows = replace(rows, calls=constraints.grammar.calls)
        problem, final = rows.under(data.objective), rows.under(data.objective, final=True)
        postprocessor = Postprocessor(constraints, final, data.examples)

        starts = fit_guesses(guesses, problem, constraints)
        if any(guess.is_the_users and {"sin", "cos"} & {*guess.formula.tree} for guess in guesses):
            tuning = tuning._replace(max_periods=_FAST_WAVES)
        annealer = Annealer(problem, constraints, starts, context, random, tuning)
        result, advice = annealer.pilot_run(), ""

        found = None
        if self.seeks_laws:
            found = find_law(final, constraints, starts, result, context, random)
        law = found and as_law(found, constraints)
        # Among repeated measurements, an inexact law must be as short as validation allows.
        is_final = bool(law and (law.is_exact or groups is None))

        advises = self.seeks_laws and constraints.is_plain and final.loss.is_in_target_units
        share = 1 - _FREE_TRIAL_SHARE if advises else 1.0
        if not (found and found.is_settled and law and is_final and law.beats(result.formulas)):
            result = annealer.run(groups, as_seeds(found, constraints), share)
            if advises and not annealer.is_exact:
                advice = self._advice(problem, result, random)

        size, front = postprocessor.front(result, context.budget)
        if (
            law
            and (is_final or law.formula.size <= size)
            and (best := law.best_of(front, constraints))
        ):
            return finished_law(best, postprocessor), front, True
        if advice:
            warnings.warn(advice, DataWarning, stacklevel=2)
        return largest_within(front, size), front, False

    def _advice(self, problem: Problem, plain: SearchResult, random: np.random.Generator) -> str:
        """A line for the user, if a brief free search from the plain formula does far better."""
        chosen, free = plain.formulas[plain.chosen], replace(self.constraints, is_plain=False)
        trial = Annealer(
            problem, free, [chosen], self.context, random, Hyperparameters()
        ).refine_guess()
        rows = problem.rows(slice(None, None, len(problem.y) // _ADVICE_ROWS + 1))
        ours, theirs = (description_length(f, rows) for f in (chosen, trial.formulas[trial.chosen]))
        share = math.exp(min(theirs[1] - ours[1], 0) / len(rows.y))
        if share < _FAR_BETTER and sum(theirs) < sum(ours):
            gain = f"may cut the error by {1 - share:.0%}"
            return f'style="free" (--style free) {gain}, in a form that is harder to read'
        return ""

    def members(self, guesses: Sequence[Guess]) -> tuple[Member, list[Member]]:
        """For a model of one formula: its default member, and its front."""
        data, budget = self.data, self.context.budget
        chosen, others, is_law = self.formulas(data.problem, guesses, data.groups)
        final = data.problem.under(data.objective, final=True)
        postprocessor = Postprocessor(self.constraints, final, data.examples)
        others = [formula for formula in others if formula is not chosen]
        seconds = 0 if budget.interrupted else budget.seconds - budget.elapsed
        chosen = postprocessor.on_every_row(chosen, data, seconds, is_law)
        # In these cases a smaller member's lower training error does not make it the better one.
        insist = is_law or data.whole is not None or bool(data.classes)
        default, front = pareto_front(data.member(chosen), map(data.member, others), insist)
        return default, postprocessor.with_standard_errors(front, default, data.total_rows)


def _checkpoint(data: Dataset, resources: Resources, *options: object) -> Checkpoint:
    if resources.checkpoint is None:
        return Checkpoint()
    facts = version("termwise"), data.objective, data.columns, resources.seed, options
    digest = hashlib.sha256(repr(facts).encode())
    for array in (data.problem.columns, data.problem.y, data.problem.weights, data.groups):
        digest.update(b"" if array is None else array.tobytes())
    return Checkpoint(resources.checkpoint, digest.digest())


def fit_default(
    data: Dataset,
    settings: Settings,
    resources: Resources,
    earlier: Model | None = None,
    hyperparameters: Hyperparameters | None = None,
    seeks_laws: bool = True,
) -> tuple[Model, Budget]:
    """The model, and the budget as spent, which says whether Ctrl-C cut the search short."""
    monotonic = monotonic_signs(settings.monotonic_cst, data.columns)
    if monotonic and len(data.classes) > 2:
        raise InputError("monotonic_cst needs two classes or a regression")
    constraints = Constraints(
        settings.max_size,
        settings.grammar,
        monotonic,
        data.columns,
        data.problem.names,
        settings.style == "plain",
    )
    guesses = gather_guesses(data, settings.guesses, constraints, earlier)
    if constraints.is_plain and not all(is_plain(guess.formula) for guess in guesses[0]):
        warnings.warn(
            'a guess is not plain, so the fit takes style="free"', DataWarning, stacklevel=2
        )
        constraints = replace(constraints, is_plain=False)
    data.objective.check(data.problem.y, data.target)
    checkpoint = _checkpoint(data, resources, settings, guesses)
    with resources.executor(compile_search) as executor:
        compile_search()
        searches = max(len(guesses) - 1, 1)
        budget = Budget(settings.max_iter, settings.max_time, len(data.problem.y), searches)
        budget.reserve = min(finishing_seconds(data, settings.max_size), budget.seconds / 4)
        context = RunContext(executor, budget, checkpoint, resources.progress)
        tuning = hyperparameters or (PLAIN if constraints.is_plain else Hyperparameters())
        pipeline = Pipeline(data, constraints, context, resources.seed, tuning, seeks_laws)
        with budget.interruptible():
            if len(guesses) == 1:
                default, front = pipeline.members(guesses[0])
            else:
                default, front = multiclass.fit_each(
                    data,
                    constraints,
                    budget,
                    lambda k, rows, groups: pipeline.formulas(rows, guesses[k], groups)[:2],
                )
    if budget.interrupted:
        checkpoint.write()
    elif resources.checkpoint:
        resources.checkpoint.unlink(missing_ok=True)
    return replace(data.model("termwise", default, front), monotonic=monotonic), budget
