"""The GPU beside all of this machine's cores: the kernel's rate, agreement, and a whole SGP-DT fit.

With NUMBA_ENABLE_CUDASIM=1 and --quick it runs on Numba's simulator, where times mean nothing.
"""

import time

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from benchmarks import harness
from termwise import SGPDTRegressor
from termwise.engine.cuda import check_available
from termwise.engine.evaluation import pack
from termwise.engine.programs import CODES, Population
from termwise.engine.randomness import new_stream
from termwise.engine.scoring import Scorer, Target, score
from termwise.engine.variation import PrimitiveSet, initialise
from termwise.search.sgpdt.settings import Settings


def main() -> None:
    quick = harness.options(__doc__).parse_args().quick
    check_available()
    from termwise.engine.cuda.scoring import DeviceScorer

    rows, members, runs = (200, 20, 1) if quick else (10**6, 1000, 20)
    X, y = make_friedman1(rows, noise=1.0, random_state=0)
    columns, target = pack(X.T), Target.of(y, np.ones(rows))
    population = Population.empty(members, 64)
    grammar = PrimitiveSet(np.array([CODES[name] for name in Settings().operators]), 10, 0.4, 0.2)
    initialise(population, grammar, 6, 0, new_stream())
    score(population, 0, members, columns, target, Scorer.sized(population))
    expected, scorer, seconds = population.losses.copy(), DeviceScorer(columns), []
    for _ in range(5):
        start = time.perf_counter()
        scorer.score(population, target)
        seconds.append(time.perf_counter() - start)
    results = {
        "nodes x rows a second": population.lengths.sum() * rows / min(seconds),
        "share of scores within 1e-4": np.isclose(population.losses, expected, 0, 1e-4).mean(),
    }
    for device in ("cpu", "cuda"):
        SGPDTRegressor(n_external=1, n_internal=2, population_size=9, device=device).fit(
            X[:99], y[:99]
        )
        start = time.perf_counter()
        options = {"n_external": runs, "n_internal": 2 if quick else 50, "population_size": members}
        SGPDTRegressor(device=device, **options).fit(X, y)
        results[f"SGP-DT on {device}, seconds"] = time.perf_counter() - start
    harness.show(f"{rows:,} rows", pd.DataFrame({"value": results}))


if __name__ == "__main__":
    main()
