"""Simplification of SGP-DT's models, and the speed of predicting, exporting and reporting.

Run it on an idle Unix machine.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from benchmarks import data, harness, resources
from benchmarks.evaluation import seconds
from termwise import SGPDTRegressor, SymbolicRegressor
from termwise.report import report


def simplified(split: data.Split, seed: int) -> harness.Row:
    model = SGPDTRegressor(random_state=seed).fit(split.X, split.y).model_
    start = time.perf_counter()
    simple = model.simplify()
    elapsed = time.perf_counter() - start
    return {
        "size": model.formula.size,
        "everywhere": model.formula.simplify().size,
        "within ranges": simple.formula.size,
        "removed": 1 - simple.formula.size / model.formula.size,
        "seconds": elapsed,
        "change": np.abs(simple.predict(split.X) - model.predict(split.X)).max() / split.y.std(),
    }


def main() -> None:
    arguments = harness.options(__doc__).parse_args()
    case, path = (
        partial(data.on_split, simplified, arguments.data),
        harness.RESULTS / "simplify.jsonl",
    )
    rows = harness.run_cases(path, case, data.PAPER, 3, fresh=arguments.fresh)
    harness.show("Simplifying SGP-DT's models", rows.drop(columns="trial").groupby("set").median())
    print(f"\nMedian removed {rows['removed'].median():.1%}; slowest {rows['seconds'].max():.2f} s")

    X, y = make_friedman1(10**6, 10, noise=0.1, random_state=0)
    y += np.sin(6 * X).sum(axis=1)
    model, table = SymbolicRegressor(max_iter=10_000).fit(X[:2000], y[:2000]).model_, {}
    for small in (model.select(5), model.select(25), model):
        exec(small.formula.export("numpy"), space := {})
        columns = [X[:, model.names.index(name)] for name in small.formula.variables]
        table[f"size {small.formula.size}"] = {
            "predict, ms": 1e3 * seconds(partial(small.predict, X), 5),
            "NumPy, ms": 1e3 * seconds(partial(space["predict"], *columns), 5),
            "one row, ms": 1e3 * seconds(partial(small.predict, X[:1]), 50),
        }
    harness.show("A million rows", pd.DataFrame(table).T)
    start, page = time.perf_counter(), report(model, X, y)
    print(f"\nReport: {time.perf_counter() - start:.1f} s, {len(page.encode()) / 1e6:.2f} MB")
    with tempfile.TemporaryDirectory() as folder:
        model.save(saved := Path(folder, "model.json"))
        for command in (("--help",), ("show", saved), ("export", saved, "--to", "c")):
            timed = resources.measure("-m", "termwise", *command)
            print(f"termwise {command[0]}: {timed['seconds']:.2f} s")


if __name__ == "__main__":
    main()
