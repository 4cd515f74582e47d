"""The benchmark tables, and the splits that every method shares."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import OneHotEncoder

from benchmarks import fetching
from benchmarks.sources import BLACKBOX, PAPER

FRIEDMAN = ("friedman1", "friedman2", "friedman3")
ALL = PAPER + BLACKBOX + FRIEDMAN
"""The sets that hold numbers alone."""
TABLES = (
    "wage",
    "carseats",
    "saratoga",
    "sacramento",
    "cps1988",
    "schools",
    "hotel_rates",
    "windsor_houses",
)
CLASS_TABLES = ("attrition", "credit", "churn", "mortgages", "juice", "remote_work")
"""These and TABLES are everyday tables, with their categories and gaps."""
HELD_OUT = (
    "sacramento",
    "schools",
    "hotel_rates",
    "enh",
    "tower",
    "197_cpu_act",
    "225_puma8NH",
    "503_wind",
    "666_rmftsa_ladata",
    "churn",
    "juice",
)
"""Report these apart, and tune nothing on them."""
TARGETS = {
    "wage": "wage",
    "carseats": "Sales",
    "saratoga": "price",
    "sacramento": "price",
    "cps1988": "wage",
    "schools": "read",
    "hotel_rates": "avg_price_per_room",
    "windsor_houses": "price",
    "attrition": "Attrition",
    "credit": "Status",
    "churn": "churn",
    "mortgages": "deny",
    "juice": "Purchase",
    "remote_work": "Remote",
}
_NUMBERS = make_column_selector(dtype_include="number")


class Split(NamedTuple):
    X: np.ndarray | pd.DataFrame
    X_test: np.ndarray | pd.DataFrame
    y: np.ndarray
    y_test: np.ndarray

    def rmse(self, predicted: np.ndarray) -> float:
        return float(np.sqrt(np.mean((predicted - self.y_test) ** 2)))

    def encoded(self) -> "Split":
        """Numbers alone, learnt from the training rows, for a peer that takes nothing else.

        Categories become 0/1 columns, and a gap its column's median beside a 0/1 flag.
        """
        if not isinstance(self.X, pd.DataFrame):
            return self
        encoder = make_column_transformer(
            (SimpleImputer(strategy="median", add_indicator=True), _NUMBERS),
            remainder=OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False),
        ).fit(self.X)
        return self._replace(X=encoder.transform(self.X), X_test=encoder.transform(self.X_test))

    def categorical(self) -> "Split":
        """Text as the training rows' categories, for a peer that treats those and gaps itself."""
        if not isinstance(self.X, pd.DataFrame):
            return self
        X, X_test = self.X.copy(), self.X_test.copy()
        for name in X.columns.drop(_NUMBERS(X)):
            X[name] = X[name].astype("category")
            X_test[name] = X_test[name].where(X_test[name].isin(X[name])).astype(X[name].dtype)
        return self._replace(X=X, X_test=X_test)


@cache
def table(folder: Path | None, name: str) -> tuple[np.ndarray | pd.DataFrame, np.ndarray]:
    """Inputs and target. Friedman problems get noise of a tenth of the target's deviation."""
    if name in FRIEDMAN:
        X, y = getattr(datasets, f"make_{name}")(2000, noise=0.0, random_state=0)
        return X, y + np.random.default_rng(0).normal(0, 0.1 * y.std(), len(y))
    group = "regression" if name in PAPER else "blackbox" if name in BLACKBOX else "tables"
    frame = fetching.read(folder, f"{group}/{name}")
    if name in TARGETS:
        y = frame[TARGETS[name]].to_numpy(dtype=str if name in CLASS_TABLES else float)
        return frame.drop(columns=TARGETS[name]), y
    values = frame.to_numpy(dtype=float)
    return values[:, :-1], values[:, -1]


def split(folder: Path | None, name: str, trial: int) -> Split:
    """A random 75/25 split that depends on the trial's number alone."""
    return Split(*train_test_split(*table(folder, name), test_size=0.25, random_state=trial))


def on_split(
    method: Callable[[Split, int], dict], folder: Path | None, name: str, trial: int
) -> dict:
    """One case of a benchmark: the method on this trial's split, seeded with its number."""
    return method(split(folder, name, trial), trial)
