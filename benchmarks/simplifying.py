"""How much of SGP-DT's models simplification removes."""

import time
from functools import partial

import numpy as np

from benchmarks import data, harness
from termwise import SGPDTRegressor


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


if __name__ == "__main__":
    main()
