"""Reproduces the SGP-DT paper's Tables 2 and 3, its significance tests and its Figure 2."""

from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import ranksums

from benchmarks import data, harness, lexicase, peers
from termwise import SGPDTRegressor

# Ruberto, Terragni and Moore (EuroGP 2020): SGP-DT's median test RMSE and nodes x rows.
PAPER_RMSE = pd.Series([2.4634, 6.5123, 1.4838, 0.556, 4.47, 0.2606, 0.0402, 1.0221], data.PAPER)
PAPER_WORK = pd.Series([1.0, 1.14, 1.18, 1.18, 0.77, 7.21, 9.83, 0.462], data.PAPER) * 1e10


def sgpdt(folder: Path | None, min_max: bool, name: str, trial: int) -> harness.Row:
    split = data.split(folder, name, trial)
    fitted = SGPDTRegressor(min_max=min_max, n_jobs=1, random_state=trial).fit(split.X, split.y)
    test = dict(zip(fitted.model_.names, split.X_test.T, strict=True))
    stages = islice(fitted.staged_formulas(), 49, None, 50)
    return {
        "rmse": split.rmse(fitted.predict(split.X_test)),
        "size": fitted.formula_.size,
        "work": fitted.work_,
        "curve_rmse": [split.rmse(formula.evaluate(test)) for formula in stages],
        "curve_work": fitted.history_["work"][49::50].tolist(),
    }


def holm(p_values: pd.Series) -> pd.Series:
    ranked = p_values.sort_values()
    return (ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1)[p_values.index]


def significance(results: dict[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """Wilcoxon rank-sum tests of SGP-DT against each other method, Holm-corrected in each set."""
    samples = {
        method: rows.groupby("set")[column] for method, rows in results.items() if column in rows
    }
    ours = samples.pop("SGP-DT")
    tests = {
        name: {m: ranksums(own, theirs.get_group(name)).pvalue for m, theirs in samples.items()}
        for name, own in ours
    }
    return pd.DataFrame(tests).apply(holm).T


def plot(results: dict[str, pd.DataFrame], path: Path) -> None:
    figure = Figure(figsize=(12, 5.5), layout="constrained")
    for axes, name in zip(figure.subplots(2, 4).flat, data.PAPER, strict=True):
        for method in ("SGP-DT", "DT-NM"):
            rows = results[method][results[method]["set"] == name]
            work, rmse = (np.median(list(rows[f"curve_{k}"]), axis=0) for k in ("work", "rmse"))
            axes.plot(work / 1e9, rmse, label=method)
        axes.axhline(PAPER_RMSE[name], color="grey", linestyle=":", label="paper's SGP-DT")
        axes.set_title(name)
    figure.axes[0].legend()
    figure.supxlabel("work, 10⁹ nodes \N{MULTIPLICATION SIGN} rows")
    figure.supylabel("median test RMSE")
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--jobs", type=int, default=2, help="fits run at once")
    arguments = parser.parse_args()
    folder, trials = arguments.data, 5 if arguments.quick else arguments.trials

    def run(file: str, case: object, trials: int, fresh: bool = False) -> pd.DataFrame:
        path = harness.RESULTS / f"{file}.jsonl"
        return harness.run_cases(path, case, data.PAPER, trials, jobs=arguments.jobs, fresh=fresh)

    results = {
        "SGP-DT": run("sgp-dt", partial(sgpdt, folder, True), trials, arguments.fresh),
        "DT-NM": run("dt-nm", partial(sgpdt, folder, False), trials, arguments.fresh),
        "lasso": run("peers/lasso", partial(data.on_split, peers.lasso, folder), trials),
        "lexicase": run("peers/lexicase", partial(data.on_split, lexicase.fit, folder), 3),
    }

    def table(column: str) -> pd.DataFrame:
        having = {method: rows for method, rows in results.items() if column in rows}
        return pd.DataFrame({m: harness.medians(rows, column) for m, rows in having.items()})

    errors = table("rmse").assign(paper=PAPER_RMSE)
    errors["SGP-DT / paper"] = errors["SGP-DT"] / PAPER_RMSE
    harness.show(f"Median test RMSE over {trials} splits (3 for lexicase)", errors)
    print(f"\nGeometric mean over the paper's: {harness.geometric_mean(errors.iloc[:, -1]):.3f}")
    harness.show("p-values for RMSE", significance(results, "rmse"))
    harness.show("Median work, 10⁹ nodes x rows", table("work").assign(paper=PAPER_WORK) / 1e9)
    harness.show("p-values for work", significance(results, "work"))
    harness.show("Median size", table("size"))
    plot(results, (harness.RESULTS if arguments.quick else harness.IMAGES) / "sgpdt-work.png")


if __name__ == "__main__":
    main()
