"""The free style's test error against its peers' and the SGP-DT paper's.

Every fit has one thread. Ratios are of medians over the splits; their geometric means are of
ratios clipped to 0.5..2, and leave out the two sets that follow known laws.
"""

import shutil
import time
import warnings
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import data, harness, peers
from benchmarks.sgpdt import PAPER_RMSE
from termwise import ExtrapolationWarning, SymbolicRegressor

EXTREME = ["uball5d", "560_bodyfat"]
"""Both follow a known law, so that one ratio can swamp a mean."""
PARTS = ("large", "small", "huge", "robust", "noise")
SETS = data.ALL + data.TABLES
LARGE = {
    "operon-100": partial(peers.operon, 100),
    "rils-rols-100": partial(peers.rils_rols, 100),
    "mars": peers.mars,
    "ebm": peers.ebm,
    "lightgbm": peers.lightgbm,
    "ridge": peers.ridge,
    "linear": peers.linear,
}
SMALL = {"operon-25": partial(peers.operon, 25), "rils-rols-25": partial(peers.rils_rols, 25)}
"""Each peer under the name of its file of results. A changed setting needs a new name."""
NO_SINES = "operon-no-sines"
"""Kept results alone: one run of `max_length=50` without sin and cos, read at both sizes."""


def termwise(options: dict, split: data.Split, seed: int) -> harness.Row:
    warnings.simplefilter("ignore", ExtrapolationWarning)
    start = time.perf_counter()
    model = SymbolicRegressor(n_jobs=1, random_state=seed, **options).fit(split.X, split.y).model_
    seconds, predicted = time.perf_counter() - start, model.predict(split.X_test)
    sizes = [member.formula.size for member in model.front]
    return {
        "rmse": split.rmse(predicted),
        "size": model.formula.size,
        "seconds": seconds,
        "finite": bool(np.isfinite(predicted).all()),
        "variance": float(split.y_test.var()),
        "front": [[s, 0, split.rmse(model.select(s).predict(split.X_test))] for s in sizes],
    }


def on_noise(name: str, trial: int) -> harness.Row:
    random = np.random.default_rng(trial)
    rows, columns = (20, 100, 300, 1000, 3000)[trial % 5], (2, 5, 10, 30)[trial % 4]
    X, y = random.normal(size=(rows, columns)), random.normal(size=rows)
    return {"size": SymbolicRegressor(n_jobs=1, random_state=trial).fit(X, y).formula_.size}


def within(front: list[list[float]], size: int) -> float:
    """The test error of the member of at most this size that has the least training error."""
    fitting = [member for member in front if member[0] <= size]
    return min(fitting, key=lambda m: (m[1], -m[0]))[2] if fitting else np.nan


def summary(ratios: pd.Series) -> dict[str, float]:
    ratios = ratios.drop(EXTREME, errors="ignore").dropna().clip(0.5, 2)
    held_out = ratios.index.isin(data.HELD_OUT)
    return {
        "all": harness.geometric_mean(ratios),
        "development": harness.geometric_mean(ratios[~held_out]),
        "held out": harness.geometric_mean(ratios[held_out]),
        "sets": len(ratios),
        "2% lower": (ratios <= 0.98).sum(),
        "3% higher": (ratios > 1.03).sum(),
    }


def compare(title: str, ours: pd.DataFrame, theirs: dict[str, pd.Series]) -> None:
    table = pd.DataFrame({key: harness.medians(ours, key) for key in ("rmse", "size", "seconds")})
    harness.show(title, table.assign(**theirs))
    ratios = {peer: summary(table["rmse"] / errors) for peer, errors in theirs.items()}
    harness.show("termwise's RMSE over each peer's", pd.DataFrame(ratios).T)


def plot(ours: pd.DataFrame, others: dict[str, pd.DataFrame], path: Path) -> None:
    """Each curve is the geometric mean over the sets of median test RMSE, relative to linear."""
    linear = harness.medians(others["linear"], "rmse")

    def relative(rows: pd.DataFrame, errors: pd.Series) -> float:
        ratios = harness.medians(rows.assign(rmse=errors), "rmse") / linear
        return harness.geometric_mean(ratios.drop(EXTREME, errors="ignore"))

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes, sizes = figure.subplots(), np.unique(np.geomspace(7, 100, 24).round())
    fronts = {
        "termwise, 3 s": [ours] * len(sizes),
        "Operon, 30 s": [others["operon-25" if size <= 25 else "operon-100"] for size in sizes],
    }
    for label, runs in fronts.items():
        curve = [
            relative(rows, rows["front"].map(partial(within, size=size)))
            for rows, size in zip(runs, sizes, strict=True)
        ]
        axes.plot(sizes, curve, marker=".", label=label)
    boosted = others["lightgbm"]
    label = f"LightGBM, {boosted['size'].median():,.0f} nodes"
    axes.axhline(relative(boosted, boosted["rmse"]), color="green", linestyle="--", label=label)
    axes.axhline(1, color="grey", linestyle=":", label="linear model")
    axes.set(xscale="log", xlabel="size limit, nodes", ylabel="test RMSE / linear model's")
    axes.set_xticks([7, 10, 15, 25, 50, 100], ["7", "10", "15", "25", "50", "100"])
    axes.minorticks_off()
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2, help="fits run at once")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=LARGE | SMALL,
        help="those whose missing cases are run; by default all, or none with --quick",
    )
    arguments = parser.parse_args()
    if arguments.peers is None:
        present = [name for name in LARGE | SMALL if name != "mars" or shutil.which("Rscript")]
        arguments.peers = [] if arguments.quick else present
    trials, parts = (1, PARTS[:3]) if arguments.quick else (arguments.trials, arguments.parts)
    SymbolicRegressor(max_iter=1).fit(np.eye(3), np.arange(3))  # Compile before any timing.

    def run(file: str, method: object, names: tuple, trials: int) -> pd.DataFrame:
        case = partial(data.on_split, method, arguments.data)
        fresh = arguments.fresh and not file.startswith("peers")
        path = harness.RESULTS / f"{file}.jsonl"
        return harness.run_cases(path, case, names, trials, jobs=arguments.jobs, fresh=fresh)

    def results(names: Iterable[str]) -> dict[str, pd.DataFrame]:
        """The peers' rows, for the sets on which they have every trial."""
        found = {}
        for name in names:
            if name in arguments.peers:
                run(f"peers/{name}", (LARGE | SMALL)[name], SETS, trials)
            if kept := harness.kept(harness.RESULTS / "peers" / f"{name}.jsonl"):
                sets = pd.DataFrame(kept).query(f"trial < {trials}").groupby("set")
                found[name] = sets.filter(lambda rows: len(rows) == trials)
        return found

    if "large" in parts:
        ours = run(
            "large",
            partial(termwise, {"style": "free", "max_time": 3, "max_size": 100}),
            SETS,
            trials,
        )
        others = results([*LARGE, NO_SINES])
        errors = {name: harness.medians(rows, "rmse") for name, rows in others.items()}
        compare("100 nodes and 3 s; Operon and RILS-ROLS have 30 s", ours, errors)
        sizes = {name: harness.medians(rows, "size") for name, rows in others.items()}
        harness.show("The peers' sizes", pd.DataFrame(sizes))
        if {"operon-100", "operon-25", "lightgbm", "linear"} <= {*arguments.peers}:
            folder = harness.RESULTS if arguments.quick else harness.IMAGES
            plot(ours, others | results(["operon-25"]), folder / "fronts.png")
    if "small" in parts:
        ours = run(
            "small",
            partial(termwise, {"style": "free", "max_time": 3, "max_size": 25}),
            SETS,
            trials,
        )
        errors = {}
        for name, rows in results([*SMALL, NO_SINES]).items():
            if "front" in rows:
                rows["rmse"] = rows["front"].map(partial(within, size=25))
            errors[name] = harness.medians(rows, "rmse")
        compare("25 nodes and 3 s; the peers have 30 s", ours, errors)
    if "huge" in parts:
        ours = run(
            "huge",
            partial(termwise, {"style": "free", "max_time": 10, "max_size": 400}),
            data.PAPER,
            trials,
        )
        boosted = harness.medians(results(["lightgbm"])["lightgbm"], "rmse")
        compare("400 nodes and 10 s", ours, {"the paper's SGP-DT": PAPER_RMSE, "lightgbm": boosted})
    if "robust" in parts:
        ours = run("robust", partial(termwise, {}), data.ALL, 10)
        linear = run("peers/linear", peers.linear, data.ALL, 10)
        ours["R2 below linear"] = (ours["rmse"] ** 2 - linear["rmse"] ** 2) / ours["variance"]
        worst = ours.nlargest(6, "R2 below linear")[["set", "trial", "size", "R2 below linear"]]
        harness.show(f"The worst of {len(ours)} default fits", worst.set_index("set"))
        print(f"\nFits with a prediction that is not finite: {(~ours['finite']).sum()}")
    if "noise" in parts:
        path = harness.RESULTS / "noise.jsonl"
        ours = harness.run_cases(
            path, on_noise, ["noise"], 100, jobs=arguments.jobs, fresh=arguments.fresh
        )
        print(f"\nConstant formulas for 100 targets of pure noise: {(ours['size'] == 1).sum()}")


if __name__ == "__main__":
    main()
