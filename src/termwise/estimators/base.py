"""What the regressors share: taking scikit-learn's inputs, and wrapping a Model."""

import os
from dataclasses import fields
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from termwise.errors import InputError
from termwise.fitting.dataset import Dataset
from termwise.formula import Formula
from termwise.model import Model
from termwise.tables.table import Table, as_table


class FormulaRegressor(RegressorMixin, BaseEstimator):
    model_: Model

    def _dataset(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Dataset:
        table = as_table(X)
        if not table.names:
            raise InputError(
                f"0 feature(s) (shape=({table.rows}, 0)) while a minimum of 1 is required."
            )
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        self.n_features_in_ = len(table.names)
        self.__dict__.pop("feature_names_in_", None)
        if table.has_names:
            self.feature_names_in_ = np.array(table.names, object)
        target = str(getattr(y, "name", None) or "y")
        values = y if getattr(y, "ndim", 0) == 1 else column_or_1d(y, warn=True)
        return Dataset.of(table, values, target, sample_weight, groups)

    def _table(self, X: Any) -> Table:
        """An array's columns are taken in the order of the fit; a frame's are found by name."""
        check_is_fitted(self)
        table, wanted = as_table(X), len(self.model_.names)
        if table.has_names:
            return table
        if len(table.names) != wanted:
            raise InputError(
                f"X has {len(table.names)} features, but {type(self).__name__} is expecting "
                f"{wanted} features as input"
            )
        return Table(self.model_.names, table.columns, table.rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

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
        table = self._table(X)
        index = X.index if isinstance(X, pd.DataFrame) else range(table.rows)
        return pd.DataFrame(self.model_.explain(table, by), index)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def predict(self, X: Any) -> np.ndarray:
        """The formula's value on each row. A frame's columns are matched by name."""
        table = self._table(X)
        return self.model_.predict(table)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a JSON file that `termwise.load` and the command open."""
        check_is_fitted(self)
        self.model_.save(path)
