"""What each part of the default search contributes: the change in test RMSE without it."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks import data, harness
from benchmarks.accuracy import EXTREME
from termwise.fitting.dataset import Dataset
from termwise.fitting.default import fit_default
from termwise.fitting.resources import Resources
from termwise.search.default.driver import compile_search
from termwise.search.default.recipe import Recipe
from termwise.search.default.settings import Settings
from termwise.tables.table import as_table

WITHOUT = {
    "nothing": Recipe(),
    "nothing, run again": Recipe(),
    "growth at inner nodes": Recipe(at_root=1.0),
    "replacing and dropping": Recipe(moves=(1, 0, 0)),
    "Levenberg-Marquardt": Recipe(iterations=0),
    "removing spare constants": Recipe(tighten=False),
    "meetings": Recipe(survivors=1.0),
    "row sampling": Recipe(fewest_rows=2**14),
    "leave-one-out error": Recipe(caution=0.0),
    "probes": Recipe(wildness=0.0),
    "the panel": Recipe(panel_rows=0),
    "the charge for nesting": Recipe(tangle=0.0),
}


def fit(recipe: Recipe, split: data.Split, seed: int) -> harness.Row:
    table = as_table(split.X)
    rows = Dataset.of(table, split.y)
    model = fit_default(rows, Settings(max_time=1), Resources(seed, 1), recipe)[0]
    predicted = model.formula.evaluate(dict(zip(table.names, split.X_test.T, strict=True)))
    return {
        "test": split.rmse(predicted),
        "train": rows.member(model.formula).error,
        "longest term": max(term.size for term in model.formula.terms),
        "rows": len(split.y),
    }


def stress(recipe: Recipe, kind: str, trial: int) -> harness.Row:
    """Generated tables, for the parts whose purpose is not the error on ordinary ones."""
    random = np.random.default_rng(trial)
    X = random.uniform(1, 3, (600 if kind == "law" else 120, 4))
    a, b = random.uniform(0.3, 1, (2, 4)) @ X.T
    if kind == "law":
        y = (np.tanh(a - b), a / b, a * np.log(b), np.exp(-a / 2))[trial % 4]
    elif kind == "noise":
        X, y = np.exp(2 * X), random.standard_t(3, len(X))
    else:
        y = np.sin(a) * b + np.sin(3 * X[:, 0] * X[:, 1]) + random.normal(0, 0.3, len(X))
    table = as_table(X)
    rows = Dataset.of(table, y)
    formula = fit_default(rows, Settings(max_iter=15_000), Resources(trial, 1), recipe)[0].formula
    if kind == "law":
        return {"value": bool(rows.member(formula).error < 1e-6 * y.std())}
    if kind == "noise":
        return {"value": formula.size == 1}
    X[np.arange(len(X)), random.integers(4, size=len(X))] += 4
    far = formula.evaluate(dict(zip(table.names, X.T, strict=True)))
    return {"value": float(np.abs(far - y.mean()).max() / np.ptp(y))}


def main() -> None:
    arguments = harness.options(__doc__).parse_args()
    names = [name for name in data.ALL if name not in EXTREME]
    compile_search()
    results = {
        part: harness.run_cases(
            harness.RESULTS / "ablation" / f"{part}.jsonl",
            partial(data.on_split, partial(fit, recipe), arguments.data),
            names,
            1 if arguments.quick else 3,
            jobs=2,
            fresh=arguments.fresh,
        )
        for part, recipe in WITHOUT.items()
    }
    whole = results.pop("nothing")
    small = whole["rows"] <= Recipe().panel_rows

    def ratio(rows: pd.DataFrame, column: str, among: pd.Series) -> float:
        ratios = np.clip((rows[column] / whole[column]).fillna(2), 0.5, 2)
        return round(harness.geometric_mean(ratios[among]), 2)

    table = {
        part: {
            "test RMSE, over 500 rows": ratio(rows, "test", ~small),
            "test RMSE, smaller tables": ratio(rows, "test", small),
            "longest term": ratio(rows, "longest term", small | ~small),
        }
        for part, rows in results.items()
    }
    for part, recipe in list(WITHOUT.items())[1:]:
        path = harness.RESULTS / "ablation" / f"{part}, stressed.jsonl"
        kinds, case = ("law", "noise", "far"), partial(stress, recipe)
        rows = harness.run_cases(path, case, kinds, 16, jobs=2, fresh=arguments.fresh)
        law, noise, far = (rows["value"][rows["set"] == kind] for kind in kinds)
        table[part] |= {"laws": law.sum(), "constants": noise.sum(), "stray": far.median()}
    harness.show(
        "Ratios to the whole search, then the results of 16 stress tests each",
        pd.DataFrame(table).T,
    )


if __name__ == "__main__":
    main()
