import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from termwise import Formula, SGPDTRegressor, SymbolicRegressor, load

FIT = ("fit", "data.csv", "--target", "y", "--method", "sgp-dt")


@pytest.fixture
def frame(tmp_path, monkeypatch, random):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(random.uniform(1, 3, (80, 2)).round(3), columns=["a", "b c"])
    frame["y"] = (frame["a"] / frame["b c"] + random.normal(0, 0.01, 80)).round(4)
    frame.to_csv("data.csv", index=False)
    return frame


def test_fit_predict_and_score(command, frame):
    status, out, _ = command(*FIT, "-o", "model.json", "--seed", 3)
    fitted = SGPDTRegressor(random_state=3).fit(frame[["a", "b c"]], frame["y"])
    assert (status, load("model.json")) == (0, fitted.model_)
    assert Formula.parse(out.split("\n\n")[0].removeprefix("y = ")) == fitted.formula_

    held = np.random.default_rng(3).permutation(80) < 20
    X, y = frame[["a", "b c"]], frame["y"]
    linear = LinearRegression().fit(X[~held], y[~held]).score(X[held], y[held])
    formula_r2, linear_r2 = map(float, re.findall(r"R2 (\S+)", out))
    assert "\n  ridge regression  RMSE" in out
    assert "  # " in out
    assert formula_r2 > linear_r2 == pytest.approx(linear, abs=1e-4)

    lines = command("predict", "model.json", "data.csv")[1].split()
    assert lines == ["prediction", *map(repr, fitted.predict(frame).tolist())]
    assert command("predict", "model.json", "data.csv", "-o", "out.csv")[:2] == (0, "")
    assert pd.read_csv("out.csv").shape == (80, 1)
    assert f"R2    {fitted.score(X, y):.6g}" in command("score", "model.json", "data.csv")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("fit", "absent.csv", "--target", "y"), "absent.csv: No such file"),
        (("fit", "data.csv", "--target", "z"), "no column 'z'; the columns are 'a', 'b c', 'y'"),
        (("fit", "text.csv", "--target", "a"), "column 'a', row 3: 'two' is not a number"),
        (("fit", "short.csv", "--target", "y"), "too few rows"),
        (("fit", "data.csv", "--target", "y", "--seed", "-1"), "seed"),
        (("predict", "data.csv", "data.csv"), "cannot load data.csv: it is damaged or is not JSON"),
    ],
)
def test_bad_input_gets_one_message_and_spares_the_output(
    command, frame, tmp_path, arguments, cause
):
    (tmp_path / "text.csv").write_text("a,y\n1,1\ntwo,2\n3,3\n4,4\n")
    (tmp_path / "short.csv").write_text("a,y\n1,1\n")
    (tmp_path / "old").write_text("precious")
    status, out, err = command(*arguments, "-o", "old")
    assert (status, out, (tmp_path / "old").read_text()) == (2, "", "precious")
    assert cause in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("output", "cause"), [("data.csv", "also an input"), ("no/m", "no folder")]
)
def test_a_bad_output_is_refused_before_the_search(command, frame, output, cause):
    status, out, err = command(*FIT, "-o", output)
    assert (status, out) == (2, "")
    assert cause in err


def test_the_first_fit_says_that_it_compiles_and_the_next_does_not(frame, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    arguments = [sys.executable, "-m", "termwise", *FIT, "--no-holdout"]
    first, second = (
        subprocess.run(arguments, env=environment, capture_output=True, text=True) for _ in range(2)
    )
    assert (first.stderr.count("Compiling"), second.stderr.count("Compiling")) == (1, 0)
    assert first.stdout == second.stdout != ""


def test_the_default_method_and_choosing_another_member(command, frame):
    frame.assign(site=np.arange(80) // 8).to_csv("data.csv", index=False)
    fit = ("fit", "data.csv", "--target", "Y", "--group", "site", "--max-size", 15)
    assert command(*fit, "-o", "model.json")[0] == 0
    fitted = SymbolicRegressor(max_size=15)
    fitted.fit(frame[["a", "b c"]], frame["y"], groups=np.arange(80) // 8)
    assert load("model.json") == fitted.model_
    assert re.search(r"^\* +3 .* a/`b c`$", command("show", "model.json")[1], re.MULTILINE)

    constant = fitted.select(max_size=1).predict(frame)[0]
    once = command("predict", "model.json", "data.csv", "--max-size", 2)[1]
    assert command("select", "model.json", "--max-size", 2)[0] == 0
    assert command("predict", "model.json", "data.csv")[1] == once
    assert set(map(float, once.split()[1:])) == {constant}


def test_limits_that_a_method_lacks_are_refused(command, frame):
    assert command(*FIT, "--max-size", 9) == (
        2,
        "",
        "Error: --max-size does not apply to --method sgp-dt\n",
    )
