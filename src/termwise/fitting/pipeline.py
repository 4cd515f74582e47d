"""Fits a Model by the default search."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np

from termwise.data.dataset import Dataset
from termwise.fitting import multiclass
from termwise.fitting.guesses import Guess, fit_guesses, gather_guesses
from termwise.fitting.laws import LawFinder
from termwise.fitting.postprocess import FRONT_ROWS, Postprocessor, finishing_seconds
from termwise.formula import Formula
from termwise.model import Member, Model
from termwise.model.domain import MARGIN
from termwise.optimise.standard_errors import estimates
from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.runtime.checkpoint import Checkpoint
from termwise.runtime.resources import Resources
from termwise.search.annealing.driver import Search, SearchResult, Task, compile_search
from termwise.search.annealing.hyperparameters import HYPERPARAMETERS, Hyperparameters
from termwise.search.annealing.stages import RunContext
from termwise.search.constraints import Constraints
from termwise.search.rescaling import Rescaling
from termwise.search.settings import Settings
from termwise.selection.pareto import assemble, largest_within


def _checkpoint(constraints: Constraints, resources: Resources, guesses: object) -> Checkpoint:
    if resources.checkpoint is None:
        return Checkpoint()
    data = constraints.data
    facts = (
        version("termwise"),
        constraints.settings,
        data.objective,
        resources.seed,
        data.columns,
        guesses,
    )
    digest = hashlib.sha256(repr(facts).encode())
    for array in (data.problem.columns, data.problem.y, data.problem.weights, data.groups):
        digest.update(b"" if array is None else array.tobytes())
    return Checkpoint(resources.checkpoint, digest.digest())


@dataclass(frozen=True)
class _Fit:
    constraints: Constraints
    means: RunContext
    resources: Resources
    hyperparameters: Hyperparameters

    def _search(
        self,
        problem: Problem,
        rescaling: Rescaling,
        guesses: Sequence[Guess],
        groups: np.ndarray | None,
    ) -> Search:
        data, settings = self.constraints.data, self.constraints.settings
        starts = fit_guesses(guesses, problem, self.constraints)
        # A user who guesses at a wave may well mean a fast one.
        is_wavy = any(g.is_the_users and {"sin", "cos"} & {*g.formula.tree} for g in guesses)
        signs = [(problem.names.index(key), sign) for key, sign in self.constraints.signs.items()]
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
            self.hyperparameters._replace(max_periods=1e4) if is_wavy else self.hyperparameters,
            self.resources.device,
        )
        return Search(task, self.means, self.resources.seed)

    def formulas(
        self, raw: Problem, guesses: Sequence[Guess], groups: np.ndarray | None
    ) -> tuple[Formula, list[Formula], bool]:
        """The default formula, the others, and whether the default is a law."""
        data, budget = self.constraints.data, self.means.budget
        raw = replace(raw, calls=self.constraints.settings.grammar.calls)
        problem = data.objective.apply_to(raw)
        postprocessor = Postprocessor(self.constraints, data.objective.apply_to(raw, final=True))
        rescaling = Rescaling.of(problem)
        search = self._search(problem, rescaling, guesses, groups)
        outcome = search.pilot_run()
        laws = LawFinder(search, postprocessor, rescaling, outcome)
        if laws.applies:
            laws.hunt(outcome)
        if not laws.is_settled:
            outcome = search.run()
            if laws.applies and laws.is_near(outcome):
                laws.hunt(outcome)
        if lesson := search.lesson:
            lesson = replace(lesson, columns=rescaling.original(lesson.columns))
            postprocessor = Postprocessor(self.constraints, lesson)
        grace = budget.elapsed + 0.3
        restored = SearchResult(list(map(rescaling.restore, outcome.formulas)), outcome.chosen)
        size, front = postprocessor.front(
            restored, lambda: budget.elapsed > (grace if budget.interrupted else budget.seconds)
        )
        front = front or [postprocessor.finish(Formula.parse("1")) or Formula.parse("0")]
        if law := laws.winner(front):
            return law, front, True
        return largest_within(front, size), front, False

    def single(self, guesses: Sequence[Guess]) -> tuple[Member, list[Member]]:
        data, budget = self.constraints.data, self.means.budget
        chosen, others, is_law = self.formulas(data.problem, guesses, data.groups)
        postprocessor = Postprocessor(
            self.constraints, data.objective.apply_to(data.problem, final=True)
        )
        others = [formula for formula in others if formula is not chosen]
        seconds = 0 if budget.interrupted else budget.seconds - budget.elapsed
        chosen = postprocessor.on_every_row(chosen, seconds, is_law)
        # In these cases a smaller member's lower training error does not make it the better one.
        insist = is_law or data.whole is not None or bool(data.classes)
        default, front = assemble(data.member(chosen), map(data.member, others), insist)
        few = postprocessor.problem.rows(slice(None, None, len(data.problem.y) // 8192 + 1))

        def estimated(member: Member) -> Member:
            problem, rows = few, min(len(data.problem.y), FRONT_ROWS)
            if member is default:
                problem, rows = postprocessor.problem, data.total_rows
            return member._replace(constants=estimates(member.formula, problem, rows))

        return default, list(map(estimated, front))


def fit_default(
    data: Dataset,
    settings: Settings,
    resources: Resources,
    hyperparameters: Hyperparameters = HYPERPARAMETERS,
    earlier: Model | None = None,
) -> tuple[Model, Budget]:
    """The model, and the budget as spent, which says whether Ctrl-C cut the search short."""
    constraints = Constraints(data, settings)
    monotonic, guesses = constraints.monotonic, gather_guesses(constraints, earlier)
    data.objective.check(data.problem.y, data.target)
    checkpoint = _checkpoint(constraints, resources, guesses)
    with resources.executor() as executor:
        compile_search()
        rows = len(data.problem.y)
        budget = Budget(settings, rows, searches=max(len(guesses) - 1, 1))
        budget.reserve = min(finishing_seconds(data, settings.max_size), budget.seconds / 4)
        fit = _Fit(
            constraints,
            RunContext(executor, budget, checkpoint, resources.progress),
            resources,
            hyperparameters,
        )
        with budget.interruptible():
            if len(guesses) == 1:
                default, front = fit.single(guesses[0])
            else:
                default, front = multiclass.fit_each(
                    constraints,
                    budget,
                    lambda k, problem, groups: fit.formulas(problem, guesses[k], groups)[:2],
                )
    if budget.interrupted:
        checkpoint.write()
    elif resources.checkpoint:
        resources.checkpoint.unlink(missing_ok=True)
    return replace(data.model("termwise", default, front), monotonic=monotonic), budget
