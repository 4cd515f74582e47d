"""A new operator is one row of the table, and a new language is one file."""

import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import termwise
from tests.export import runners

ROW = """    Operator("sinh", lambda m, a: m.sinh(a), ("sqrt(1 + square(f))",),
             intervals.monotonic("sinh"), lambda m, a: (m.exp(a) - m.exp(-a)) / 2),
"""
LANGUAGE = 'LANGUAGES = {("count",): lambda job: str(len(job.tree))}'
SCRIPT = """
import json
from termwise import Formula
from termwise.formula.export import languages
f = Formula.parse("sinh(2*x)")
values = [float(g.evaluate({"x": 0.5})) for g in (f, f.diff("x"))]
print(json.dumps([values, {name: f.export(name) for name, *_ in languages()}]))
"""


def test_one_row_and_one_file(tmp_path):
    package = shutil.copytree(Path(termwise.__file__).parent, tmp_path / "termwise")
    table = package / "formula/operators.py"
    table.write_text(table.read_text().replace("_TABLE = (\n", "_TABLE = (\n" + ROW))
    (package / "formula/export/count.py").write_text(LANGUAGE)
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path)
    values, sources = json.loads(output)
    assert values == pytest.approx([math.sinh(1), 2 * math.cosh(1)])
    assert sources.pop("count") == "4"
    assert all("sinh" in source.lower() for source in sources.values())
    for language in ("python", "numpy", "c", "javascript"):
        cases = [(sources[language], pd.DataFrame({"x": [0.5]}))]
        assert getattr(runners, language)(cases, tmp_path)[0] == pytest.approx([math.sinh(1)])
