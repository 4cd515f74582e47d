"""The documents' examples run as written."""

import re
import shutil
from pathlib import Path

import pytest

from termwise import load
from termwise.similarity import MEASURES, SimilarityModel

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/guide.md", "docs/shipping.md", "docs/similarity.md"]
)
def test_python_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "python"):
        exec(block, {})
    assert capsys.readouterr().out


def test_the_sample_model_file_opens(tmp_path):
    (tmp_path / "model.json").write_text(*blocks("docs/model-file.md", "json"))
    assert load(tmp_path / "model.json").predict([[3]]).tolist() == [7]


def test_the_similarity_page_has_every_measure_and_the_pretrained_formula():
    page = (ROOT / "docs/similarity.md").read_text("utf-8")
    assert [name for name in MEASURES if f"`{name}`" not in page] == []
    assert str(SimilarityModel.pretrained().formula_) in page
