"""SGP-DT's speed against Operon's, at a million candidates each. Run it on an idle machine."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pyoperon.sklearn import SymbolicRegressor as Operon

from benchmarks import data, harness
from termwise import SGPDTRegressor


def compare(folder: Path | None, threads: int, name: str, trial: int) -> harness.Row:
    split = data.split(folder, name, trial)
    ours = SGPDTRegressor(n_jobs=threads, random_state=trial)
    start = time.perf_counter()
    ours.fit(split.X, split.y)
    our_seconds = time.perf_counter() - start

    # SGP-DT scores candidates on nine tenths of the rows, so Operon gets no more than that.
    rows = int(0.9 * len(split.y))
    operon = Operon(
        allowed_symbols="add,sub,mul,div,fmin,fmax,constant,variable",
        optimizer_iterations=0,
        population_size=1000,
        generations=1000,
        max_evaluations=10**6,
        n_threads=threads,
        random_state=trial,
    )
    start = time.perf_counter()
    operon.fit(split.X[:rows], split.y[:rows])
    operon_seconds = time.perf_counter() - start
    return {
        "termwise s": our_seconds,
        "Operon s": operon_seconds * 10**6 / operon.stats_["evaluation_count"],
        "termwise length": ours.work_ / rows / 10**6,
        "Operon length": np.mean([member.Genotype.Length for member in operon.individuals_]),
    }


def main() -> None:
    arguments = harness.options(__doc__).parse_args()
    names = data.PAPER[::3] if arguments.quick else data.PAPER
    SGPDTRegressor(n_external=1).fit(np.eye(9), np.arange(9))  # Compile before any timing.
    for threads in (1, 2):
        path = harness.RESULTS / f"speed-{threads}.jsonl"
        case = partial(compare, arguments.data, threads)
        table = harness.run_cases(path, case, names, 1, fresh=arguments.fresh)
        table = table.drop(columns="trial").set_index("set")
        table["ratio"] = table["Operon s"] / table["termwise s"]
        table["per node"] = table["ratio"] * table["termwise length"] / table["Operon length"]
        means = table.apply(harness.geometric_mean).rename("geometric mean")
        harness.show(f"{threads} thread(s)", pd.concat([table, means.to_frame().T]))


if __name__ == "__main__":
    main()
