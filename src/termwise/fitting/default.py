"""Fits a Model by the default search."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np

from termwise.fitting import classes
from termwise.fitting.dataset import Dataset
from termwise.fitting.demands import Demands
from termwise.fitting.finishing import FRONT_ROWS, Finisher, finishing_seconds
from termwise.fitting.fronts import assemble, largest_within
from termwise.fitting.guesses import Guess, fit_guesses, gather_guesses
from termwise.fitting.laws import LawFinder
from termwise.fitting.resources import Resources
from termwise.fitting.uncertainty import estimates
from termwise.formula import Formula
from termwise.model import Member, Model
from termwise.model.domain import MARGIN
from termwise.search.default.budget import Budget
from termwise.search.default.driver import Outcome, Search, Task, compile_search
from termwise.search.default.recipe import RECIPE, Recipe
from termwise.search.default.settings import Settings
from termwise.search.default.stages import Means
from termwise.search.journal import Journal
from termwise.search.problem import Problem
from termwise.search.rescaling import Rescaling


def _journal(demands: Demands, resources: Resources, guesses: object) -> Journal:
    if resources.checkpoint is None:
        return Journal()
    data = demands.data
    facts = (
        version("termwise"),
        demands.settings,
        data.objective,
        resources.seed,
        data.columns,
        guesses,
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
        guesses: Sequence[Guess],
        groups: np.ndarray | None,
    ) -> Search:
        data, settings = self.demands.data, self.demands.settings
        starts = fit_guesses(guesses, problem, self.demands)
        # A user who guesses at a wave may well mean a fast one.
        is_wavy = any(g.is_the_users and {"sin", "cos"} & {*g.formula.tree} for g in guesses)
        signs = [(problem.names.index(key), sign) for key, sign in self.demands.signs.items()]
        task = Task(
            rescaling.problem(problem),
            groups,
            # The search's margin is a little wider, to leave room for rounding the constants.
            rescaling.apply(np.array(list(data.ranges(1.05 * MARGIN).values()))),
            rescaling.apply(np.array(list(data.ranges(0).values()))),
            # Given more nodes than rows, the search would find a formula for any target.
            min(settings.max_size, max([len(problem.y) + 2, *(start.size for start in starts)])),
            settings.grammar,
            np.array(signs, np.int64).reshape(-1, 2),
            list(map(rescaling.rescaled, starts)),
            self.recipe._replace(turns=1e4) if is_wavy else self.recipe,
            self.resources.device,
        )
        return Search(task, self.means, self.resources.seed)

    def formulas(
        self, raw: Problem, guesses: Sequence[Guess], groups: np.ndarray | None
    ) -> tuple[Formula, list[Formula], bool]:
        """The default formula, the others, and whether the default is a law."""
        data, budget = self.demands.data, self.means.budget
        raw = replace(raw, calls=self.demands.settings.grammar.calls)
        problem = data.objective.posed(raw)
        finisher = Finisher(self.demands, data.objective.posed(raw, final=True))
        rescaling = Rescaling.of(problem)
        search = self._search(problem, rescaling, guesses, groups)
        outcome = search.scout()
        laws = LawFinder(search, finisher, rescaling, outcome)
        if laws.applies:
            laws.hunt(outcome)
        if not laws.is_settled:
            outcome = search.run()
            if laws.applies and laws.is_near(outcome):
                laws.hunt(outcome)
        if lesson := search.lesson:
            lesson = replace(lesson, columns=rescaling.original(lesson.columns))
            finisher = Finisher(self.demands, lesson)
        grace = budget.elapsed + 0.3
        restored = Outcome(list(map(rescaling.restore, outcome.formulas)), outcome.chosen)
        size, front = finisher.front(
            restored, lambda: budget.elapsed > (grace if budget.interrupted else budget.seconds)
        )
        front = front or [finisher.finish(Formula.parse("1")) or Formula.parse("0")]
        if law := laws.winner(front):
            return law, front, True
        return largest_within(front, size), front, False

    def single(self, guesses: Sequence[Guess]) -> tuple[Member, list[Member]]:
        data, budget = self.demands.data, self.means.budget
        chosen, others, is_law = self.formulas(data.problem, guesses, data.groups)
        finisher = Finisher(self.demands, data.objective.posed(data.problem, final=True))
        others = [formula for formula in others if formula is not chosen]
        seconds = 0 if budget.interrupted else budget.seconds - budget.elapsed
        chosen = finisher.on_every_row(chosen, seconds, is_law)
        # In these cases a smaller member's lower training error does not make it the better one.
        insist = is_law or data.whole is not None or bool(data.classes)
        default, front = assemble(data.member(chosen), map(data.member, others), insist)
        few = finisher.problem.rows(slice(None, None, len(data.problem.y) // 8192 + 1))

        def estimated(member: Member) -> Member:
            problem, rows = few, min(len(data.problem.y), FRONT_ROWS)
            if member is default:
                problem, rows = finisher.problem, data.total_rows
            return member._replace(constants=estimates(member.formula, problem, rows))

        return default, list(map(estimated, front))


def fit_default(
    data: Dataset,
    settings: Settings,
    resources: Resources,
    recipe: Recipe = RECIPE,
    earlier: Model | None = None,
) -> tuple[Model, Budget]:
    """The model, and the budget as spent, which says whether Ctrl-C cut the search short."""
    demands = Demands(data, settings)
    monotonic, guesses = demands.monotonic, gather_guesses(demands, earlier)
    data.objective.check(data.problem.y, data.target)
    journal = _journal(demands, resources, guesses)
    with resources.crew() as crew:
        compile_search()
        rows = len(data.problem.y)
        budget = Budget(settings, rows, searches=max(len(guesses) - 1, 1))
        budget.reserve = min(finishing_seconds(data, settings.max_size), budget.seconds / 4)
        fit = _Fit(demands, Means(crew, budget, journal, resources.progress), resources, recipe)
        with budget.interruptible():
            if len(guesses) == 1:
                default, front = fit.single(guesses[0])
            else:
                default, front = classes.fit_each(
                    demands,
                    budget,
                    lambda k, problem, groups: fit.formulas(problem, guesses[k], groups)[:2],
                )
    if budget.interrupted:
        journal.write()
    elif resources.checkpoint:
        resources.checkpoint.unlink(missing_ok=True)
    return replace(data.model("termwise", default, front), monotonic=monotonic), budget
