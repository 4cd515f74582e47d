import numpy as np
import pytest

from termwise import Formula
from termwise.optimise.least_squares import ConstantOptimiser
from termwise.optimise.rounding import round_constants
from termwise.problem import Problem

X = np.linspace(1, 5, 200)


def polished(text, y, is_safe=lambda formula: True):
    return round_constants(
        ConstantOptimiser(Formula.parse(text), Problem(("x",), X[None], y, np.ones(200)), is_safe)
    )


def test_an_exact_law_gets_exactly_its_constants():
    formula = polished("1.2345*exp(-0.49999*x) + 3.001", 1.23456789 * np.exp(-X / 2) + 3)
    assert str(formula) == "1.23456789*exp(-0.5*x) + 3"


@pytest.mark.parametrize(("noise", "longest"), [(1, 13), (1e-3, 19)])
def test_noise_decides_the_digits_and_rounding_costs_little(noise, longest, random):
    y = np.pi * X + np.e + random.normal(0, noise, 200)
    formula = polished("3*x + 3", y)
    best = np.sum((np.polyval(np.polyfit(X, y, 1), X) - y) ** 2)
    assert len(str(formula)) <= longest
    assert np.sum((formula.evaluate({"x": X}) - y) ** 2) <= 1.001 * best


def test_constants_never_move_into_danger():
    def is_safe(formula):
        return bool(np.isfinite(formula.bounds({"x": (0.5, 9)})).all())

    assert is_safe(polished("1/(x - 0.4)", 1 / (X - 0.6), is_safe))
