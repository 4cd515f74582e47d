"""Options, resumable result files and tables that all benchmarks share."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parent / "results"
IMAGES = Path(__file__).parent.parent / "docs" / "images"

Row = dict[str, Any]


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="a local copy of the data, in place of downloads")
    parser.add_argument("--quick", action="store_true", help="a subset of under 10 minutes")
    parser.add_argument("--fresh", action="store_true", help="forget termwise's earlier results")
    return parser


def _measure(case: Callable[[str, int], Row], name: str, trial: int) -> Row:
    with threadpool_limits(1):
        return {"set": name, "trial": trial, **case(name, trial)}


def kept(path: Path) -> list[Row]:
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def run_cases(
    path: Path,
    case: Callable[[str, int], Row],
    names: Iterable[str],
    trials: int,
    *,
    jobs: int = 1,
    fresh: bool = False,
) -> pd.DataFrame:
    """Run `case` for each set and trial that `path` lacks, appending a line as each ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if fresh:
        path.unlink(missing_ok=True)
    done = {(row["set"], row["trial"]): row for row in kept(path)}
    wanted = [(name, trial) for trial in range(trials) for name in names]
    pending = (delayed(_measure)(case, *key) for key in wanted if key not in done)
    for row in Parallel(jobs, return_as="generator_unordered")(pending):
        done[row["set"], row["trial"]] = row
        with path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        print(f"{path.stem}: {row['set']} {row['trial']}", file=sys.stderr)
    return pd.DataFrame([done[key] for key in wanted])


def medians(rows: pd.DataFrame, column: str) -> pd.Series:
    return rows.groupby("set", sort=False)[column].median()


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def show(title: str, frame: pd.DataFrame) -> None:
    print(f"\n{title}\n\n{frame.to_markdown(floatfmt='.4g')}")
