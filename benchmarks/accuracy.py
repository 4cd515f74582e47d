"""The default search's test error against Operon, LightGBM, a linear model and the SGP-DT paper.

Every fit has one thread. Ratios are of medians over the splits; their geometric means are of
ratios clipped to 0.5..2.
"""

import time
import warnings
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


def summarise(ratios: pd.Series, leave_out: list[str]) -> None:
    mean = harness.geometric_mean(ratios.drop(leave_out, errors="ignore").clip(0.5, 2))
    print(
        f"\nGeometric mean without {' and '.join(leave_out)}: {mean:.3f}. Of {len(ratios)} sets, "
        f"{(ratios <= 0.98).sum()} are at least 2% lower, {(ratios > 1.03).sum()} over 3% higher."
    )


def plot(ours: pd.DataFrame, others: dict[str, pd.DataFrame], path: Path) -> None:
    """Each curve is the geometric mean over the sets of median test RMSE, relative to linear."""
    linear = harness.medians(others["linear"], "rmse")

    def relative(rows: pd.DataFrame, errors: pd.Series) -> float:
        ratios = harness.medians(rows.assign(rmse=errors), "rmse") / linear
        return harness.geometric_mean(ratios.drop(EXTREME, errors="ignore"))

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes, sizes = figure.subplots(), np.unique(np.geomspace(7, 100, 24).round())
    for label, rows in (("termwise, 3 s", ours), ("Operon, 30 s", others["operon"])):
        curve = [relative(rows, rows["front"].map(partial(within, size=size))) for size in sizes]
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
    arguments = parser.parse_args()
    trials, parts = (1, PARTS[:3]) if arguments.quick else (arguments.trials, arguments.parts)
    SymbolicRegressor(max_iter=1).fit(np.eye(3), np.arange(3))  # Compile before any timing.

    def run(file: str, method: object, names: tuple, trials: int) -> pd.DataFrame:
        case = partial(data.on_split, method, arguments.data)
        fresh = arguments.fresh and not file.startswith("peers")
        path = harness.RESULTS / f"{file}.jsonl"
        return harness.run_cases(path, case, names, trials, jobs=arguments.jobs, fresh=fresh)

    def compare(
        title: str, ours: pd.DataFrame, theirs: pd.Series, **beside: pd.Series
    ) -> pd.Series:
        table = pd.DataFrame(
            {key: harness.medians(ours, key) for key in ("rmse", "size", "seconds")}
        )
        table = table.assign(peer=theirs, ratio=table["rmse"] / theirs, **beside)
        harness.show(title, table)
        return table["ratio"]

    others = {
        name: run(f"peers/{name}", getattr(peers, name), data.ALL, trials)
        for name in ("operon", "lightgbm", "linear")
    }
    operon, boosted = others["operon"], harness.medians(others["lightgbm"], "rmse")
    if "large" in parts:
        ours = run("large", partial(termwise, {"max_time": 3, "max_size": 100}), data.ALL, trials)
        theirs, sizes = harness.medians(operon, "rmse"), harness.medians(operon, "size")
        title = "100 nodes and 3 s, against Operon with 30 s"
        summarise(compare(title, ours, theirs, peer_size=sizes, LightGBM=boosted), EXTREME)
        plot(ours, others, (harness.RESULTS if arguments.quick else harness.IMAGES) / "fronts.png")
    if "small" in parts:
        ours = run("small", partial(termwise, {"max_time": 3, "max_size": 25}), data.ALL, trials)
        small = operon.assign(rmse=operon["front"].map(partial(within, size=25)))
        title = "25 nodes and 3 s, against that size on Operon's front"
        summarise(compare(title, ours, harness.medians(small, "rmse")), EXTREME)
    if "huge" in parts:
        ours = run("huge", partial(termwise, {"max_time": 10, "max_size": 400}), data.PAPER, trials)
        title = "400 nodes and 10 s, against the SGP-DT paper"
        summarise(compare(title, ours, PAPER_RMSE, LightGBM=boosted), EXTREME[:1])
        print("LightGBM against the paper:", end="")
        summarise((boosted / PAPER_RMSE).dropna(), EXTREME[:1])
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
