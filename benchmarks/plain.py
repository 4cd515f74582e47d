"""Default fits on real tables: their error beside the peers', their plainness and stability."""

import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import data, guidance, harness, peers, plain_rules
from termwise import SymbolicClassifier, SymbolicRegressor

REAL = tuple(name for name in data.PAPER + data.BLACKBOX if name not in ("uball5d", "560_bodyfat"))
SMALL = ("carseats", "schools", "windsor_houses", "housing", "yacht", "230_machine_cpu", "547_no2")
CLASSED = (*data.CLASS_TABLES, *guidance.CLASSED)
PARTS = ("regression", "classes", "100 labels", "seeds", "robust")
PEERS = ("termwise-0.1.0", "ebm", "mars", "ridge")


def described(fitted: object, X: object) -> harness.Row:
    model, inputs = fitted.model_, fitted.model_.inputs(X)
    rows = {name: inputs.cells(name) for name in inputs.names}
    return {
        "size": model.size,
        "columns": [column.name for column in model.used],
        "faults": [fault for f in model.formulas for fault in plain_rules.faults(f, rows)],
        "formula": str(model),
    }


def regression(split: data.Split, seed: int, shift: int = 0) -> harness.Row:
    warnings.simplefilter("ignore", UserWarning)
    start = time.process_time()
    fitted = SymbolicRegressor(n_jobs=1, random_state=seed + shift).fit(split.X, split.y)
    seconds, rmse = time.process_time() - start, split.rmse(fitted.predict(split.X_test))
    ridge = peers.ridge(split, seed)["rmse"]
    below = (rmse**2 - ridge**2) / split.y_test.var()
    return {"rmse": rmse, "seconds": seconds, "R2 below ridge": below, **described(fitted, split.X)}


def classes(labels: int | None, folder: Path | None, name: str, trial: int) -> harness.Row:
    """The peer's penalty is chosen by five-fold cross-validation."""
    warnings.simplefilter("ignore")
    table = (
        data.table(folder, name) if name in data.CLASS_TABLES else guidance.classed(folder, name)
    )
    X, X_test, y, y_test = train_test_split(*table, test_size=0.25, random_state=trial)
    if labels:
        X, _, y, _ = train_test_split(X, y, train_size=labels, random_state=trial, stratify=y)
    fitted = SymbolicClassifier(n_jobs=1, random_state=trial).fit(X, y)
    # A gap in a column that had none has no prediction, and is given the classes' shares.
    chances, shares = fitted.predict_proba(X_test), np.unique(y, return_counts=True)[1] / len(y)
    ours = log_loss(y_test, np.where(np.isnan(chances), shares, chances))
    numbers = data.Split(X, X_test, y, y_test).encoded()
    peer = make_pipeline(
        StandardScaler(), LogisticRegressionCV(scoring="neg_log_loss", max_iter=500)
    )
    theirs = log_loss(y_test, peer.fit(numbers.X, y).predict_proba(numbers.X_test))
    return {"log loss": ours, "logistic": theirs, **described(fitted, X)}


def compare(ours: pd.DataFrame, names: tuple[str, ...]) -> None:
    table = pd.DataFrame({key: harness.medians(ours, key) for key in ("rmse", "size", "seconds")})
    for peer in PEERS:
        kept = pd.DataFrame(harness.kept(harness.RESULTS / "peers" / f"{peer}.jsonl"))
        table[peer] = table["rmse"] / harness.medians(kept[kept.trial.isin(ours.trial)], "rmse")
    table = table.loc[list(names)]
    is_held, ratios = table.index.isin(data.HELD_OUT), np.log(table[list(PEERS)].clip(0.5, 2))
    for label, among in (("development", ~is_held), ("held out", is_held), ("all", slice(None))):
        table.loc[label] = np.exp(ratios[among].mean())
    harness.show("Test RMSE, and its ratio to each peer's", table)


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--jobs", type=int, default=2, help="fits run at once")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments, every = parser.parse_args(), []
    trials, parts = (1, PARTS[:2]) if arguments.quick else (3, arguments.parts)
    on_split = partial(data.on_split, regression, arguments.data)

    def run(file: str, case: object, names: tuple, trials: int) -> pd.DataFrame:
        path, options = (
            harness.RESULTS / "plain" / f"{file}.jsonl",
            (arguments.jobs, arguments.fresh),
        )
        every.append(
            harness.run_cases(path, case, names, trials, jobs=options[0], fresh=options[1])
        )
        return every[-1]

    if "regression" in parts or "seeds" in parts:
        ours = run("regression", on_split, data.TABLES + REAL, trials)
        compare(ours, data.TABLES)
        compare(ours, REAL)
    for part, labels in (("classes", None), ("100 labels", 100)):
        if part in parts:
            rows = run(part, partial(classes, labels, arguments.data), CLASSED, trials)
            table = pd.DataFrame(
                {k: harness.medians(rows, k) for k in ("log loss", "logistic", "size")}
            )
            table["ratio"] = table["log loss"] / table["logistic"]
            harness.show(f"{part}: the median ratio is {table['ratio'].median():.3f}", table)
    if "seeds" in parts:
        case = partial(data.on_split, partial(regression, shift=100), arguments.data)
        pairs = run("seeds", case, data.TABLES + REAL, 1).merge(ours, on=["set", "trial"])
        used = zip(map(set, pairs["columns_x"]), map(set, pairs["columns_y"]), strict=True)
        overlap = np.mean([len(a & b) / len(a | b) for a, b in used])
        print(f"\nJaccard index of the columns that two seeds use: {overlap:.3f}")
    if "robust" in parts:
        run("robust", on_split, SMALL, 30)
    rows = pd.concat(every).drop_duplicates(["set", "trial", "formula"])
    print(f"\nOf {len(rows)} formulas, {rows['faults'].map(bool).sum()} break a rule of plainness")
    print(rows["faults"].explode().value_counts().to_string())
    if "R2 below ridge" in rows:
        worst = rows.nlargest(5, "R2 below ridge")[["set", "trial", "R2 below ridge"]]
        harness.show(f"The worst of {rows['rmse'].count()} regressions", worst.set_index("set"))


if __name__ == "__main__":
    main()
