"""The default search as a scikit-learn regressor."""

import warnings
from typing import Any, Self

from termwise.estimators.base import FormulaRegressor
from termwise.fitting.default import fit_default
from termwise.fitting.resources import Resources
from termwise.search.default.settings import Settings


class SymbolicRegressor(FormulaRegressor):
    """Finds a short formula for a target, and the best formula at each smaller size.

    Parameters
    ----------
    max_size : int
        The most variables, constants and operators that the printed formula may have.
    max_iter : int or "auto"
        The number of edits to try. "auto" is 50,000 for up to 1,000 rows, and more for more.
    max_time : float or None
        Seconds to spend instead (or at most, if `max_iter` is a number), compilation aside.
        Only with a time limit can the same seed give different formulas.
    n_jobs : int
        Threads; -1 is every core.
    random_state : int, RandomState or None

    Attributes
    ----------
    formula_ : Formula
    front_ : DataFrame
        The best formula found at each size, with its RMSE on the training rows.
    model_ : Model
    n_iter_ : int
        The edits tried.
    """

    def __init__(
        self,
        *,
        max_size: int = Settings.max_size,
        max_iter: int | str = Settings.max_iter,
        max_time: float | None = Settings.max_time,
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self.max_size = max_size
        self.max_iter = max_iter
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, using every row. Ctrl-C ends the search and keeps the best formula so far.

        Rows with the same label in `groups` are repeated measurements: the formula's size is
        then chosen by its error on groups that a search did not see.
        """
        settings, resources = self._settings(Settings), Resources(self._seed(), self.n_jobs)
        data = self._dataset(X, y, sample_weight, groups)
        self.model_, budget = fit_default(data, settings, resources)
        self.n_iter_ = budget.steps
        if budget.interrupted:
            warnings.warn("The search was interrupted; this is its best so far.", stacklevel=2)
        return self
