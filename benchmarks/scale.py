"""Large tables in memory, a file larger than the memory that it may use, and a Dask cluster."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import harness
from benchmarks.resources import measure, peak_megabytes

PARTS = ("rows", "file", "cluster")


def table(rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Ten columns and a noisy target that no short formula gives, made without large copies."""
    random = np.random.default_rng(seed)
    X, y = random.random((rows, 10)), random.normal(size=rows)
    for start in range(0, rows, 10**5):
        a, b, c, d, e, f, g = X[start : start + 10**5, :7].T
        signal = 9 * np.sin(5 * a * b) + 8 * np.abs(c - d * e) + 3 * (f > g) * a + np.floor(4 * e)
        y[start : start + 10**5] += signal
    return X, y


def fit_in_this_process(rows: int, method: str) -> None:
    from lightgbm import LGBMRegressor

    from termwise import SymbolicRegressor

    SymbolicRegressor(max_iter=1).fit(np.eye(3), np.arange(3))
    (X, y), (X_test, y_test) = table(rows), table(10**5, 1)
    estimator = {
        "termwise": SymbolicRegressor(),
        "termwise, max_time=2": SymbolicRegressor(max_time=2),
        "LightGBM": LGBMRegressor(verbose=-1),
    }[method]
    start = time.perf_counter()
    estimator.fit(X, y)
    seconds, beyond = time.perf_counter() - start, peak_megabytes() - (X.nbytes + y.nbytes) / 2**20
    rmse = float(np.sqrt(np.mean((estimator.predict(X_test) - y_test) ** 2)))
    print(json.dumps({"seconds": seconds, "MB beyond the data": beyond, "test RMSE": rmse}))


def in_memory(most: int) -> pd.DataFrame:
    cases = [(10**k, method) for k in range(5, most + 1) for method in ("termwise", "LightGBM")]
    results = {}
    for case in [*cases, (10**6, "termwise, max_time=2")]:
        script = f"from benchmarks.scale import *; fit_in_this_process{case}"
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
        results[f"{case[1]}, {case[0]:,} rows"] = json.loads(done.stdout.splitlines()[-1])
    return pd.DataFrame(results).T


def from_a_file(millions: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        data, model, names = (
            Path(folder, "data.parquet"),
            Path(folder, "model.json"),
            [*"abcdefghijy"],
        )
        with pq.ParquetWriter(
            data, pa.schema([(n, pa.float64()) for n in names]), use_dictionary=False
        ) as file:
            for seed in range(millions):
                X, y = table(10**6, seed)
                file.write_table(pa.table([*X.T, y], names))
        commands = {
            "fit": ("fit", data, "--target", "y", "--no-holdout", "-o", model),
            "predict": ("predict", model, data),
        }
        size = f"{data.stat().st_size / 1e9:.1f} GB"
        return pd.DataFrame(
            {f"{k}, {size}": measure("-m", "termwise", *v) for k, v in commands.items()}
        ).T


def on_a_cluster(edits: int) -> pd.DataFrame:
    from distributed import LocalCluster

    from termwise import SymbolicRegressor

    (X, y), results = table(5000), {}
    for workers in (1, 2):
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=workers, **options) as cluster:
            estimator = SymbolicRegressor(max_iter=100, scheduler=cluster.scheduler_address).fit(
                X, y
            )
            start = time.perf_counter()
            estimator.set_params(max_iter=edits).fit(X, y)
            seconds = time.perf_counter() - start
        results[f"{workers} workers"] = {"seconds": seconds, "RMSE": estimator.model_.member.error}
    return pd.DataFrame(results).T


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    if "rows" in arguments.parts:
        harness.show("Default fits on ten columns", in_memory(6 if arguments.quick else 7))
    if "file" in arguments.parts:
        harness.show("Commands on a Parquet file", from_a_file(4 if arguments.quick else 46))
    if "cluster" in arguments.parts:
        harness.show("The same edits on one-thread workers", on_a_cluster(150_000))


if __name__ == "__main__":
    main()
