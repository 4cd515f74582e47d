import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from termwise import Formula, InputError, SyReRegressor
from termwise.engine.programs import CONSTANT, NODE, decode
from termwise.search.syre import Reader, express, rank

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(0, 1, (60, 4)).round(1)
Y = 4 * np.maximum(X[:, 0] * X[:, 1], X[:, 2]) + RANDOM.normal(0, 0.1, 60)
SYMBOLS = ["+", "-", "*", "/", "**", "max", "min"]


def program(genome, genes):
    reader = Reader(4, 3, np.zeros(genes, NODE), np.zeros(genes, np.int64))
    express(np.array(genome, float), reader)
    return reader.program


def expressed(text, precedence=()):
    genes = [
        (SYMBOLS.index(t) + 0.5) / 7 if t in SYMBOLS else ("abcd".index(t) + 0.5) / 5
        for t in text.split()
    ]
    return str(Formula(decode(program([*genes, *precedence], len(genes)), "abcd")))


def test_the_papers_genome_reads_as_its_formula():
    assert expressed("d * c max b + b + c max a / d") == "max(max(d*c, b + b + c), pdiv(a, d))"
    assert expressed("a - b - c * d ** a") == "a - b - c*d**a"


def test_evolved_precedence_becomes_brackets():
    assert expressed("a + b * c max d", [0.9, 0, 0.1, 0, 0, 0.5, 0]) == "(a + b)*max(c, d)"


@given(st.lists(st.floats(0, 1, exclude_max=True), min_size=22, max_size=22))
def test_any_genome_is_a_formula_with_at_most_three_small_constants(genome):
    nodes = program(genome, 15)
    constants = nodes["value"][nodes["op"] == CONSTANT]
    assert Formula.parse(str(Formula(decode(nodes, "abcd")))).size == 15
    assert len(constants) <= 3
    assert np.all(np.abs(constants) <= 1)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=80))
def test_ties_get_average_ranks(numbers):
    values = np.array(numbers, float)
    rank(values, np.zeros(len(values), np.int64))
    assert np.array_equal(values, stats.rankdata(numbers))


@pytest.mark.parametrize("precedence", [False, True])
@pytest.mark.parametrize(
    ("fitness", "reference"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)]
)
def test_fitness_is_the_formulas_true_correlation(fitness, reference, precedence):
    search = SyReRegressor(fitness=fitness, evolve_precedence=precedence, generations=3000)
    predicted = search.fit(X, Y).predict(X)
    assert search.history_[-1] == pytest.approx(reference(predicted, Y)[0], abs=2e-3)
    assert search.history_[-1] > 0.97
    assert np.all(np.diff(search.history_) >= 0)
    assert predicted.mean() == pytest.approx(Y.mean())
    assert np.array_equal(predicted, search.fit(X, Y).predict(X))


def test_cross_validated_fitness_is_the_mean_over_folds():
    search = SyReRegressor(cv=3, generations=500).fit(X, Y)
    folds = np.random.default_rng(0).permutation(60).reshape(3, 20)
    correlations = [stats.pearsonr(search.predict(X[rows]), Y[rows])[0] for rows in folds]
    assert search.history_[-1] == pytest.approx(np.mean(correlations), 1e-5)


def test_a_constant_cannot_score_on_a_sorted_file():
    search = SyReRegressor(fitness="spearman", generations=200).fit(
        np.ones((20, 2)), np.arange(20.0)
    )
    assert (search.history_[-1], str(search.formula_)) == (0, "9.5")


@pytest.mark.parametrize("option", [{"n_genes": 4}, {"fitness": "kendall"}, {"cv": 40}])
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        SyReRegressor(**option).fit(X, Y)
