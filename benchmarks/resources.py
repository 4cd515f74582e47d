"""Time and peak memory of whole commands, beside LightGBM's. Run it on an idle Unix machine."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from benchmarks import harness

LIGHTGBM = (
    "import sys, lightgbm, pandas; X = pandas.read_csv(sys.argv[1]); y = X.pop('y');"
    "lightgbm.LGBMRegressor(n_estimators=500, verbose=-1).fit(X, y)"
)


def peak_megabytes(usage: resource.struct_rusage | None = None) -> float:
    """That of this process, unless another's usage is given."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(*arguments: object, **environment: str) -> harness.Row:
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return {"seconds": time.perf_counter() - start, "MB": peak_megabytes(usage)}


def main() -> None:
    harness.options(__doc__).parse_args()
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        cache = {"NUMBA_CACHE_DIR": folder}
        for rows, columns in ((100, 5), (1000, 10), (100_000, 20)):
            X, y = make_friedman1(rows, columns, noise=1.0, random_state=0)
            path = Path(folder, "table.csv")
            frame = pd.DataFrame(X).add_prefix("x").assign(y=y + np.abs(X[:, -1] - X[:, 0]))
            frame.to_csv(path, index=False, float_format="%.6g")
            fit = ("-m", "termwise", "fit", path, "--target", "y", "--no-holdout", "--method")
            size = f"{rows:,} x {columns}"
            for method in ("termwise", "sgp-dt"):
                if rows == 100:
                    results[f"{method}, {size}, compiling"] = measure(*fit, method, **cache)
                results[f"{method}, {size}"] = measure(*fit, method, **cache)
            if rows == 100:
                results["start-up: --max-time 0.01"] = measure(
                    *fit, "termwise", "--max-time", 0.01, **cache
                )
            results[f"LightGBM, {size}"] = measure("-c", LIGHTGBM, path)
    harness.show("Commands, on all cores", pd.DataFrame(results).T)


if __name__ == "__main__":
    main()
