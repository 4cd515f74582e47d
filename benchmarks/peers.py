"""Other programs' fits, each reduced to one row of results."""

import contextlib
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LassoLarsCV, LinearRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.data import Split
from benchmarks.harness import Row

OPERON_SYMBOLS = "add,sub,mul,aq,fmin,fmax,exp,tanh,sin,cos,sqrtabs,logabs,square,constant,variable"
OPERON_LENGTHS = {100: 50, 25: 15}
"""Its `max_length` for each size. A variable and its weight are one of its nodes but three of
ours, and its linear scaling adds four, so a tree of 15 with three variables has size 25."""


def operon(size: int, data: Split, seed: int, seconds: int = 30) -> Row:
    """Operon with termwise's functions, on standardised columns, limited by time alone.

    `front` lists the size, training RMSE and test RMSE of each member of its Pareto front.
    """
    from pyoperon.sklearn import SymbolicRegressor

    data = data.encoded()
    scaler = StandardScaler().fit(data.X)
    X, X_test = scaler.transform(data.X), scaler.transform(data.X_test)
    mean, deviation = data.y.mean(), data.y.std()
    search = SymbolicRegressor(
        allowed_symbols=OPERON_SYMBOLS,
        objectives=["r2", "length"],
        optimizer_iterations=1,
        max_length=OPERON_LENGTHS[size],
        model_selection_criterion="bayesian_information_criterion",
        generations=10**8,
        max_evaluations=10**12,
        max_time=seconds,
        n_threads=1,
        random_state=seed,
    )
    start = time.perf_counter()
    search.fit(X, (data.y - mean) / deviation)
    elapsed = time.perf_counter() - start

    def test_rmse(tree: object) -> float:
        return data.rmse(mean + deviation * search.evaluate_model(tree, X_test))

    front = {
        (m["complexity"], deviation * np.sqrt(m["mean_squared_error"]), test_rmse(m["tree"]))
        for m in search.pareto_front_
    }
    return {
        "rmse": test_rmse(search.model_),
        "size": search.stats_["model_complexity"],
        "seconds": round(elapsed, 2),
        "front": [[float(f"{value:.6g}") for value in member] for member in sorted(front)],
    }


def rils_rols(size: int, data: Split, seed: int, seconds: int = 30) -> Row:
    """RILS-ROLS as in its SRBench entry, but for the limits on time and size."""
    from rils_rols.rils_rols import RILSROLSRegressor
    from rils_rols.utils import complexity_sympy

    data = data.encoded()
    # It reads an array's memory row by row, whatever the array's order.
    X, X_test = np.ascontiguousarray(data.X), np.ascontiguousarray(data.X_test)
    with contextlib.redirect_stdout(None):
        search = RILSROLSRegressor(
            max_time=seconds,
            max_fit_calls=10**6,
            max_complexity=size,
            sample_size=0,
            random_state=seed,
        )
        search.fit(X, data.y)
    return {"rmse": data.rmse(search.predict(X_test)), "size": complexity_sympy(search.model_simp)}


def lightgbm(data: Split, seed: int) -> Row:
    """500 trees of 31 leaves, with small leaves and row sampling, which suit these tables."""
    from lightgbm import LGBMRegressor

    data = data.categorical()
    model = LGBMRegressor(
        n_estimators=500,
        learning_rate=0.05,
        min_child_samples=5,
        min_data_in_bin=1,
        subsample=0.8,
        subsample_freq=1,
        n_jobs=1,
        random_state=seed,
        verbose=-1,
    ).fit(data.X, data.y)
    trees = model.booster_.dump_model()["tree_info"]
    return {
        "rmse": data.rmse(model.booster_.predict(data.X_test)),
        "size": sum(2 * tree["num_leaves"] - 1 for tree in trees),
    }


def ebm(data: Split, seed: int) -> Row:
    """An explainable boosting machine. Its size is the number of cells in its look-up tables."""
    from interpret.glassbox import ExplainableBoostingRegressor

    data = data.categorical()
    model = ExplainableBoostingRegressor(interactions=10, outer_bags=2, n_jobs=1, random_state=seed)
    model.fit(data.X, data.y)
    return {
        "rmse": data.rmse(model.predict(data.X_test)),
        "size": sum(scores.size for scores in model.term_scores_),
    }


def mars(data: Split, seed: int) -> Row:
    """R's earth, with products of two hinges."""
    data = data.encoded()
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "train"), np.column_stack([data.y, data.X]))
        np.savetxt(Path(folder, "test"), data.X_test)
        script = Path(__file__).with_name("mars.R").resolve()
        output = subprocess.check_output(["Rscript", script], cwd=folder)
    size, *predicted = map(float, output.split())
    return {"rmse": data.rmse(np.array(predicted)), "size": int(size)}


def ridge(data: Split, seed: int) -> Row:
    """Ridge regression on standardised inputs, its penalty chosen by leave-one-out error."""
    data = data.encoded()
    model = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-4, 5, 37))).fit(data.X, data.y)
    return {"rmse": data.rmse(model.predict(data.X_test)), "size": 4 * data.X.shape[1] + 1}


def lasso(data: Split, seed: int) -> Row:
    """Least-angle lasso with a cross-validated penalty, on standardised inputs."""
    model = make_pipeline(StandardScaler(), LassoLarsCV()).fit(data.X, data.y)
    return {
        "rmse": data.rmse(model.predict(data.X_test)),
        "size": 4 * int(np.count_nonzero(model[-1].coef_)) + 1,
    }


def linear(data: Split, seed: int) -> Row:
    """Ordinary least squares."""
    data = data.encoded()
    model = make_pipeline(StandardScaler(), LinearRegression()).fit(data.X, data.y)
    return {"rmse": data.rmse(model.predict(data.X_test)), "size": 4 * data.X.shape[1] + 1}


def operon_front(X: np.ndarray, y: np.ndarray, names: list[str], seconds: int) -> list[str]:
    """The formulas on Operon's front, the most accurate first, from two threads.

    It has the generated laws' own operators, the raw columns, and more constant fitting.
    """
    from pyoperon.sklearn import SymbolicRegressor

    search = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,square,sqrt,exp,log,sin,cos,constant,variable",
        objectives=["r2", "length"],
        optimizer_iterations=5,
        max_length=30,
        generations=10**8,
        max_evaluations=10**12,
        max_time=seconds,
        epsilon=1e-12,
        n_threads=2,
        random_state=0,
    ).fit(np.array(X), np.array(y))
    front = sorted(search.pareto_front_, key=lambda member: member["mean_squared_error"])
    return list(dict.fromkeys(search.get_model_string(m["tree"], 12, names) for m in front))
