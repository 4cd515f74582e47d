from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from termwise import InputError, UnknownTermWarning
from termwise.similarity import MEASURES, corpus_lsa, measure, measuring
from termwise.similarity.taxonomy import wordnet
from tests.similarity.nltk_reference import NltkMeasures

NOUNS = "car bicycle dog cats geese king woman wife coast forest idea music bread Paris teeth"
TEXTS = [
    "car",
    "ice cream",
    "ran",
    "happier",
    "A man isn't playing 2 guitars.",
    "the",
    "qzxv wheel",
]


def value(name, left, right):
    return measure([(left, right)], [name])[name][0]


def test_the_classic_measures_agree_with_nltk(tmp_path):
    reference, pairs = NltkMeasures(wordnet.find(), tmp_path), list(combinations(NOUNS.split(), 2))
    expected = pd.DataFrame([reference(*pair) for pair in pairs])
    expected["jcn"] = 1 / (1 + 1 / expected["jcn"])
    ours = measure(pairs, list(expected))
    exact = ["path", "lch", "res", "lin", "jcn"]
    pd.testing.assert_frame_equal(ours[exact], expected[exact], rtol=1e-3, atol=1e-9)
    # docs/similarity.md lists the two ways in which `wup` differs on purpose.
    assert np.isclose(ours["wup"], expected["wup"]).mean() > 0.8
    assert ours["wup"].tolist() == pytest.approx([reference.documented_wup(*p) for p in pairs])


def test_where_nltk_misbehaves():
    assert (
        value("wup", "dog", "dog")
        == value("lin", "entity", "entity")
        == value("jcn", "car", "auto")
        == 1
    )
    assert value("wup", "woman", "wife") == value("wup", "wife", "woman")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Geese", "goose"),
        ("ICE-CREAMS", "icecream"),
        ("café", "coffeehouse"),
        ("bought", "purchasing"),
        ("bigger", "large"),
        ("gave up", "quit"),
    ],
)
def test_inflection_case_and_multi_word_terms(left, right):
    assert value("linked", left, right) > 0.5
    assert value("synonym", left, right) > 0.1


@pytest.mark.parametrize("name", ["usual", "linked", "lesk", "gloss", "lsa", "umbc", "lin_seco"])
@pytest.mark.parametrize(
    ("word", "near", "far"),
    [
        ("car", "truck", "banana"),
        ("devour", "ingest", "sing"),
        ("huge", "enormous", "polite"),
        ("A man plays the guitar", "A boy is playing a violin", "Stocks fell sharply"),
    ],
)
def test_near_words_score_above_far_ones(name, word, near, far):
    assert value(name, word, near) > value(name, word, far)


def test_evidence_beyond_the_hierarchy():
    assert value("antonym", "hot", "cold") > 0.5 > value("antonym", "hot", "warm")
    assert value("linked", "decide", "decision") > 0.5 > value("linked", "decide", "table")
    assert value("negation", "it isn't red", "it is red") == 1
    assert value("numbers", "1,000 men", "1000 men") == 0 < value("numbers", "3 men", "4 men")


@pytest.mark.filterwarnings("ignore::termwise.errors.UnknownTermWarning")
def test_values_are_symmetric_and_do_not_depend_on_the_other_pairs(monkeypatch):
    pairs = list(combinations([*TEXTS, "truck"], 2))
    together = measure(pairs)
    assert tuple(together) == MEASURES
    assert not (together < 0).any(axis=None)
    assert together.equals(measure([pair[::-1] for pair in pairs]))
    monkeypatch.setattr(measuring, "_BATCH", 1)
    pd.testing.assert_frame_equal(measure(pairs), together, atol=1e-5)


def test_an_unknown_term_is_reported_and_is_not_a_zero():
    with pytest.warns(UnknownTermWarning, match="'automobil'"):
        row = measure([("automobil", "automobile")]).iloc[0]
    assert row[["path", "lin", "lesk", "lsa"]].isna().all()
    assert row["ngram"] > 0.7


def test_a_users_function_and_column():
    def longer(left, right):
        return len(left) - len(right)

    frame = pd.DataFrame({"cosine": [0.1, 0.2], "Left": ["a", "bcd"], "Right": ["bcd", "a"]})
    assert measure(frame, [longer, "cosine"]).to_dict("list") == {
        "longer": [-2, -2],
        "cosine": [0.1, 0.2],
    }


def test_lsa_of_a_corpus_joins_words_that_never_meet():
    topics = [("tram", "metro", "rail ticket station"), ("pear", "plum", "ripe fruit tree")]
    lsa = corpus_lsa(f"{word} {rest}" for *words, rest in topics for word in words * 2)
    assert lsa("tram", "metro") > 0.9 > 0.1 > abs(lsa("tram", "plum"))


@pytest.mark.parametrize(
    ("pairs", "measures", "cause"),
    [
        ([("car", " ")], None, "'right', row 0.*is empty"),
        ([(None, "car")], None, "'left', row 0"),
        ([("car", "word " * 501)], None, "more than 500 words"),
        ({"word": ["car"], "score": ["3.5"]}, None, "'score' has no letters"),
        (["car", "bus"], None, "two texts"),
        ([("car", "bus")], ["pathh"], "'pathh' is not a column"),
        ([("car", "bus")], [lambda a, b: 1], "needs a name"),
        ([("car", "bus")], {"mine": lambda a, b: np.nan}, "'mine', row 0"),
    ],
)
def test_bad_input_is_refused_with_its_cause(pairs, measures, cause):
    with pytest.raises(InputError, match=cause):
        measure(pairs, measures)
