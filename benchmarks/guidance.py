"""Losses, classes, monotonic formulas and intervals, each beside a peer or a baseline."""

import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import data, harness
from termwise import SymbolicClassifier, SymbolicRegressor
from termwise.losses import LOSSES

FOLDS = 5
BINARY = ("breast_cancer", "xor", "ring", "dear houses")
CLASSED = (*BINARY, "wine", "iris")
PARTS = ("losses", "classes", "monotonic", "intervals")


def classed(folder: Path | None, name: str) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    if name == "dear houses":
        X, y = data.table(folder, "537_houses")
        return X, y > np.quantile(y, 0.9)
    if name in ("xor", "ring"):
        X = random.uniform(-1, 1, (1000, 4))
        a, b = (X[:, :2] + random.normal(0, 0.05, (1000, 2))).T
        return X, a * b > 0 if name == "xor" else np.abs(np.hypot(a, b) - 0.6) < 0.2
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def classifier(method: str, seed: int) -> object:
    if method == "gplearn":
        from gplearn import genetic

        return make_pipeline(StandardScaler(), genetic.SymbolicClassifier(random_state=seed))
    return {
        "termwise": SymbolicClassifier(max_size=40, n_jobs=1, random_state=seed),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "boosting": HistGradientBoostingClassifier(random_state=seed),
    }[method]


def fold(method: str, folder: Path | None, name: str, trial: int) -> harness.Row:
    warnings.simplefilter("ignore", UserWarning)
    X, y = classed(folder, name)
    train, test = list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y))[trial]
    start = time.perf_counter()
    fitted = classifier(method, trial).fit(X[train], y[train])
    return {
        "seconds": time.perf_counter() - start,
        "log loss": log_loss(y[test], fitted.predict_proba(X[test])),
        "accuracy": float(np.mean(fitted.predict(X[test]) == y[test])),
    }


def monotonic(split: data.Split, seed: int) -> harness.Row:
    """Concrete's first column is cement, and its last is age."""
    warnings.simplefilter("ignore", UserWarning)
    options = {"free": None, "rising with cement and age": {"x0": 1, "x7": 1}}
    fits = {
        k: SymbolicRegressor(monotonic_cst=v, n_jobs=1, random_state=seed)
        for k, v in options.items()
    }
    return {k: split.rmse(v.fit(split.X, split.y).predict(split.X_test)) for k, v in fits.items()}


def intervals(split: data.Split, seed: int) -> harness.Row:
    """Both models are fitted on three quarters of the training rows, and calibrated on the rest."""
    warnings.simplefilter("ignore", UserWarning)
    cut = len(split.y) * 3 // 4
    (X, X_unseen), (y, y_unseen) = np.split(split.X, [cut]), np.split(split.y, [cut])
    ours = SymbolicRegressor(n_jobs=1, random_state=seed).fit(X, y).calibrate(X_unseen, y_unseen)
    low, high = ours.predict_interval(split.X_test)
    errors = np.sort(np.abs(LinearRegression().fit(X, y).predict(X_unseen) - y_unseen))
    linear = 2 * errors[int(np.ceil(0.9 * (len(errors) + 1))) - 1]
    return {
        "coverage": float(np.mean((low <= split.y_test) & (split.y_test <= high))),
        "width over linear": float(np.mean(high - low) / linear),
    }


def losses() -> pd.DataFrame:
    """Default fits of 2,000 rows of skewed, positive data, judged on 10,000 more."""
    X, y = datasets.make_friedman1(12_000, random_state=0)
    y = np.random.default_rng(0).gamma(6, (y + 1) / 6)
    rows = {}
    for loss in list(LOSSES)[:-1]:
        start = time.perf_counter()
        fitted = SymbolicRegressor(loss=loss, quantile=0.9 if loss == "quantile" else None)
        fitted.fit(X[:2000], y[:2000])
        seconds = time.perf_counter() - start
        rows[loss] = {
            "seconds": seconds,
            "share below": np.mean(y[2000:] <= fitted.predict(X[2000:])),
        }
    table = pd.DataFrame(rows).T
    return table.assign(ratio=table["seconds"] / table["seconds"].iloc[0])


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    SymbolicRegressor(max_iter=1).fit(np.eye(3), np.arange(3))  # Compile before any timing.

    def run(file: str, case: object, names: tuple, trials: int) -> pd.DataFrame:
        fresh = arguments.fresh and not file.startswith("peers")
        path, trials = harness.RESULTS / f"{file}.jsonl", 1 if arguments.quick else trials
        rows = harness.run_cases(path, case, names, trials, jobs=2, fresh=fresh)
        return rows.drop(columns="trial").groupby("set", sort=False).mean()

    if "losses" in arguments.parts:
        harness.show("Each loss", losses())
    if "classes" in arguments.parts:
        tables = {
            method: run(
                "classes" if method == "termwise" else f"peers/classes-{method}",
                partial(fold, method, arguments.data),
                BINARY if method == "gplearn" else CLASSED,
                FOLDS,
            )
            for method in ("termwise", "logistic", "boosting", "gplearn")
        }
        for figure in ("log loss", "accuracy", "seconds"):
            harness.show(figure, pd.DataFrame({k: table[figure] for k, table in tables.items()}))
    if "monotonic" in arguments.parts:
        case = partial(data.on_split, monotonic, arguments.data)
        harness.show("Mean test RMSE", run("monotonic", case, ("concrete",), 6))
    if "intervals" in arguments.parts:
        case = partial(data.on_split, intervals, arguments.data)
        table = run("intervals", case, data.PAPER + data.BLACKBOX, 2)
        harness.show("90% intervals", table)
        narrower = (table["width over linear"] < 1).sum()
        print(f"\nMean coverage {table['coverage'].mean():.3f}; narrower on {narrower} sets")


if __name__ == "__main__":
    main()
