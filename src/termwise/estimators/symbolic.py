"""The default search as a scikit-learn regressor and classifier."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from termwise.data.dataset import Dataset
from termwise.errors import InputError
from termwise.estimators.base import FormulaEstimator, FormulaRegressor
from termwise.fitting.pipeline import fit_default
from termwise.fitting.stability import REFITS, Recurrence, recurrences, refit
from termwise.formula import Formula
from termwise.losses import CLASSIFICATION, Objective
from termwise.model import Model
from termwise.model.member import Estimate
from termwise.runtime.dask import DaskExecutor
from termwise.runtime.resources import Resources, progress_bar
from termwise.search.settings import Options, Settings
from termwise.tables.table import is_partitioned


@dataclass(kw_only=True, eq=False, repr=False)
class _Symbolic(FormulaEstimator, Options):
    warm_start: bool = False
    checkpoint: str | os.PathLike[str] | None = None
    n_jobs: int | None = -1
    device: str = "cpu"
    scheduler: str | None = None
    random_state: Any = 0
    verbose: bool = False

    def _data(self, X: Any, y: Any, *more: Any, scheduler: Any) -> Dataset:
        """The other arguments are the weights and the groups."""
        raise NotImplementedError

    @contextmanager
    def _prepared(self, label: str, X: Any, *more: Any) -> Iterator[tuple[Dataset, Resources]]:
        resources = Resources(
            self._seed(),
            self.n_jobs,
            device=self.device,
            scheduler=self.scheduler,
            checkpoint=None if self.checkpoint is None else Path(self.checkpoint),
        )
        with ExitStack() as stack:
            client = None
            if self.scheduler and is_partitioned(X):
                client = stack.enter_context(DaskExecutor(self.scheduler)).client
            data = self._data(X, *more, scheduler=client)
            if self.verbose:
                resources = replace(resources, progress=stack.enter_context(progress_bar(label)))
            yield data, resources

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, using every row. Ctrl-C ends the search and keeps the best formula so far.

        Rows with the same label in `groups` are repeated measurements: the formula's size is
        then chosen by its error on groups that a search did not see.
        """
        settings = self._settings(Settings)
        earlier = getattr(self, "model_", None) if self.warm_start else None
        with self._prepared("Searching", X, y, sample_weight, groups) as (data, resources):
            self.model_, budget = fit_default(data, settings, resources, earlier=earlier)
        self.n_iter_ = budget.edits
        if budget.interrupted:
            warnings.warn("The search was interrupted; this is its best so far.", stacklevel=2)
        return self

    def refits(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, count: int = REFITS
    ) -> list[Model]:
        """Models from fresh searches of random halves of the rows, for `report` to draw bands.

        They have this estimator's options, and are at most a little larger than its formula.
        """
        check_is_fitted(self)
        rows = X if is_partitioned(X) else self._table(X), y, sample_weight, groups
        spare = copy(self)  # Reading data sets fitted attributes.
        with spare._prepared("Refitting", *rows) as (data, resources):
            return refit(self.model_, data, self._settings(Settings), resources, count)

    def stability(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, count: int = REFITS
    ) -> pd.DataFrame:
        """How often each column and each term recurs in `count` refits on halves of the rows.

        Where `kind` is "column", `share` is that of the refits that use it at all. Where it is
        "term", it is that of those with a term of just the columns in `names`, in any shape.
        `in_formula` says whether this estimator's own formula does. What no formula has is left
        out. A low share marks an effect that is weak, or that other columns can stand in for.
        """
        refits = self.refits(X, y, sample_weight, groups, count)
        return pd.DataFrame(recurrences(self.model_, refits), columns=Recurrence._fields)

    @property
    def constants_(self) -> pd.DataFrame:
        """The formula's constants in order, with their standard errors given its form.

        An error is NaN where the data cannot tell the constant apart from others.
        """
        check_is_fitted(self)
        member = self.model_.member
        return pd.DataFrame(
            member.constants if member else (), columns=Estimate._fields, dtype=float
        )


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicRegressor(_Symbolic, FormulaRegressor):
    """Finds a short formula for a target, and the best formula at each smaller size.

    Parameters
    ----------
    style : "plain" or "free"
        A sum of short terms that can each be read aloud, or whatever form is most accurate.
    max_size : int
        The most variables, constants and operators that the printed formula may have.
    max_iter : int or "auto"
        The number of edits to try. "auto" is 45,000 for up to 1,000 rows, more for more rows,
        and more while an exact law looks likely.
    max_time : float or None
        Seconds to spend instead (or at most, if `max_iter` is a number), compilation aside.
        Only with a time limit can the same seed give different formulas.
    loss : str
        "squared_error", "absolute_error", "huber", "quantile", "poisson" or "relative_error".
    quantile : float or None
        The one to predict, with the loss "quantile".
    operators : list of str or None
        Built-in operators, "default" for all the usual ones, and your own, written as in
        "gauss(x) = exp(-x*x)". Sums and constant factors are always allowed.
    max_nesting : int or None
        The most functions and powers within one another.
    monotonic_cst : dict, list or None
        1 for a column with which the prediction must not fall, and -1 for the reverse.
    guesses : list of str or None
        Formulas to start from. Names that are not columns are constants to fit.
    warm_start : bool
        Whether a second fit starts from the front of the first.
    checkpoint : path or None
        A file from which the same fit resumes if it is stopped. It is deleted on success.
    n_jobs : int
        Threads; -1 is every core.
    device : "cpu" or "cuda"
        This search runs on the processor either way; only SGP-DT gains from a GPU.
    scheduler : str or None
        The address of a running Dask cluster on which to search.
    random_state : int, RandomState or None
    verbose : bool
        Whether to show progress.

    Attributes
    ----------
    formula_ : Formula
    front_ : DataFrame
        The best formula found at each size, with its error on the training rows.
    constants_ : DataFrame
    model_ : Model
    n_iter_ : int
        The edits tried.
    """

    loss: str = Objective.loss
    quantile: float | None = None

    def _data(self, X: Any, y: Any, *more: Any, scheduler: Any) -> Dataset:
        if (objective := Objective(self.loss, self.quantile)).kind.is_for_classes:
            raise InputError(f"the loss {self.loss!r} is for classes; use SymbolicClassifier")
        return self._dataset(X, *self._target(y), *more, objective=objective, scheduler=scheduler)


def _numbers(y: Any, labels: np.ndarray) -> Any:
    """Each label's place, as text that sorts in the same order."""
    places = np.array([f"{k:09}" for k in range(len(labels))], object)
    numbers = places[np.searchsorted(labels, np.asarray(y))]
    return pd.Series(numbers, y.index, object) if isinstance(y, pd.Series) else numbers


class SymbolicClassifier(ClassifierMixin, _Symbolic):
    """Finds short formulas for the log-odds of classes.

    With two classes, `formula_` is the log-odds of the second. With more, `formulas_` has the
    log-odds of each against the commonest, and `max_size` applies to each formula. The options
    are those of `SymbolicRegressor`, without the loss.
    """

    def _data(self, X: Any, y: Any, *more: Any, scheduler: Any) -> Dataset:
        y, target = self._target(y)
        seen = np.asarray(y.drop_duplicates().compute() if is_partitioned(y) else y)
        if pd.isna(seen).any():
            raise InputError(f"the target {target!r} has a missing value (NaN)")
        seen = np.array(seen.tolist()) if seen.dtype == object else seen
        if seen.dtype.kind == "f" and np.isinf(seen).any():
            raise InputError(f"the target {target!r} has an infinite value")
        check_classification_targets(seen)
        labels = np.unique(seen)
        if is_partitioned(y):
            numbers = y.map_partitions(_numbers, labels, meta=(target, object))
        else:
            numbers = _numbers(seen, labels)
        rows = X, numbers, target, *more
        data = self._dataset(*rows, objective=CLASSIFICATION, scheduler=scheduler)
        self.classes_ = labels[[int(number) for number in data.classes]]
        return replace(data, classes=tuple(self.classes_.tolist()))

    @property
    def formulas_(self) -> tuple[Formula, ...]:
        check_is_fitted(self)
        return self.model_.formulas

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column of probabilities for each of `classes_`."""
        return self._apply("predict_proba", X)
