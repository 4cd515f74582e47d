import subprocess
import sys
from dataclasses import replace
from io import StringIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from termwise import InputError, UnknownTermWarning, load
from termwise.formula import Formula
from termwise.search.plain import is_plain
from termwise.similarity import SimilarityModel, measure
from termwise.similarity.validation import assign_folds, correlate

WORDS = ["dog", "hound", "cat", "polar bear", "sparrow", "car", "bus", "mammal", "vehicle"]
PAIRS = list(combinations(WORDS, 2))


@pytest.fixture
def scores(animals, random):
    """Made-up scores that follow one measure, with noise."""
    return 1 + 3 * measure(PAIRS, ["wup"], animals)["wup"] + random.normal(0, 0.1, len(PAIRS))


@pytest.mark.parametrize("method", ["termwise", "syre", "syre-op"])
def test_scores_are_symmetric_and_on_the_scale_and_the_model_reloads(
    animals, scores, tmp_path, method
):
    model = SimilarityModel(method=method, max_size=15, taxonomy=animals).fit(PAIRS, scores)
    predicted = model.predict(PAIRS)
    assert np.corrcoef(predicted, scores)[0, 1] > 0.97
    assert model.formula_.size <= 15
    assert is_plain(model.fallback_)
    assert is_plain(model.formula_) or method != "termwise"
    assert np.array_equal(predicted, model.predict([pair[::-1] for pair in PAIRS]))
    with pytest.warns(UnknownTermWarning):
        odd = model.predict(
            [("dog", "zebra"), ("thing", "a cat on a bus"), ("Zebra!", "zebra"), ("bus", "BUS")]
        )
    assert scores.min() < odd[0] < scores.max() == odd[2] == odd[3]
    assert scores.min() <= odd[1] <= scores.max()

    model.save(tmp_path / "model.json")
    assert np.array_equal(SimilarityModel.load(tmp_path / "model.json").predict(PAIRS), predicted)
    values = measure(PAIRS, taxonomy=animals)
    np.testing.assert_allclose(load(tmp_path / "model.json").predict(values), predicted)


def test_a_function_is_saved_by_name_and_supplied_again(animals, tmp_path):
    def letters(left, right):
        return len(left) + len(right)

    scores, path = [letters(*pair) for pair in PAIRS], tmp_path / "model.json"
    SimilarityModel(measures=["path", letters], taxonomy=animals).fit(PAIRS, scores).save(path)
    with pytest.raises(InputError, match="'letters' to be supplied again"):
        SimilarityModel.load(path)
    assert SimilarityModel.load(path, [letters]).predict(PAIRS) == pytest.approx(scores, abs=0.1)


def test_held_out_figures_do_not_flatter(animals, scores, random):
    model = SimilarityModel(taxonomy=animals)
    assert all(r["Pearson"].low > 0.9 for r in model.validate(PAIRS, scores).values())
    noise = model.validate(PAIRS, random.normal(size=len(PAIRS)))
    assert all(r["Spearman"].value < 0.3 for r in noise.values())


def test_a_repeated_pair_stays_in_one_fold():
    pairs = np.array(list(combinations(range(9), 2)))
    first, second = np.split(assign_folds(np.vstack([pairs, pairs[:, ::-1]]), 0), 2)
    assert np.array_equal(first, second)
    assert set(first) == set(range(5))


def test_intervals_agree_with_scipy(random):
    a, b = random.normal(size=(2, 40))
    expected = stats.pearsonr(a, a + b)
    ours = correlate(a, a + b, ranked=False)
    assert ours == pytest.approx((expected[0], *expected.confidence_interval(), expected[1]), 1e-4)


@pytest.mark.parametrize(
    ("pairs", "scores", "cause"),
    [
        (PAIRS, np.ones(36), "constant"),
        (PAIRS[:3], [1, 2, 3], "too few pairs"),
        (PAIRS, [1, 2], "shape"),
        ([(f"x{k}", "dog") for k in range(9)], range(9), "0 of 9"),
    ],
)
@pytest.mark.filterwarnings("ignore::termwise.errors.UnknownTermWarning")
def test_bad_training_data_is_refused(animals, pairs, scores, cause):
    with pytest.raises(InputError, match=cause):
        SimilarityModel(taxonomy=animals).fit(pairs, scores)


def test_the_pretrained_formula_orders_pairs_sensibly_and_explains_itself():
    model = SimilarityModel.pretrained()
    scores = model.predict([("car", other) for other in ("Car", "automobile", "bicycle", "banana")])
    assert 1 == scores[0] >= scores[1] > 0.9 > scores[2] > 0.2 > scores[3]
    why = model.explain("car", "bicycle")
    assert why.score == pytest.approx(scores[2]) == why.formula.evaluate(why.measures)
    assert why.matches[0].left_sense.startswith("car")
    assert "wheeled vehicle" in why.matches[0].ancestor
    assert model.explain("bicycle", "car").matches[0].left_sense.startswith("bicycle")
    with pytest.warns(UnknownTermWarning):
        assert "Not in the taxonomy: qzxv" in str(model.explain("car", "qzxv"))


def test_the_pretrained_formulas_are_plain():
    model = SimilarityModel.pretrained()
    assert is_plain(model.formula_)
    assert is_plain(model.fallback_)


def test_the_reasons_list_the_terms_inside_an_outer_function():
    why = replace(
        SimilarityModel.pretrained().explain("car", "bicycle"),
        formula=Formula.parse("2*exp(3*lsa - umbc - 1)"),
        measures={"lsa": 0.5, "umbc": 0.25},
    )
    lines = str(why).partition("Arithmetic\n")[2].splitlines()
    assert [float(line.split()[0]) for line in lines] == [1.5, -0.25, -1, 0.25, 2.568]
    assert lines[-1].endswith("2*exp(total)")


def test_the_commands(command, animals, scores, tmp_path):
    data, saved = tmp_path / "pairs.csv", tmp_path / "model.json"
    frame = pd.DataFrame(PAIRS, columns=["word 1", "word 2"]).assign(rating=scores)
    frame.to_csv(data, sep=";", decimal=",", index=False)
    status, out, _ = command("similarity", "fit", data, "--taxonomy", animals, "-o", saved)
    expected = SimilarityModel(taxonomy=animals).fit(PAIRS, scores)
    assert (status, load(saved).formula) == (0, expected.formula_)
    assert all(label in out for label in ("Spearman", "best single measure", "linear fit", "p="))

    out = command("similarity", "score", "dog", "cat", "--model", saved)[1]
    assert float(out.split()[0]) == pytest.approx(expected.predict([("dog", "cat")])[0], 1e-3)
    assert "mammal" in out
    out = command("similarity", "predict", data, "--model", saved)[1]
    assert list(map(float, out.split()[1:])) == expected.predict(PAIRS).tolist()
    assert command("similarity", "score", "dog", "", "--model", saved)[0] == 2


def test_texts_stay_text_in_the_table_of_measures(command, animals, tmp_path):
    (tmp_path / "pairs.csv").write_text('left,right,=note\n=dog(),"cat, ""bus""",-1.5\n')
    out = command(
        "similarity", "measure", tmp_path / "pairs.csv", "--taxonomy", animals, "--measures", "wup"
    )[1]
    row = pd.read_csv(StringIO(out)).iloc[0]
    assert row.to_dict() == {
        "left": "'=dog()",
        "right": 'cat, "bus"',
        "'=note": -1.5,
        "wup": row["wup"],
    }
    assert 0.5 < row["wup"] < 0.75


def test_scoring_needs_no_scikit_learn():
    script = "import sys; sys.modules['sklearn'] = None; from termwise.cli import main; main()"
    arguments = ["similarity", "score", "car", "automobile", "--no-explain"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert 0.8 < float(done.stdout) <= 1
