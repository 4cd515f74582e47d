"""The documents' examples run as written."""

import re
import shutil
from pathlib import Path

import pytest

from termwise import SymbolicRegressor, load
from termwise.similarity import MEASURES, SimilarityModel

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


PAGES = [
    str(path.relative_to(ROOT)) for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


def test_the_sample_model_file_opens(tmp_path):
    (tmp_path / "model.json").write_text(*blocks("docs/model-file.md", "json"))
    assert load(tmp_path / "model.json").predict([[3]]).tolist() == [7]


def test_the_similarity_page_has_every_measure_and_the_pretrained_formula():
    page = (ROOT / "docs/similarity.md").read_text("utf-8")
    assert [name for name in MEASURES if f"`{name}`" not in page] == []
    assert str(SimilarityModel.pretrained().formula_) in page


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\(([^):#]*)(?:#([^)]*))?\)", (ROOT / page).read_text("utf-8")
    ):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        titles = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles
        ]


def test_the_reference_has_every_option_of_a_fit(command):
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    options = set(re.findall(r"(?<=  )--[a-z-]+", command("fit", "--help")[1]))
    wanted = options - {"--help", "--holdout"} | {
        f"`{name}`" for name in SymbolicRegressor().get_params()
    }
    assert len(wanted) > 30
    assert [name for name in wanted if name not in page] == []
