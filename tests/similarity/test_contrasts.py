"""Negation, numbers, symbols and marks lower the pretrained score, and show in the reasons."""

import pytest

from termwise.similarity import SimilarityModel, measure

pytestmark = pytest.mark.filterwarnings("ignore::termwise.errors.UnknownTermWarning")


@pytest.fixture(scope="module")
def model():
    return SimilarityModel.pretrained()


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        ("patient has cancer", "patient has no cancer", "right: 'no cancer'"),
        ("I CANNOT swim", "I can swim", "left: 'not swim'"),
        ("the valve leaks", "the valve doesnt leak", "right: 'doesnt leak'"),
        ("cancer but no fever", "fever but no cancer", "left: 'no fever'"),
        ("no fever, has a cough", "no fever, no cough", "right: 'no cough'"),
        ("patient denies chest pain", "patient has chest pain", "left: 'denies chest'"),
        (
            "the knee surgery was successful",
            "the knee surgery was unsuccessful",
            "'not successful'",
        ),
        ("bread with gluten", "gluten-free bread", "right: 'without gluten'"),
        ("no qzxv", "qzxv", "left: 'no qzxv'"),
        ("HIV+", "HIV-", "right: '\u2212'"),
        ("HIV+ and HBV-", "HIV- and HBV+", "only on the left: "),
        ("C++", "C#", "right: '#'"),
        ("-5 degrees", "5 degrees", "left: '-5'"),
        ("age > 65", "age < 65", "left: '>'"),
        ("x = 5", "x ≠ 5", "right: '≠'"),
        ("it costs $5", "it costs €5", "right: '€'"),
        ("10² cells", "102 cells", "right: '102'"),
        ("パン", "バン", "Not in the taxonomy: パン, バン"),
        ("कम", "काम", "Not in the taxonomy: कम, काम"),
    ],
)
def test_a_negation_or_a_mark_tells_texts_apart(model, left, right, reason):
    why = model.explain(left, right)
    assert why.score < 0.7
    assert reason in str(why)


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [("5", "50", "50"), ("5", ".5", "0.5"), ("two", "three", "3"), ("2 or 3", "3 or 2", "3")],
)
def test_a_number_lowers_even_a_long_text(model, left, right, expected):
    text = "the nurse gave {} grams of the new medicine to the old patient with his evening meal"
    why = model.explain(text.format(left), text.format(right))
    assert why.score < 0.84
    assert why.contrasts["amounts"][1] == [expected]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Café!", "cafe"),
        ("she won't come", "She will not come."),
        ("pre- and post-war", "pre and post war"),
        ("pages 10-20", "pages 10\u201320"),
        ("\u22120.5", "-.5"),
        ("+1,000 m", "1000 m"),
        ("ﾊﾟﾝ", "パン"),
        ("Aspirin™", "aspirin"),
        ("a **red** car", "a red car"),
    ],
)
def test_two_ways_to_write_a_text_are_identical(model, left, right):
    assert model.predict([(left, right)])[0] == 1


def test_what_only_looks_like_a_contrast():
    pairs = [
        ("no evidence of cancer", "no cancer"),
        ("it was not fair", "it was unfair"),
        ("a flammable gas", "an inflammable gas"),
        ("twenty-five hundred people", "2500.0 people"),
        ("5% more", "five percent more"),
        ("twelve", "dozen"),
    ]
    assert not measure(pairs, ["polarity", "amounts", "symbols"]).any(axis=None)


def test_a_made_up_word_scores_below_a_related_one(model):
    for word, related in [("car", "road"), ("doctor", "hospital"), ("running", "shoe")]:
        ours, *made_up = model.predict(
            [(word, w) for w in (related, "qzxv", "flurbor", "blorfing")]
        )
        assert ours > max(made_up)
    assert model.predict([("automobile", "automobil")])[0] > 0.5


def test_a_taxonomy_keeps_terms_apart_that_differ_in_a_symbol(tmp_path):
    path = tmp_path / "languages.csv"
    path.write_text("child,parent\nC,code\nC++,C\nC#,code\nパン,code\nバン,C#\n", "utf-8")
    pairs = [("C", "c++"), ("C++", "C#"), ("パン", "バン"), ("some C++", "C#")]
    assert measure(pairs, ["path"], path)["path"].tolist() == [1 / 2, 1 / 4, 1 / 4, 1 / 4]
