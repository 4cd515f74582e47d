"""What each part of the default search contributes: the change in test RMSE without it."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import data, harness
from termwise.data.dataset import Dataset
from termwise.fitting.pipeline import fit_default
from termwise.runtime.resources import Resources
from termwise.search.annealing import Hyperparameters
from termwise.search.settings import Settings

EDITS, TRIALS = 8000, 3
LAWFUL = ("uball5d", "560_bodyfat", *data.FRIEDMAN)
WITHOUT = {
    "nothing": {},
    "growth at inner nodes": {"at_root": 1.0},
    "replacing and dropping": {"moves": (1, 0, 0)},
    "Levenberg-Marquardt": {"iterations": 0},
    "removing redundant constants": {"reparameterise": False},
    "migration": {"survivors": 1.0},
    "leave-one-out error": {"loo_weight": 0.0},
    "probes": {"extrapolation_penalty": 0.0},
    "the ensemble": {"ensemble_rows": 0},
    "the structural prior": {"prior_weight": 0.0},
}


def fit(changes: dict, split: data.Split, seed: int) -> harness.Row:
    """`stray` is how far, in target ranges, it goes when one column is two ranges too high."""
    warnings.simplefilter("ignore", UserWarning)
    X, X_test = (pd.DataFrame(rows).rename(columns=str) for rows in (split.X, split.X_test))
    tuning = Hyperparameters(**changes)
    options = Settings(style="free", max_iter=EDITS), Resources(seed, 1), None, tuning
    model = fit_default(Dataset.of(X, split.y), *options, seeks_laws=False)[0]
    pushed = (X[:50].assign(**{k: 3 * high - 2 * low}) for k, (low, high) in model.ranges.items()
              if X[k].dtype.kind in "if")  # fmt: skip
    far = np.abs(model.predict(pd.concat(pushed)) - np.mean(split.y))
    return {
        "test": split.rmse(model.predict(X_test)),
        "stray": float(np.nanmax(far) / np.ptp(split.y)),
        "rows": len(split.y),
    }


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--jobs", type=int, default=2, help="fits run at once")
    arguments = parser.parse_args()
    results = {
        part: harness.run_cases(
            harness.RESULTS / "ablation" / f"{part}.jsonl",
            partial(data.on_split, partial(fit, changes), arguments.data),
            [name for name in (*data.ALL, *data.TABLES) if name not in LAWFUL],
            1 if arguments.quick else TRIALS,
            jobs=arguments.jobs,
            fresh=arguments.fresh,
        )
        for part, changes in WITHOUT.items()
    }
    whole = results.pop("nothing")
    small = whole["rows"] <= 500

    def ratio(rows: pd.DataFrame, column: str, among: pd.Series, most: float = 2) -> str:
        logs = np.log(np.clip((rows[column] / whole[column]).fillna(most), 1 / most, most))[among]
        return f"{np.exp(logs.mean()):.3f} +/- {logs.sem():.3f}"

    table = {
        part: {
            "RMSE, over 500 rows": ratio(rows, "test", ~small),
            "RMSE, smaller tables": ratio(rows, "test", small),
            "stray": ratio(rows, "stray", small | ~small, 100),
        }
        for part, rows in results.items()
    }
    harness.show("Ratios to the whole search, with standard errors", pd.DataFrame(table).T)


if __name__ == "__main__":
    main()
