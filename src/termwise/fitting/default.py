"""Fits a Model by the default search."""

import numpy as np

from termwise.fitting.dataset import Dataset
from termwise.fitting.finishing import finish_front, finishing_seconds
from termwise.fitting.rescaling import rescale
from termwise.fitting.resources import Resources
from termwise.model import Model
from termwise.search.default.budget import Budget
from termwise.search.default.driver import Task, compile_search, search
from termwise.search.default.recipe import RECIPE, Recipe
from termwise.search.default.region import MARGIN
from termwise.search.default.settings import Settings


def fit_default(
    data: Dataset, settings: Settings, resources: Resources, recipe: Recipe = RECIPE
) -> tuple[Model, Budget]:
    """The model, and the budget as spent, which says whether Ctrl-C cut the search short."""
    compile_search()
    budget = Budget(settings, len(data.problem.y))
    problem, rescaling = rescale(data.problem)
    budget.reserve = min(finishing_seconds(len(problem.y), settings.max_size), budget.seconds / 4)
    # The search's margin is a little wider, to leave room for rounding the constants.
    safe = rescaling.apply(np.array(list(data.ranges(1.05 * MARGIN).values())))
    # Given more nodes than rows, the search would find a formula for any target.
    task = Task(problem, data.groups, safe, min(settings.max_size, len(problem.y) + 2), recipe)
    with budget.interruptible():
        outcome = search(task, budget, resources.seed, resources.threads, resources.progress)
        grace = budget.elapsed + 0.3

        def is_late() -> bool:
            return budget.elapsed > (grace if budget.interrupted else budget.seconds)

        chosen, front = finish_front(data, outcome, rescaling, settings.max_size, is_late)
    return data.model("termwise", chosen, front), budget
