"""SyRe and SyReOP as a scikit-learn regressor."""

from typing import Any, Self

from termwise.estimators.base import FormulaRegressor
from termwise.fitting.syre import fit_syre
from termwise.runtime.resources import Resources
from termwise.search.syre import Settings


class SyReRegressor(FormulaRegressor):
    """Symbolic regression over similarity measures (Martinez-Gil and Chaves-Gonzalez, 2020).

    It evolves a short formula that correlates with the target, and scales it to the target.

    Parameters
    ----------
    n_genes : int
        The expression's length: operands and operators by turns. The operators are `+ - *`,
        protected division, power, `max` and `min`.
    max_constants : int
        The most constants, each between -1 and 1.
    population_size, generations : int
    crossover : float
        The chance that a child mixes two parents' genes, uniformly.
    mutation : float
        The chance that each gene is drawn afresh.
    fitness : "pearson" or "spearman"
    cv : int or None
        If given, fitness is the mean correlation over this many folds. That still is an
        in-sample figure, since every fold steers the search.
    evolve_precedence : bool
        SyReOP: seven more genes set how tightly each operator binds.
    random_state : int, RandomState or None

    Attributes
    ----------
    formula_ : Formula
    model_ : Model
    history_ : ndarray
        The best fitness in each generation.
    """

    def __init__(
        self,
        *,
        n_genes: int = Settings.n_genes,
        max_constants: int = Settings.max_constants,
        population_size: int = Settings.population_size,
        generations: int = Settings.generations,
        crossover: float = Settings.crossover,
        mutation: float = Settings.mutation,
        fitness: str = Settings.fitness,
        cv: int | None = Settings.cv,
        evolve_precedence: bool = Settings.evolve_precedence,
        random_state: Any = 0,
    ) -> None:
        self.n_genes = n_genes
        self.max_constants = max_constants
        self.population_size = population_size
        self.generations = generations
        self.crossover = crossover
        self.mutation = mutation
        self.fitness = fitness
        self.cv = cv
        self.evolve_precedence = evolve_precedence
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        settings, resources = self._settings(Settings), Resources(self._seed())
        self.model_, self.history_ = fit_syre(
            self._dataset(X, *self._target(y), sample_weight, whole=True), settings, resources
        )
        return self
