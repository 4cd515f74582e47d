"""Loads a CSV file the usual way in each database, and runs a query on it."""

import atexit
import csv
import io
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import duckdb
import pandas as pd


class QueryError(Exception):
    """The database refused."""


def _run(*command, script=None, **options):
    done = subprocess.run(
        command, input=script, capture_output=True, encoding="utf-8", timeout=240, **options
    )
    if done.returncode:
        raise QueryError(done.stderr)
    return done.stdout


def _frame(text):
    return pd.read_csv(io.StringIO(text))


def quoted(name):
    return '"{}"'.format(name.replace('"', '""'))


@cache
def _server():
    """The folder of a PostgreSQL server that listens only there, and stops with the tests."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = Path(found).resolve().parent
    folder = tempfile.mkdtemp(dir="/tmp")  # A socket's path must be short.
    atexit.register(shutil.rmtree, folder)
    options = {"cwd": folder}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        options["user"] = "nobody"
        shutil.chown(folder, "nobody")
    setup = ["--no-sync", "--username=tester", "--auth=trust", "--encoding=UTF8", "--locale=C"]
    _run(programs / "initdb", *setup, "cluster", **options)
    control = [programs / "pg_ctl", "--pgdata=cluster", "--log=log", "--wait"]
    settings = f"-F -p 5432 -k {folder} -c listen_addresses='' -c timezone=Asia/Kolkata"
    _run(*control, "-o", settings, "start", **options)
    atexit.register(_run, *control, "--mode=immediate", "stop", **options)
    return folder


def psql(script, *options):
    own = {key: value for key, value in os.environ.items() if not key.startswith("PG")}
    address = f"host={_server()} port=5432 user=tester dbname=postgres client_encoding=UTF8"
    return _run("psql", "-Xq", "--csv", *options, address, script=script, env=own)


def postgresql(path, query, types=None):
    """A column has the type given, and otherwise is text."""
    header = next(csv.reader(io.StringIO(path.read_text("utf-8"))))
    columns = ", ".join(f"{quoted(name)} {(types or {}).get(name, 'text')}" for name in header)
    load = f"CREATE TEMP TABLE data ({columns});\n\\copy data FROM '{path}' CSV HEADER\n"
    return _frame(psql(load + query, "--set=ON_ERROR_STOP=1"))


def sqlite(path, query, types=None):
    script = f".import --csv '{path}' data\n.headers on\n.mode csv\n{query}"
    return _frame(_run("sqlite3", "-bail", ":memory:", script=script))


def duck(path, query, types=None):
    with duckdb.connect() as database:
        database.execute("CREATE TABLE data AS FROM read_csv(?)", [str(path)])
        database.execute("SET TimeZone = 'America/St_Johns'")
        try:
            return database.sql(query).df()
        except duckdb.Error as error:
            raise QueryError(error) from None
