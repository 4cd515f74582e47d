"""Mutates valid inputs to the parsers: python scripts/fuzz.py PARSER SECONDS

Each input must be read or refused with an InputError, within two seconds.
"""

import json
import logging
import random
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from termwise import Formula, InputError, SymbolicClassifier, SymbolicRegressor, load
from termwise.similarity import measure
from termwise.tables.files import TableFile

PIECES = [
    *'()`"\\,;=-.e!\n\t\r\0#[]{}:é',
    "1e999",
    "==",
    " where ",
    "**",
    "9" * 400,
    "nan",
    "\\ud800",
]
VALUES = [None, True, -1, 0, 1e308, 10**400, "", "x", "\ud800", [], {}, [[]], [None], {"": 1}]


def mutated(text: str) -> str:
    for _ in range(random.choice([1, 1, 2, 5])):
        at, other = (random.randrange(len(text) + 1) for _ in range(2))
        piece = random.choice([random.choice(PIECES), text[other : other + 9], ""])
        text = text[:at] + piece * random.choice([1, 1, 1, 300]) + text[at + random.randrange(4) :]
    return text


def altered(record: object) -> object:
    if isinstance(record, dict | list) and record and random.random() < 0.9:
        key = random.choice(list(record) if isinstance(record, dict) else range(len(record)))
        record = record.copy()
        if random.random() < 0.1:
            del record[key]
        else:
            record[key] = altered(record[key])
        return record
    return (
        mutated(record)
        if isinstance(record, str) and random.random() < 0.7
        else random.choice(VALUES)
    )


def formulas(path: Path):
    def check(text: str) -> None:
        formula = Formula.parse(text)
        assert Formula.parse(str(formula)) == formula
        formula.simplify().export(random.choice(["c", "sql", "latex", "numpy", "spreadsheet"]))

    seeds = [
        '2*(k == "a") - fill(x, 1e-3)/missing(`y z`)',
        "g(a, -pi)**2 > b where g(u, v) = max(u, log(v))",
    ]
    return lambda: mutated(random.choice(seeds)), check


def models(path: Path):
    X = pd.DataFrame({"x": np.arange(60.0), "k": list("abc") * 20})
    X["d"] = pd.date_range("2020-01-01", periods=60)[np.arange(60) * 7 % 60]
    y = X.x + 9 * (X.k == "a") + X.d.dt.day_of_year + np.sin(X.x)
    fits = [
        SymbolicRegressor(max_iter=900, max_size=14, monotonic_cst={"x": 1})
        .fit(X, y)
        .calibrate(X[:9], y[:9]),
        SymbolicClassifier(max_iter=500, max_size=7).fit(X, np.digitize(y, [50, 80])),
    ]
    documents = []
    for fitted in fits:
        fitted.save(path)
        documents.append(json.loads(path.read_text()))

    def check(text: str) -> None:
        path.write_text(text)
        model = load(path).select(random.choice([5, 99])) if random.random() < 0.3 else load(path)
        str(model).encode(), model.export("python"), model.predict(X), model.explain(X, "column")
        model.predict_interval(X)

    return lambda: json.dumps(altered(random.choice(documents))), check


def taxonomies(path: Path):
    def check(text: str) -> None:
        (fresh := path.with_name(str(random.random()))).write_text(text)
        measure([("dog", "cat"), ("arm", "hand"), ("a", "b")], ["path", "lin"], fresh)

    seeds = [
        "child,parent,definition,synonyms\ndog,animal,a pet,hound|cur\ncat,animal,,\n",
        "Body;A01\nArm;A01.378\nHand;A01.378.800\nCell;A11\n",
        '[Term]\nid: A:1\nname: a\n\n[Term]\nid: A:2\nname: b\ndef: "x" []\n'
        'synonym: "c" EXACT []\nis_a: A:1 ! a\n',
    ]
    check(seeds[0])  # Compiling is no hang.
    return lambda: mutated(random.choice(seeds)), check


def tables(path: Path):
    def check(text: str) -> None:
        path.write_text(text)
        table = TableFile(path).whole()
        for name in table.names:
            {"number": table.unchecked, "date": table.days, "category": table.labels}[
                table.kind(name)
            ](name)

    seeds = [
        'T\n\na;b;c\n1,5;x;13.2.2021\n"2.000,5";y;14.2.2021\n',
        "a,b,c\n$1,5%,2021-03-04 05:06\n(2),NA,2021-03-05\n",
    ]
    return lambda: mutated(random.choice(seeds)), check


def hang(*_: object) -> None:
    raise RuntimeError("too slow")


def main(parser: str, seconds: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable()
    random.seed(0)
    signal.signal(signal.SIGALRM, hang)
    with tempfile.TemporaryDirectory() as folder:
        parsers = {each.__name__: each for each in (formulas, models, taxonomies, tables)}
        draw, check = parsers[parser](Path(folder, "input"))
        end, tried, faults = time.monotonic() + float(seconds), 0, set()
        while time.monotonic() < end:
            text, tried = draw(), tried + 1
            signal.alarm(2)
            try:
                check(text)
            except InputError:
                pass
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)
                ours = [frame for frame in place if "termwise" in frame.filename] or place
                if (key := (type(error), ours[-1].filename, ours[-1].lineno)) not in faults:
                    faults.add(key)
                    print(f"{key[1]}:{key[2]}: {repr(error)[:150]}\n  {text[:200]!r}")
            signal.alarm(0)
    sys.exit(
        f"{len(faults)} faults in {tried:,} inputs"
        if faults
        else print(f"No fault in {tried:,} inputs")
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
