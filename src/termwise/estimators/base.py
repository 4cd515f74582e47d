"""What the estimators share: taking scikit-learn's inputs, and wrapping a Model."""

import os
from dataclasses import fields
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from termwise.data.dataset import Dataset
from termwise.data.partitions import partition_table
from termwise.errors import InputError
from termwise.formula import Formula
from termwise.losses import Objective
from termwise.model import Model
from termwise.tables.table import Table, as_table, is_partitioned


def _on_partition(frame: pd.DataFrame, model: Model, method: str) -> Any:
    result = getattr(model, method)(partition_table(frame))
    if result.ndim == 1:
        return pd.Series(result, frame.index, object if model.classes else float, model.target)
    return pd.DataFrame(result, frame.index, list(model.classes))


class FormulaEstimator(BaseEstimator):
    model_: Model

    def _target(self, y: Any) -> tuple[Any, str]:
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        values = y if getattr(y, "ndim", 0) == 1 else column_or_1d(y, warn=True)
        return values, str(getattr(y, "name", None) or "y")

    def _dataset(self, X: Any, y: Any, target: str, *more: Any, **options: Any) -> Dataset:
        """The other arguments are those of `Dataset.of`."""
        table = X if is_partitioned(X) else as_table(X)
        if isinstance(table, Table) and not table.names:
            shape = (table.rows, 0)
            raise InputError(f"0 feature(s) (shape={shape}) while a minimum of 1 is required.")
        data = Dataset.of(table, y, target, *more, **options)
        self.n_features_in_ = len(data.names)
        self.__dict__.pop("feature_names_in_", None)
        if not isinstance(table, Table) or table.has_names:
            self.feature_names_in_ = np.array(data.names, object)
        return data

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

    def _apply(self, method: str, X: Any) -> Any:
        """A Dask DataFrame gets a lazy result, which is computed where its partitions are."""
        if not is_partitioned(X):
            table = self._table(X)
            return getattr(self.model_, method)(table)
        check_is_fitted(self)
        empty = pd.DataFrame({column.name: np.empty(0, object) for column in self.model_.used})
        meta = _on_partition(empty, self.model_, method).set_axis(X._meta.index)
        return X.map_partitions(_on_partition, self.model_, method, meta=meta)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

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
        if len(self.model_.formulas) > 1:
            raise AttributeError("there is a formula for each class; see formulas_")
        return self.model_.formula

    @property
    def front_(self) -> pd.DataFrame:
        """The best formula found at each size, with its error on the training rows."""
        check_is_fitted(self)
        model = self.model_
        rows = [(m.size, m.error, m.formulas if m.formulas[1:] else m.formula) for m in model.front]
        error = "rmse" if model.objective == Objective() else "loss"
        return pd.DataFrame(rows, columns=["size", error, "formula"])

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

    def predict(self, X: Any) -> np.ndarray:
        """The prediction for each row. A frame's columns are matched by name."""
        return self._apply("predict", X)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a JSON file that `termwise.load` and the command open."""
        check_is_fitted(self)
        self.model_.save(path)


class FormulaRegressor(RegressorMixin, FormulaEstimator):
    def calibrate(self, X: Any, y: Any) -> Self:
        """Learn intervals for every member of the front, from rows that the fit did not see."""
        table = self._table(X)
        self.model_ = self.model_.calibrate(table, self._target(y)[0])
        return self

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """The low and high ends between which that share of new rows' targets will lie."""
        table = self._table(X)
        return self.model_.predict_interval(table, coverage)
