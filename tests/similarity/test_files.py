"""Files of pairs as people save them, and the files that the commands write."""

import shutil
from io import StringIO
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from termwise import DataWarning
from termwise.similarity import SimilarityModel, measure

RELEASED = Path(__file__).with_name("released")
WORDS = ["dog", "cat", "polar bear", "sparrow", "car", "bus", "mammal"]


@pytest.fixture
def run(command, animals, tmp_path):
    def run(name, content, *options):
        (tmp_path / "pairs.csv").write_text(content)
        return command("similarity", name, tmp_path / "pairs.csv", "--taxonomy", animals, *options)

    return run


def paths(run, content, *options):
    out = run("measure", content, "--measures", "path", *options)[1]
    return pd.read_csv(StringIO(out))["path"].tolist()


@pytest.mark.filterwarnings("ignore::termwise.errors.UnknownTermWarning")
@pytest.mark.parametrize("name", ["termwise", "syre", "syre-op", "column", "pretrained"])
def test_a_model_saved_by_the_first_release_predicts_as_it_did(name, tmp_path):
    pairs = pd.read_csv(RELEASED / "predictions.csv")
    model = SimilarityModel.load(RELEASED / f"{name}.json", taxonomy=RELEASED / "taxonomy.csv")
    model.save(tmp_path / "again.json")
    for opened in (model, SimilarityModel.load(tmp_path / "again.json")):
        np.testing.assert_allclose(opened.predict(pairs), pairs[name], atol=1e-4)


@pytest.mark.parametrize(
    "content",
    [
        "genre,sentence1,sentence2\nbus,dog,hound\n",
        "id,kind,name_b,name_a\n1,bus,dog,hound\n",
        "qid1,qid2,question1,question2\n1,2,dog,hound\n",
        "id,mine,yours\n1,dog,hound\n",
        "query,title\ndog,hound\n",
    ],
)
def test_the_two_texts_are_found(run, content):
    assert paths(run, content) == [1]


def test_doubt_about_the_two_texts_is_voiced(run):
    status, _, message = run("predict", "genre,text1,text2,tag1,tag2\nbus,dog,cat,car,bus\n")
    assert status == 2
    assert "('text1', 'text2') or ('tag1', 'tag2')" in message
    with pytest.warns(DataWarning, match="the first two are compared"):
        assert measure({"p": ["cat"], "q": ["cat"], "r": ["bus"]}, ["path"])["path"][0] == 1


def test_a_file_without_a_header_keeps_its_first_pair(run):
    assert paths(run, "dog,dog,4\ndog,mammal,2.5\n") == [1, 0.5]
    assert paths(run, "dog,hound\ndog,mammal\n", "--no-header") == [1, 0.5]
    assert paths(run, "dog,hound\n", "--no-header") == [1]
    assert paths(run, "dog,hound\ndog,mammal\n", "--header") == [0.5]
    status, _, message = run("predict", "dog,hound\ndog,mammal\n")
    assert status == 2
    assert "'dog', 'hound', could be a header or a pair" in message


@pytest.mark.filterwarnings("always::termwise.errors.DataWarning")
def test_an_empty_text_costs_only_its_own_row(run):
    _, out, message = run("predict", "left,right\ndog,dog\ncat,\n?,bus\ncar,car\n")
    assert out.split() == ["prediction", "1", "nan", "nan", "1"]
    assert "rows 3, 4" in message
    rows = "".join(f"{a},{b},{len(a + b)}\n" for a, b in combinations(WORDS, 2))
    options = "--no-holdout", "--max-size", "5"
    fitted = run("fit", f"left,right,score\n{rows}", *options)
    assert "on 21 pairs" in fitted[1]
    assert run("fit", f"left,right,score\ncat,,\n{rows}", *options)[:2] == fitted[:2]
    assert run("fit", rows, *options)[1] == fitted[1]


def test_a_users_column_is_not_taken_for_a_measure(run):
    out = run("measure", "left,right,length\ndog,cat,111\n", "--measures", "length")[1]
    assert out.split() == ["left,right,length,length_measure", "dog,cat,111,0"]
    message = run("fit", "left,right,lsa\ndog,cat,1\n", "--measures", "path", "--column", "lsa")[2]
    assert "'lsa' is the name of a built-in measure" in message


@pytest.mark.parametrize("name", ["fit", "predict", "measure"])
def test_the_output_never_replaces_an_input(run, animals, tmp_path, name):
    corpus = shutil.copy(animals, tmp_path / "corpus.txt")
    for path in (animals, corpus):
        message = run(name, "left,right\ndog,cat\n", "--corpus", corpus, "-o", path)[2]
        assert "is also an input" in message


def test_the_output_never_replaces_a_models_own_taxonomy(command, animals, tmp_path):
    SimilarityModel.pretrained(animals).save(model := tmp_path / "model.json")
    (pairs := tmp_path / "pairs.csv").write_text("left,right\ndog,cat\n")
    message = command("similarity", "predict", pairs, "--model", model, "-o", animals)[2]
    assert "is also an input" in message


@pytest.mark.filterwarnings("ignore::termwise.errors.UnknownTermWarning")
def test_the_fallback_learns_a_users_column_from_every_pair(animals, random):
    known = list(combinations(WORDS, 2)) * 4
    pairs = pd.DataFrame([*known, *[("qzxv", "blorf")] * 30], columns=["left", "right"])
    pairs["cosine"] = np.r_[random.random(len(known)), np.full(30, 0.5)]
    model = SimilarityModel(measures=["path", "cosine"], taxonomy=animals, max_size=5)
    model.fit(pairs, 4 * pairs["cosine"] + random.normal(0, 0.1, len(pairs)))
    unknown = pairs.tail(2).assign(cosine=[0.2, 0.9])
    assert model.predict(unknown) == pytest.approx([0.8, 3.6], abs=0.1)
