"""Models that version 0.1.0 saved in format 1, each beside what that version predicted."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

from termwise import Model, load

FOLDER = Path(__file__).with_name("released")
MODELS = sorted(FOLDER.glob("*.json"))


@pytest.mark.parametrize(("name", "label"), [("quantile", ""), ("softmax", "{}: ")])
def test_terms_that_were_filed_under_square_are_found(name, label):
    document = json.loads((FOLDER / f"{name}.json").read_text())
    label, member = label.format(*document.get("classes", ())), document["front"][0]
    member["formulas"][0] = "f(a) - square(f(a) + 1) where f(x) = 1/(1 + square(x))"
    member["terms"] = {f"{label}-square(f(a) + 1)": 2.0, f"{label}f(a)": 1.0}
    terms = Model.from_document(document).front[0].importance.terms
    assert terms == {f"{label}-(f(a) + 1)**2": 2.0, f"{label}f(a)": 1.0}


def test_every_method_and_link_is_there():
    models = list(map(load, MODELS))
    assert {model.method for model in models} == {"termwise", "sgp-dt", "syre", "given"}
    assert {model.link for model in models} == {"identity", "clip", "exp", "logistic", "softmax"}


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_it_predicts_as_it_did(command, path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    options = ("--coverage", 0.9) if "low" in expected else ()
    predicted = pd.read_csv(io.StringIO(command("predict", path, FOLDER / "rows.csv", *options)[1]))
    pd.testing.assert_frame_equal(predicted, expected, rtol=1e-12)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_it_opens_whole(path, tmp_path):
    load(path).save(tmp_path / "again")
    assert json.loads((tmp_path / "again").read_text()) == json.loads(path.read_text())
