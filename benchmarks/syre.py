"""Reproduces the similarity paper's experiments, with in-sample and held-out figures apart."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import fetching, harness, similarity
from termwise import SyReRegressor
from termwise.similarity import measure

# Martinez-Gil and Chaves-Gonzalez (2020): medians of ten runs, for SyRe and then SyReOP.
PAPER = {
    "MC30": {"pearson": (0.862, 0.866), "spearman": (0.810, 0.928)},
    "GeReSiD": {"pearson": (0.668, 0.665), "spearman": (0.768, 0.777)},
    "MeSH-36": {"pearson": (0.778, 0.781), "spearman": (0.885, 0.923)},
}
MEASURES = {"MC30": "similarity/measures/mc30-table2", "GeReSiD": "similarity/measures/geresid50"}
METHODS = ("SyRe", "SyReOP")
GENERATIONS = np.unique(np.geomspace(1, 20_000, 40).astype(int))


def table(data: Path | None, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """The paper's four measures, each on a scale of 0 to 1 as there, and the scores."""
    if name == "MeSH-36":
        pairs = similarity.read(data, "mesh36")
        values = measure(
            pairs, ["lesk", "lch", "path", "res"], similarity.taxonomy_for(data, "mesh")
        )
        return values / values.max(), pairs["score"]
    frame = fetching.read(data, MEASURES[name])
    return frame.drop(columns="score"), frame["score"]


def run(data: Path | None, fitness: str, method: str, name: str, trial: int) -> harness.Row:
    X, y = table(data, name)
    search = SyReRegressor(
        fitness=fitness, evolve_precedence=method == "SyReOP", random_state=trial
    )
    held, folds = y * 0.0, np.random.default_rng(trial).permutation(len(y)) % 5
    for rows in (folds == fold for fold in range(5)):
        predicted = search.fit(X[~rows], y[~rows]).formula_.evaluate(X[rows])
        held[rows] = np.nan_to_num(predicted, nan=y[~rows].mean()).clip(
            y[~rows].min(), y[~rows].max()
        )
    start = time.perf_counter()
    search.fit(X, y)
    return {
        "seconds": time.perf_counter() - start,
        "in-sample": y.corr(pd.Series(search.predict(X)), fitness),
        "held out": y.corr(held, fitness),
        "curve": search.history_[GENERATIONS - 1].tolist(),
    }


def main() -> None:
    arguments = harness.options(__doc__).parse_args()
    names = [name for name, key in MEASURES.items() if fetching.available(arguments.data, key)]
    if similarity.taxonomy_for(arguments.data, "mesh"):
        names.append("MeSH-36")
    figure, summary = Figure(figsize=(11, 5.5), layout="constrained"), {}
    panels = figure.subplots(2, len(names), squeeze=False)
    for fitness, row in zip(("pearson", "spearman"), panels, strict=True):
        for k, method in enumerate(METHODS):
            path = harness.RESULTS / f"{method}-{fitness}.jsonl"
            case, trials = (
                partial(run, arguments.data, fitness, method),
                2 if arguments.quick else 10,
            )
            results = harness.run_cases(path, case, names, trials, jobs=2, fresh=arguments.fresh)
            for (name, runs), axes in zip(results.groupby("set", sort=False), row, strict=True):
                medians = runs[["in-sample", "held out", "seconds"]].median()
                summary[f"{name}, {fitness}, {method}"] = {
                    **medians,
                    "paper": PAPER[name][fitness][k],
                }
                curve = np.median(list(runs["curve"]), axis=0)
                axes.semilogx(GENERATIONS / 20_000 * medians["seconds"], curve, label=method)
                axes.set_title(f"{name}, {fitness.capitalize()}")
    figure.axes[0].legend()
    figure.supxlabel("seconds")
    figure.supylabel("median in-sample fitness")
    figure.savefig(
        (harness.RESULTS if arguments.quick else harness.IMAGES) / "syre-time.png", dpi=80
    )
    harness.show("Medians of the runs", pd.DataFrame(summary).T.sort_index().round(3))


if __name__ == "__main__":
    main()
