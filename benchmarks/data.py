"""The benchmark tables, and the splits that every method shares."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

PAPER = ("airfoil", "concrete", "enc", "enh", "housing", "tower", "uball5d", "yacht")
BLACKBOX = (
    "1028_SWD",
    "197_cpu_act",
    "201_pol",
    "218_house_8L",
    "225_puma8NH",
    "230_machine_cpu",
    "503_wind",
    "537_houses",
    "547_no2",
    "560_bodyfat",
    "666_rmftsa_ladata",
    "690_visualizing_galaxy",
)
FRIEDMAN = ("friedman1", "friedman2", "friedman3")
ALL = PAPER + BLACKBOX + FRIEDMAN


class Split(NamedTuple):
    X: np.ndarray
    X_test: np.ndarray
    y: np.ndarray
    y_test: np.ndarray

    def rmse(self, predicted: np.ndarray) -> float:
        return float(np.sqrt(np.mean((predicted - self.y_test) ** 2)))


@cache
def table(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and target. Friedman problems get noise of a tenth of the target's deviation."""
    if name in FRIEDMAN:
        X, y = getattr(datasets, f"make_{name}")(2000, noise=0.0, random_state=0)
        return X, y + np.random.default_rng(0).normal(0, 0.1 * y.std(), len(y))
    paths = sorted(folder.glob(f"*/{name}.csv*"))
    if not paths:
        raise SystemExit(f"{name}.csv is not under {folder}; name the data folder with --data")
    values = pd.read_csv(paths[0]).to_numpy(dtype=float)
    return values[:, :-1], values[:, -1]


def split(folder: Path, name: str, trial: int) -> Split:
    """A random 75/25 split that depends on the trial's number alone."""
    return Split(*train_test_split(*table(folder, name), test_size=0.25, random_state=trial))


def on_split(method: Callable[[Split, int], dict], folder: Path, name: str, trial: int) -> dict:
    """One case of a benchmark: the method on this trial's split, seeded with its number."""
    return method(split(folder, name, trial), trial)
