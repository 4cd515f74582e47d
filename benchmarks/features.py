"""Each feature's time, in Python and as a command, beside a baseline. Run it on an idle machine."""

import tempfile
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.inspection import PartialDependenceDisplay

from benchmarks import harness
from benchmarks.evaluation import seconds
from benchmarks.resources import measure
from benchmarks.scale import table
from termwise import Formula, Model, SymbolicClassifier, SymbolicRegressor
from termwise.report import report
from termwise.similarity import SimilarityModel
from termwise.similarity.taxonomy import wordnet
from termwise.tables.files import TableFile
from tests.similarity.nltk_reference import wordnet_reader

_READ = "import sys, numpy, pandas; X = pandas.read_csv(sys.argv[1]); y = X.pop('y');"
_BY_HAND = _READ + "exec(open(sys.argv[2]).read()); p = predict(*(X[n] for n in sys.argv[3:]));"
_PLOTS = (
    "import matplotlib.pyplot as plt; f, axes = plt.subplots(4, 3);"
    "[a.plot(y[:1500], p[:1500], '.') for a in axes.flat]; f.savefig(sys.argv[2] + '.svg')"
)
_SYMPY = "import sys, sympy; print(sympy.ccode(sympy.sympify(sys.argv[1])))"
_WUP = """
def wup(pairs):
    senses = [[reader.synsets(word, "n") for word in pair] for pair in pairs]
    return [max(a.wup_similarity(b) for a in left for b in right) for left, right in senses]
"""
_NLTK = f"""
import csv, pathlib, sys
from tests.similarity.nltk_reference import open_copy
reader = open_copy(pathlib.Path(sys.argv[1]))
{_WUP}
print(*wup(list(csv.reader(open(sys.argv[2])))[1:]))
"""


def frame(rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = table(rows, 7)
    return pd.DataFrame(X, columns=list("abcdefghij")), y


def fits() -> pd.DataFrame:
    """Each method's time, and its error on new rows."""
    from gplearn import genetic
    from pyoperon.sklearn import SymbolicRegressor as Operon

    boosting, (X_test, y_test), rows = {"n_estimators": 500, "verbose": -1}, table(10**5, 1), {}
    methods = {
        ("fit", "termwise"): SymbolicRegressor(),
        ("fit", "termwise, max_time=0.5"): SymbolicRegressor(max_time=0.5),
        ("fit", "Operon, stopped at 60 s"): Operon(n_threads=2, max_time=60, random_state=0),
        ("fit", "LightGBM"): LGBMRegressor(**boosting),
        ("classify", "termwise"): SymbolicClassifier(),
        ("classify", "termwise, max_time=0.5"): SymbolicClassifier(max_time=0.5),
        ("classify", "gplearn"): genetic.SymbolicClassifier(n_jobs=2, random_state=0),
        ("classify", "LightGBM"): LGBMClassifier(**boosting),
    }
    for size in (100, 10**5):
        X, y = table(size, 7)
        for (feature, name), estimator in methods.items():
            target = y if feature == "fit" else y > np.median(y_test)
            time = timeit.timeit(partial(estimator.fit, X, target), number=1)
            predicted = estimator.predict(X_test)
            if feature == "fit":
                error = np.sqrt(np.mean((predicted - y_test) ** 2))
            else:
                error = np.mean(predicted != (y_test > np.median(y_test)))
            rows[feature, size, name] = {"seconds": time, "RMSE, or share wrong": error}
    return pd.DataFrame(rows).T


def exported(formula: Formula) -> Callable[[pd.DataFrame], np.ndarray]:
    exec(formula.export("numpy"), space := {})
    return lambda X: space["predict"](*(X[name] for name in formula.variables))


def in_python(model: Model) -> list[tuple]:
    expression, small = model.formula.to_sympy(), model.select(20).formula
    by_hand, front = exported(model.formula), [exported(each.formula) for each in model.front]

    def conformal(X: pd.DataFrame, y: np.ndarray) -> list[np.ndarray]:
        return [np.sort(np.abs(y - np.asarray(predict(X)))) for predict in front]

    def dependence(boosted: LGBMRegressor, X: pd.DataFrame) -> None:
        PartialDependenceDisplay.from_estimator(boosted, X[:200], list(model.formula.variables))

    cases = [
        ("export", 0, partial(model.export, "c"), partial(sympy.ccode, expression), "SymPy"),
        ("simplify", 0, small.simplify, partial(sympy.simplify, small.to_sympy()), "SymPy"),
    ]
    for size in (100, 10**6):
        X, y = frame(size)
        calibrated, boosted = (
            model.calibrate(X, y),
            LGBMRegressor(verbose=-1).fit(X[:2000], y[:2000]),
        )
        numpy = partial(by_hand, X), "the formula in NumPy"
        cases += [
            ("predict", size, partial(model.predict, X), *numpy),
            ("predict_interval", size, partial(calibrated.predict_interval, X), *numpy),
            ("calibrate", size, partial(model.calibrate, X, y), partial(conformal, X, y), "NumPy"),
            (
                "report",
                size,
                partial(report, model, X, y),
                partial(dependence, boosted, X),
                "scikit-learn's effect plots",
            ),
        ]
    return [
        (feature, size, *(seconds(job, _repeats(feature, size)) for job in pair), name)
        for feature, size, *pair, name in cases
    ]


def _repeats(feature: str, size: int) -> int:
    """The best of several runs counts, and a very short job needs many."""
    return 200 if feature.startswith("predict") and size == 100 else 3


def _pair(feature: str, size: int, ours: tuple, theirs: tuple, name: str) -> tuple:
    jobs = ("-m", "termwise", *ours), ("-c", *theirs)
    times = [[measure(*job)["seconds"] for job in jobs] for _ in range(3)]
    return f"termwise {feature}", size, *np.min(times, axis=0), name


def commands(model: Model, folder: Path) -> list[tuple]:
    saved, source, data = (folder / name for name in ("model.json", "model.py", "data.csv"))
    model.calibrate(*frame(500)).save(saved)
    source.write_text(model.formula.export("numpy"))

    symbolic = _SYMPY, model.formula.to_sympy()
    rows = [
        _pair(
            "export --simplify", 0, ("export", saved, "--to", "c", "--simplify"), symbolic, "SymPy"
        )
    ]
    for size in (100, 10**6):
        X, y = frame(size)
        X.assign(y=y).to_csv(data, index=False)
        for feature, ours, script, name in (
            ("predict", (), "pandas.Series(p).to_csv(sys.stdout, index=False)", "pandas"),
            (
                "predict --coverage",
                (0.9,),
                "pandas.DataFrame(numpy.c_[p, p - 1, p + 1]).to_csv(sys.stdout)",
                "pandas",
            ),
            ("score", (), "print(numpy.std(p - y))", "pandas"),
            ("report", (), _PLOTS, "pandas and twelve plots"),
        ):
            first, *flags = feature.split()
            theirs = _BY_HAND + script, data, source, *model.formula.variables
            rows.append(_pair(feature, size, (first, saved, data, *flags, *ours), theirs, name))

    def read() -> list:
        return [[block.numbers(name) for name in block.names] for block in TableFile(data)]

    return [
        *rows,
        ("reading CSV", 10**6, seconds(read, 3), seconds(partial(pd.read_csv, data), 3), "pandas"),
    ]


def similarity(folder: Path) -> list[tuple]:
    """The pretrained formula needs many measures, where NLTK is asked for Wu-Palmer's alone."""
    reader = wordnet_reader(wordnet.find(), folder)
    nouns = [name for name in reader.all_lemma_names("n") if name.isalpha()]
    model, data, rows = SimilarityModel.pretrained(), folder / "pairs.csv", []
    exec(_WUP, space := {"reader": reader})
    for size in (1, 10**5):
        pairs = np.random.default_rng(0).choice(nouns, (size, 2)).tolist()
        ours = seconds(partial(model.predict, pairs), 3)
        rows.append(("similarity", size, ours, seconds(partial(space["wup"], pairs), 3), "NLTK"))
        pd.DataFrame(pairs, columns=["left", "right"]).to_csv(data, index=False)
        ours, theirs = ("similarity", "predict", data), (_NLTK, folder, data)
        rows.append(_pair("similarity predict", size, ours, theirs, "NLTK"))
    return rows


def main() -> None:
    harness.options(__doc__).parse_args()
    warnings.simplefilter("ignore")
    model = SymbolicRegressor(max_iter=20_000).fit(*frame(3000)).model_
    with tempfile.TemporaryDirectory() as folder:
        rows = [*in_python(model), *commands(model, Path(folder)), *similarity(Path(folder))]
    times = pd.DataFrame(rows, columns=["feature", "rows", "seconds", "baseline's", "baseline"])
    times["speed-up"] = times["baseline's"] / times["seconds"]
    harness.show(f"A formula of {model.size} nodes", times.set_index("feature"))
    harness.show("Fitting", fits())


if __name__ == "__main__":
    main()
