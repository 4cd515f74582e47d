"""Fits a Model by the default search."""

import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np

from termwise.errors import DataWarning, InputError
from termwise.fitting import classes
from termwise.fitting.dataset import Dataset
from termwise.fitting.demands import Demands
from termwise.fitting.finishing import Finisher, finishing_seconds
from termwise.fitting.forms import Form, adapted, read_form
from termwise.fitting.fronts import assemble, largest_within
from termwise.fitting.laws import LawFinder
from termwise.fitting.rescaling import Rescaling
from termwise.fitting.resources import Resources
from termwise.fitting.uncertainty import estimates
from termwise.formula import Formula
from termwise.model import Member, Model
from termwise.search.default.budget import Budget
from termwise.search.default.driver import Outcome, Search, Task, compile_search
from termwise.search.default.recipe import RECIPE, Recipe
from termwise.search.default.region import MARGIN
from termwise.search.default.settings import Settings
from termwise.search.default.stages import Means
from termwise.search.journal import Journal
from termwise.search.problem import Problem


def _forms(demands: Demands, earlier: Model | None) -> list[list[tuple[Formula, list[str]]]]:
    """For each of the model's formulas: guesses and earlier ones, with their free constants."""
    data, settings = demands.data, demands.settings
    texts = [settings.guesses] if isinstance(settings.guesses, str | Formula) else settings.guesses
    guesses = [adapted(read_form(text, settings.grammar.calls), data) for text in texts or ()]
    for guess, _ in guesses:
        if not demands.fits(guess):
            raise InputError(f"the guess {guess} breaks max_size, operators or max_nesting")
    count = len(data.classes) if len(data.classes) > 2 else 1
    if earlier and (earlier.link != data.link or len(earlier.formulas) != count):
        raise InputError("a warm start needs a model with the same link and classes")
    forms = [list(guesses) for _ in range(count)]
    for member in earlier.front if earlier else ():
        for mine, formula in zip(forms, member.formulas, strict=True):
            formula, absent = adapted(formula, data)
            if absent:
                raise InputError(f"a warm start needs the column {absent[0]!r}")
            mine += [(formula, [])] * demands.fits(formula)
    return forms


def _journal(demands: Demands, resources: Resources, forms: object) -> Journal:
    if resources.checkpoint is None:
        return Journal()
    data = demands.data
    facts = (
        version("termwise"),
        demands.settings,
        data.objective,
        resources.seed,
        data.columns,
        forms,
    )
    digest = hashlib.sha256(repr(facts).encode())
    for array in (data.problem.columns, data.problem.y, data.problem.weights, data.groups):
        digest.update(b"" if array is None else array.tobytes())
    return Journal(resources.checkpoint, digest.digest())


@dataclass(frozen=True)
class _Fit:
    demands: Demands
    means: Means
    resources: Resources
    recipe: Recipe

    def _search(
        self,
        problem: Problem,
        rescaling: Rescaling,
        forms: Sequence[tuple],
        groups: np.ndarray | None,
    ) -> Search:
        data, settings = self.demands.data, self.demands.settings
        trial = replace(problem, loss=problem.loss.following(problem.y, 0.0)).rows(
            slice(None, None, len(problem.y) // 2000 + 1)
        )
        guesses = [Form(formula, names, trial) for formula, names in forms]
        fitted = [form.filled(form.fit()) for form in guesses]
        for form, formula in zip(guesses, fitted, strict=True):
            if form.names and not self.demands.is_safe(formula):
                message = (
                    f"the guess {form.formula} may be undefined near the data, or break a "
                    "constraint, so it is kept only if it proves to be a law"
                )
                warnings.warn(message, DataWarning, stacklevel=2)
        is_wavy = any(form.names and {"sin", "cos"} & {*form.formula.tree} for form in guesses)
        signs = [(problem.names.index(key), sign) for key, sign in self.demands.signs.items()]
        task = Task(
            rescaling.problem(replace(problem, calls=settings.grammar.calls)),
            groups,
            # The search's margin is a little wider, to leave room for rounding the constants.
            rescaling.apply(np.array(list(data.ranges(1.05 * MARGIN).values()))),
            rescaling.apply(np.array(list(data.ranges(0).values()))),
            # Given more nodes than rows, the search would find a formula for any target.
            min(settings.max_size, max([len(problem.y) + 2, *(f.formula.size for f in guesses)])),
            settings.grammar,
            np.array(signs, np.int64).reshape(-1, 2),
            list(map(rescaling.rescaled, fitted)),
            self.recipe._replace(turns=1e4) if is_wavy else self.recipe,
            self.resources.device,
        )
        return Search(task, self.means, self.resources.seed)

    def formulas(
        self, raw: Problem, forms: Sequence[tuple], groups: np.ndarray | None
    ) -> tuple[Formula, list[Formula], bool]:
        """The default formula, the others, and whether the default is a law."""
        data, budget = self.demands.data, self.means.budget
        raw = replace(raw, calls=self.demands.settings.grammar.calls)
        problem, finisher = (
            data.objective.posed(raw),
            Finisher(self.demands, data.objective.posed(raw, final=True)),
        )
        rescaling = Rescaling.of(problem)
        search = self._search(problem, rescaling, forms, groups)
        outcome = search.scout()
        laws = LawFinder(search, finisher, rescaling, outcome)
        if laws.applies:
            laws.hunt(outcome)
        if not laws.is_settled:
            outcome = search.run()
            if laws.applies and laws.is_near(outcome):
                laws.hunt(outcome)
        if lesson := search.lesson:
            finisher = replace(
                finisher, problem=replace(lesson, columns=rescaling.original(lesson.columns))
            )
        grace = budget.elapsed + 0.3
        restored = Outcome(list(map(rescaling.restore, outcome.formulas)), outcome.chosen)
        size, front = finisher.front(
            restored, lambda: budget.elapsed > (grace if budget.interrupted else budget.seconds)
        )
        front = front or [finisher.finish(Formula.parse("1")) or Formula.parse("0")]
        if law := laws.winner(front):
            return law, front, True
        return largest_within(front, size), front, False

    def single(self, forms: Sequence[tuple]) -> tuple[Member, list[Member]]:
        data, budget = self.demands.data, self.means.budget
        chosen, others, is_law = self.formulas(data.problem, forms, data.groups)
        finisher = Finisher(self.demands, data.objective.posed(data.problem, final=True))
        others = [formula for formula in others if formula is not chosen]
        seconds = 0 if budget.interrupted else budget.seconds - budget.elapsed
        chosen = finisher.on_every_row(chosen, seconds, is_law)
        is_sampled = data.whole is not None
        default, front = assemble(
            data.member(chosen),
            map(data.member, others),
            is_law or is_sampled or bool(data.classes),
        )
        rows = data.whole.rows if data.whole else len(data.problem.y)
        few = finisher.problem.rows(slice(None, None, len(data.problem.y) // 8192 + 1))

        def estimated(member: Member) -> Member:
            if member is default:
                return member._replace(constants=estimates(member.formula, finisher.problem, rows))
            return member._replace(
                constants=estimates(member.formula, few, min(len(data.problem.y), 16_384))
            )

        return estimated(default), list(map(estimated, front))


def fit_default(
    data: Dataset,
    settings: Settings,
    resources: Resources,
    recipe: Recipe = RECIPE,
    earlier: Model | None = None,
) -> tuple[Model, Budget]:
    """The model, and the budget as spent, which says whether Ctrl-C cut the search short."""
    demands = Demands(data, settings)
    monotonic, forms = demands.monotonic, _forms(demands, earlier)
    data.objective.check(data.problem.y, data.target)
    journal = _journal(demands, resources, forms)
    with resources.crew() as crew:
        compile_search()
        rows = len(data.problem.y)
        budget = Budget(settings, rows, searches=max(len(forms) - 1, 1))
        seconds = finishing_seconds(min(rows, 32_768), settings.max_size)
        budget.reserve = min(
            seconds + 2e-7 * (data.whole.rows if data.whole else 0) * 3, budget.seconds / 4
        )
        fit = _Fit(demands, Means(crew, budget, journal, resources.progress), resources, recipe)
        with budget.interruptible():
            if len(forms) == 1:
                default, front = fit.single(forms[0])
            else:
                default, front = classes.fit_each(
                    demands,
                    budget,
                    lambda k, problem, groups: fit.formulas(problem, forms[k], groups)[:2],
                )
    if budget.interrupted:
        journal.write()
    elif resources.checkpoint:
        resources.checkpoint.unlink(missing_ok=True)
    return replace(data.model("termwise", default, front), monotonic=monotonic), budget
