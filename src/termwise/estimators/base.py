"""What the regressors share: taking scikit-learn's inputs, and wrapping a Model."""

import os
from dataclasses import fields
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from termwise.errors import InputError
from termwise.fitting.dataset import Dataset
from termwise.formula import Formula
from termwise.model import Model
from termwise.tables.table import MemoryTable, as_table


class FormulaRegressor(RegressorMixin, BaseEstimator):
    model_: Model

    def _dataset(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Dataset:
        if issparse(X):
            raise InputError("sparse input is not supported; pass X.toarray()")
        table = as_table(X)
        validate_data(self, X, y, skip_check_array=True)
        self.n_features_in_ = len(table.names)

        def numbers(name: str, values: Any) -> np.ndarray:
            return MemoryTable([name], [values], table.rows).numbers(name)

        target = str(getattr(y, "name", None) or "y")
        weights = None if sample_weight is None else numbers("sample_weight", sample_weight)
        values = numbers(target, column_or_1d(y, warn=True))
        labels = None if groups is None else np.asarray(groups)
        return Dataset.of(table, table.names, target, values, weights, labels)

    def _settings(self, kind: Any) -> Any:
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)})

    def _seed(self) -> int:
        state = self.random_state
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31)
        return int(seed)

    @property
    def formula_(self) -> Formula:
        """The fitted formula, in the user's own column names and units."""
        check_is_fitted(self)
        return self.model_.formula

    @property
    def front_(self) -> pd.DataFrame:
        """The best formula found at each size, with its RMSE on the training rows."""
        check_is_fitted(self)
        rows = [(formula.size, rmse, formula) for formula, rmse, _ in self.model_.front]
        return pd.DataFrame(rows, columns=["size", "rmse", "formula"])

    def select(self, max_size: int) -> Self:
        """Switch to the front's most accurate formula of at most `max_size` nodes."""
        check_is_fitted(self)
        self.model_ = self.model_.select(max_size)
        return self

    def explain(self, X: Any, by: str = "term") -> pd.DataFrame:
        """Each "term"'s or each "column"'s contribution to each row; see `Model.explain`."""
        check_is_fitted(self)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self.model_.explain(X, by), index)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def predict(self, X: Any) -> np.ndarray:
        """The formula's value on each row. A frame's columns are matched by name."""
        check_is_fitted(self)
        return self.model_.predict(X)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a JSON file that `termwise.load` and the command open."""
        check_is_fitted(self)
        self.model_.save(path)
