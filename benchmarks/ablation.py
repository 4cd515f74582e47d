"""What each part of the default search contributes: the change in test RMSE without it."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import data, harness
from benchmarks.accuracy import EXTREME
from termwise.data.dataset import Dataset
from termwise.fitting.pipeline import fit_default
from termwise.runtime.resources import Resources
from termwise.search.annealing.driver import compile_search
from termwise.search.annealing.hyperparameters import Hyperparameters
from termwise.search.settings import Settings

WITHOUT = {
    "nothing": Hyperparameters(),
    "nothing, run again": Hyperparameters(),
    "growth at inner nodes": Hyperparameters(at_root=1.0),
    "replacing and dropping": Hyperparameters(moves=(1, 0, 0)),
    "Levenberg-Marquardt": Hyperparameters(iterations=0),
    "removing spare constants": Hyperparameters(remove_redundant_constants=False),
    "meetings": Hyperparameters(survivors=1.0),
    "row sampling": Hyperparameters(fewest_rows=2**14),
    "leave-one-out error": Hyperparameters(loo_weight=0.0),
    "probes": Hyperparameters(extrapolation_penalty=0.0),
    "the panel": Hyperparameters(panel_rows=0),
    "the charge for nesting": Hyperparameters(tangle=0.0),
}


def fit(hyperparameters: Hyperparameters, split: data.Split, seed: int) -> harness.Row:
    """`stray` is how far, in target ranges, it goes when one column is two ranges too high."""
    warnings.simplefilter("ignore", UserWarning)
    rows = Dataset.of(split.X, split.y)
    model = fit_default(rows, Settings(max_time=1), Resources(seed, 1), hyperparameters)[0]
    far = split.X[:200].copy()
    pushed = np.random.default_rng(0).integers(far.shape[1], size=len(far))
    far[np.arange(len(far)), pushed] = (split.X.max(axis=0) + 2 * np.ptp(split.X, axis=0))[pushed]
    return {
        "test": split.rmse(model.predict(split.X_test)),
        "stray": float(np.abs(model.predict(far) - split.y.mean()).max() / np.ptp(split.y)),
        "longest term": max(term.size for term in model.formula.terms),
        "rows": len(split.y),
    }


def main() -> None:
    arguments = harness.options(__doc__).parse_args()
    names = [name for name in data.ALL if name not in EXTREME]
    compile_search()
    results = {
        part: harness.run_cases(
            harness.RESULTS / "ablation" / f"{part}.jsonl",
            partial(data.on_split, partial(fit, hyperparameters), arguments.data),
            names,
            1 if arguments.quick else 2,
            jobs=2,
            fresh=arguments.fresh,
        )
        for part, hyperparameters in WITHOUT.items()
    }
    whole = results.pop("nothing")
    small = whole["rows"] <= Hyperparameters().panel_rows

    def ratio(rows: pd.DataFrame, column: str, among: pd.Series, most: float = 2) -> float:
        ratios = np.clip((rows[column] / whole[column]).fillna(most), 1 / most, most)
        return round(harness.geometric_mean(ratios[among]), 2)

    table = {
        part: {
            "RMSE, over 500 rows": ratio(rows, "test", ~small),
            "RMSE, smaller tables": ratio(rows, "test", small),
            "longest term": ratio(rows, "longest term", small | ~small),
            "stray, smaller tables": ratio(rows, "stray", small, 100),
        }
        for part, rows in results.items()
    }
    harness.show("Ratios to the whole search", pd.DataFrame(table).T)


if __name__ == "__main__":
    main()
