"""SGP-DT as a scikit-learn regressor."""

from collections.abc import Iterator
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from termwise.estimators.base import FormulaRegressor
from termwise.fitting.sgpdt import fit_sgpdt
from termwise.formula import Formula
from termwise.runtime.resources import Resources
from termwise.search.sgpdt.settings import Settings


class SGPDTRegressor(FormulaRegressor):
    """Semantic genetic programming based on dynamic targets (Ruberto, Terragni and Moore, 2020).

    The model is a sum of short runs' best programs, each fitted to what the others left.

    Parameters
    ----------
    n_external, n_internal : int
        The number of runs, and the generations in each.
    population_size : int
    init_depth, mutation_depth : int
        The most levels in a first-generation tree, and in a mutation's new subtree.
    leaf_bias : float
        How often a mutation replaces a leaf rather than a larger subtree.
    elitism : int
        How many of the best programs survive unchanged.
    selection : "tournament" or "lexicase"
    tournament_size : int
    fitness : "variance" or "mse"
        "mse" is the paper's DT-EM. Linear scaling leaves errors of mean zero, so the two
        rank programs alike, and the recorded training errors differ only by rounding.
    min_max : bool
        Whether `min` and `max` join `+ - *` and protected division. False is DT-NM.
    validation_fraction : float
        The share of rows that choose where the chain ends. With 0, the training rows do.
    window : int
        The generations in the rolling mean of the validation error.
    n_jobs : int
        Threads; -1 is every core. The result does not depend on it.
    device : "cpu" or "cuda"
        Where the populations are scored.
    random_state : int, RandomState or None

    Attributes
    ----------
    formula_ : Formula
    model_ : Model
    history_ : DataFrame
        For each generation: its place, the work so far, and the errors of the chain ending there.
    best_generation_ : int
        The row of `history_` at which the chosen chain ends.
    work_ : int
        Nodes x training rows, over every candidate of every generation.
    """

    def __init__(
        self,
        *,
        n_external: int = Settings.n_external,
        n_internal: int = Settings.n_internal,
        population_size: int = Settings.population_size,
        init_depth: int = Settings.init_depth,
        mutation_depth: int = Settings.mutation_depth,
        leaf_bias: float = Settings.leaf_bias,
        elitism: int = Settings.elitism,
        selection: str = Settings.selection,
        tournament_size: int = Settings.tournament_size,
        fitness: str = Settings.fitness,
        min_max: bool = Settings.min_max,
        validation_fraction: float = Settings.validation_fraction,
        window: int = Settings.window,
        n_jobs: int | None = -1,
        device: str = "cpu",
        random_state: Any = 0,
    ) -> None:
        self.n_external = n_external
        self.n_internal = n_internal
        self.population_size = population_size
        self.init_depth = init_depth
        self.mutation_depth = mutation_depth
        self.leaf_bias = leaf_bias
        self.elitism = elitism
        self.selection = selection
        self.tournament_size = tournament_size
        self.fitness = fitness
        self.min_max = min_max
        self.validation_fraction = validation_fraction
        self.window = window
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        settings = self._settings(Settings)
        resources = Resources(self._seed(), self.n_jobs, device=self.device)
        data = self._dataset(X, *self._target(y), sample_weight, whole=True)
        self.model_, self._history = fit_sgpdt(data, settings, resources)
        self.history_ = pd.DataFrame(self._history.table())
        self.best_generation_ = self._history.run.chosen
        self.work_ = self._history.run.work[-1]
        return self

    def staged_formulas(self) -> Iterator[Formula]:
        """The chain that ends at each row of `history_`."""
        check_is_fitted(self)
        return map(self._history.formula, range(len(self.history_)))
