"""Runs exported source for real. Each runner gets `(source, rows)` cases and gives their values."""

import csv
import json
import math
import re
import sqlite3
import subprocess

import duckdb
import numpy as np
import openpyxl
import pandas as pd

from tests.export import databases

_SQL_TYPES = {"i": "INTEGER", "f": "DOUBLE PRECISION", "O": "TEXT", "M": "TIMESTAMP"}


def _run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def _split(text, cases):
    values = np.array([float(word) for word in text.split()])
    return np.split(values, np.cumsum([len(rows) for _, rows in cases])[:-1])


def _calls(rows, call, text=json.dumps, nan="NaN"):
    """A statement for each row, from a template for its arguments."""

    def literal(cell):
        return text(cell) if isinstance(cell, str) else repr(float(cell)).replace("nan", nan)

    return " ".join(call.format(", ".join(map(literal, row))) for row in rows.to_numpy(object))


def _c_text(text):
    return '"{}"'.format("".join(f"\\x{byte:02x}" for byte in text.encode()))


def python(cases, folder):
    def run(source, rows):
        exec(source, space := {"results": [], "nan": math.nan})
        exec(_calls(rows, "results.append(predict({}));", repr, "nan"), space)
        return np.array(space["results"])

    return [run(*case) for case in cases]


def numpy(cases, folder):
    def run(source, rows):
        exec(source, space := {})
        return np.broadcast_to(space["predict"](*(rows[name] for name in rows)), len(rows))

    return [run(*case) for case in cases]


def _compiled(cases, folder, *compiler):
    """All cases go in one file, each with its functions renamed by the preprocessor."""
    parts, calls = ["#include <stdio.h>"], []
    for k, (source, rows) in enumerate(cases):
        defined = re.findall(r"^(?:static )?double (\w+)\(", source, re.MULTILINE)
        parts += [*(f"#define {name} {name}{k}" for name in defined), source]
        parts += [f"#undef {name}" for name in defined]
        calls.append(_calls(rows, f'printf("%.17g ", predict{k}({{}}));', _c_text, "NAN"))
    (folder / "main.txt").write_text("\n".join([*parts, "int main(void) {", *calls, "}"]))
    _run(
        folder, *compiler, "-Wall", "-Werror", "-ffp-contract=off", "main.txt", "-o", "main", "-lm"
    )
    return _split(_run(folder, str(folder / "main")), cases)


def c(cases, folder):
    return _compiled(cases, folder, "gcc", "-x", "c")


def cpp(cases, folder):
    return _compiled(cases, folder, "g++", "-x", "c++")


def java(cases, folder):
    classes = [
        f"class Case{k} {{ static {source} static void run() {{ "
        + _calls(rows, "System.out.println(Model.predict({}));", nan="Double.NaN")
        + "} }"
        for k, (source, rows) in enumerate(cases)
    ]
    calls = "".join(f"Case{k}.run();" for k in range(len(cases)))
    main = f"class Main {{ public static void main(String[] a) {{ {calls} }} }}"
    (folder / "Main.java").write_text("\n".join([*classes, main]))
    _run(folder, "javac", "Main.java")
    return _split(_run(folder, "java", "-cp", ".", "Main"), cases)


def javascript(cases, folder):
    blocks = [
        f"{{ {source} {_calls(rows, 'console.log(predict({}));')} }}" for source, rows in cases
    ]
    (folder / "main.js").write_text("\n".join(['"use strict";', *blocks]))
    return _split(_run(folder, "node", "main.js"), cases)


def _table(rows):
    columns = (f"{databases.quoted(name)} {_SQL_TYPES[rows[name].dtype.kind]}" for name in rows)
    return f"CREATE TEMP TABLE data ({', '.join(columns)})"


def _queried(cases, connect):
    def run(source, rows):
        database, rows = connect(), rows.assign(id=range(len(rows)))
        database.execute(_table(rows))
        cells = [None if pd.isna(cell) else str(cell) for cell in rows.to_numpy(object).ravel()]
        places = ", ".join([f"({', '.join('?' * rows.shape[1])})"] * len(rows))
        database.execute(f"INSERT INTO data VALUES {places}", cells)
        result = database.execute(source).fetchall()
        database.execute("DROP TABLE data")
        return np.array([math.nan if value is None else value for *_, value in result])

    return [run(*case) for case in cases]


def sqlite(cases, folder):
    return _queried(cases, lambda: sqlite3.connect(":memory:"))


def duck(cases, folder):
    database = duckdb.connect()
    return _queried(cases, lambda: database)


def postgresql(cases, folder):
    """A case gives None if the query stops at a number out of range."""
    script = []
    for source, rows in cases:
        rows = rows.assign(id=range(len(rows)))
        load = f"COPY data FROM STDIN CSV;\n{rows.to_csv(index=False, header=False)}\\."
        script += [f"{_table(rows)};", load, source, "\\echo state :SQLSTATE", "DROP TABLE data;"]
    output = databases.psql("\n".join(script), "--tuples-only", "--pset=null=nan")
    results, values = [], []
    for *_, last in csv.reader(output.splitlines(keepends=True)):
        if last.startswith("state "):
            assert last in ("state 00000", "state 22003"), cases[len(results)][0]
            results.append(np.array(values, float) if values else None)
            values = []
        else:
            values.append(last)
    return results


def spreadsheet(cases, folder):
    """Each row of each case is a row of one sheet, with the formula filled down to it."""
    book = openpyxl.Workbook()
    for source, rows in cases:
        for row in rows.astype(object).where(rows.notna(), None).to_numpy().tolist():
            number = book.active._current_row + 1
            formula = re.sub(r"\b([A-Z])2\b", rf"\g<1>{number}", source.strip())
            book.active.append([*row, *[0] * (26 - len(row)), formula])
            book.active.cell(number, 27).number_format = "0.0000000000000000E+000"
    book.save(folder / "book.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    _run(folder, "soffice", profile, "--headless", "--convert-to", "csv", "book.xlsx")
    cells = [row[26] for row in csv.reader((folder / "book.csv").read_text("latin-1").splitlines())]
    return _split(" ".join(map(str, pd.to_numeric(cells, errors="coerce"))), cases)
