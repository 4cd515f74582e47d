"""Held-out correlations of SimilarityModel, and of the pretrained formula on sets new to it."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import fetching, harness
from scripts.pretrain import SETS, training_pairs
from termwise import UnknownTermWarning
from termwise.similarity import SimilarityModel, measure, validation
from termwise.similarity.measures.senses import CLASSIC
from termwise.similarity.training import problem_of
from termwise.similarity.words import bare_words

PAIRS = "similarity/pairs/"
MEDICAL = ("mesh", "pedersen", "minimayo", "mayo", "umnsrs")
OFFICIAL = ("stsb", "sick")
"""These have a training and a test set of their own."""


def read(data: Path | None, name: str) -> pd.DataFrame:
    return fetching.read(data, PAIRS + name)


def taxonomy_for(data: Path | None, name: str) -> Path | str | None:
    """None for a medical set without a local copy of MeSH, which is not fetched."""
    if not name.startswith(MEDICAL):
        return "wordnet"
    return data and next(data.glob("similarity/taxonomies/mtrees2015.bin.gz"), None)


def held_out(data: Path | None, name: str, shuffle: int) -> harness.Row:
    warnings.simplefilter("ignore", UnknownTermWarning)
    model = SimilarityModel(taxonomy=taxonomy_for(data, name), n_jobs=1, random_state=shuffle)
    if name not in OFFICIAL:
        pairs = read(data, name)
        results = model.validate(pairs, pairs["score"])
        return {"pairs": len(pairs)} | {
            f"{label} {kind}": correlation.value
            for label, correlations in results.items()
            for kind, correlation in correlations.items()
        }
    train, test = read(data, f"{name}-train"), read(data, f"{name}-test")
    problems = [
        problem_of(dict(measure(part)), part["score"].to_numpy(), np.ones(len(part)))
        for part in (train, test)
    ]
    predictions = {
        "formula": model.fit(train, train["score"]).predict(test),
        "best single measure": validation.best_single(*problems),
        "linear fit": validation.linear(*problems),
    }
    return {"pairs": len(train)} | {
        f"{label} {kind}": test["score"].corr(pd.Series(predicted), kind.lower())
        for label, predicted in predictions.items()
        for kind in ("Pearson", "Spearman")
    }


def pretrained(data: Path | None, names: list[str]) -> pd.DataFrame:
    """A classic measure that lacks a term gets its own mean there."""

    def keys(pairs: pd.DataFrame) -> pd.Series:
        return pairs.apply(
            lambda row: frozenset(" ".join(bare_words(t)) for t in row[["left", "right"]]), axis=1
        )

    model, seen, table = SimilarityModel.pretrained(), set(keys(training_pairs(data))), {}
    for name in names:
        pairs = read(data, name)
        pairs = pairs[~keys(pairs).isin(seen)]
        if name not in SETS and len(pairs) >= 10:
            classic = measure(pairs, CLASSIC)
            classic, row = classic.fillna(classic.mean()), {"pairs": len(pairs)}
            for kind in ("pearson", "spearman"):
                row[kind] = pairs["score"].corr(pd.Series(model.predict(pairs), pairs.index), kind)
                row[f"best classic, {kind}"] = classic.corrwith(pairs["score"], method=kind).max()
            table[name] = row
    return pd.DataFrame(table).T


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument(
        "--parts", nargs="+", choices=("pretrained", "fit"), default=("pretrained", "fit")
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UnknownTermWarning)
    keys = filter(partial(fetching.available, arguments.data), fetching.CHECKSUMS)
    files = [key.removeprefix(PAIRS) for key in keys if key.startswith(PAIRS)]
    if "pretrained" in arguments.parts:
        tests = [name for name in files if not name.endswith("-train")]
        harness.show(
            "The pretrained formula, with WordNet", pretrained(arguments.data, tests).round(3)
        )
    if "fit" in arguments.parts:
        path, case = harness.RESULTS / "similarity.jsonl", partial(held_out, arguments.data)
        usable = filter(partial(taxonomy_for, arguments.data), files)
        folded = [name for name in usable if not name.startswith(OFFICIAL)]
        shuffles = 1 if arguments.quick else 5
        rows = pd.concat(
            [
                harness.run_cases(path, case, folded, shuffles, jobs=2, fresh=arguments.fresh),
                harness.run_cases(path, case, OFFICIAL, 1, jobs=2),
            ]
        )
        table = rows.drop(columns="trial").groupby("set", sort=False).mean()
        table.loc["mean"] = table.mean()
        harness.show(f"Held out: 5 folds and {shuffles} shuffles, or the test set", table.round(3))


if __name__ == "__main__":
    main()
