"""Laws to recover: the Feynman equations and generated ones, and the two rules of recovery."""

import signal
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy

from benchmarks import fetching
from termwise import Formula
from termwise.formula.tree import Constant, Tree, Variable, tight_bounds

_OPERATORS = ("add", "sub", "mul", "div") * 2 + ("square", "sqrt", "exp", "log", "sin", "cos")
_UNARY = _OPERATORS[8:]
_SYMPY_SECONDS = 10


class Law(NamedTuple):
    formula: Formula
    ranges: dict[str, tuple[float, float]]

    def draw(
        self, rows: int, random: np.random.Generator, wider: float = 0.0
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """Uniform rows, from ranges that are `wider` at each end but never change sign."""
        columns = {}
        for name, (low, high) in self.ranges.items():
            reach = wider * (high - low)
            ends = max(low - reach, low / 2) if low >= 0 else low - reach
            columns[name] = random.uniform(
                ends, min(high + reach, high / 2) if high <= 0 else high + reach, rows
            )
        X = pd.DataFrame(columns)
        return X, self.formula.evaluate(X)


@cache
def feynman(folder: Path | None) -> dict[str, Law]:
    def ranges(text: str) -> dict[str, tuple[float, float]]:
        parts = (part.split(":") for part in text.split(";"))
        return {name: (float(low), float(high)) for name, low, high in parts}

    rows = fetching.read(folder, "laws/feynman").itertuples()
    return {row.name: Law(Formula.parse(row.formula), ranges(row.variables)) for row in rows}


def _tree(size: int, names: list[str], constants: list[float], random: np.random.Generator) -> Tree:
    if size == 1:
        is_constant = constants and random.random() < 0.3
        return (Constant(constants.pop()) if is_constant else Variable(str(random.choice(names))),)
    operator = str(random.choice(_UNARY if size == 2 else _OPERATORS))
    left = size - 1 if operator in _UNARY else int(random.integers(1, size - 1))
    sizes = filter(None, (left, size - 1 - left))
    return (*sum((_tree(part, names, constants, random) for part in sizes), ()), operator)


def _range(random: np.random.Generator) -> tuple[float, float]:
    """Positive two times in three, and otherwise on both sides of zero."""
    if random.random() < 2 / 3:
        low = 10 ** random.uniform(-1, 0.5)
        return low, low + random.uniform(1, 6)
    return -random.uniform(0.5, 4), random.uniform(0.5, 4)


def _as_sympy(formula: Formula, ranges: dict | None = None) -> sympy.Expr:
    """With `ranges`, the symbols are known to be real, and positive where they are."""
    symbols = {
        name: sympy.Symbol(
            name, real=ranges and True, positive=(ranges and ranges[name][0] > 0) or None
        )
        for name in formula.variables
    }
    spellings = {"square": lambda a: a**2, "min": sympy.Min, "max": sympy.Max}
    return sympy.sympify(str(formula), symbols | spellings)


def _is_usable(law: Law, random: np.random.Generator) -> bool:
    """Whether it is defined on its whole range, and not nearly constant."""
    with np.errstate(all="ignore"):
        if not np.isfinite(tight_bounds(law.formula.tree, law.ranges)).all():
            return False
        y = law.draw(500, random)[1]
        return bool(1e-3 * abs(y.mean()) + 1e-12 < y.std() < np.inf)


def generated(seed: int, number: int) -> Law:
    """A random law. Its size, from 5 to 25, is drawn first, so rejections cannot favour any."""
    random = np.random.default_rng([seed, number])
    size, names = random.integers(5, 26), [f"x{k}" for k in range(random.integers(1, 6))]
    while True:
        ranges = {name: _range(random) for name in names}
        constants = (random.choice([-1, 1], 3) * 10 ** random.uniform(-1, 1, 3)).tolist()
        raw = Formula(_tree(size + random.integers(3), names, constants, random))
        if _is_usable(Law(raw, ranges), random):
            tree = Formula.parse(str(_as_sympy(raw, ranges)).replace("Abs", "abs")).tree
            nodes = [*tree[:1]]
            for node in tree[1:]:
                is_square = node == "pow" and nodes[-1] == Constant(2.0)
                nodes[len(nodes) - is_square :] = ["square" if is_square else node]
            formula = Formula(tuple(nodes))
            if formula.size == size and set(formula.variables) <= set(names):
                return Law(formula, {name: ranges[name] for name in sorted(formula.variables)})


def by_our_rule(law: Law, found: Formula, noise: float) -> bool:
    """It is short, and as accurate as the noise on ranges that are a quarter wider at each end.

    Points at which the law is undefined, or ten times its greatest usual size, are left out.
    """
    random = np.random.default_rng(1)
    most = 10 * np.abs(law.draw(2000, random)[1]).max()
    X, y = law.draw(2000, random, wider=0.25)
    X, y = X[np.abs(y) <= most], y[np.abs(y) <= most]
    if found.size > 1.5 * law.formula.size + 4 or not set(found.variables) <= set(X):
        return False
    with np.errstate(all="ignore"):
        error = np.linalg.norm((found.evaluate(X) - y) / most) / np.linalg.norm(y / most)
    return bool(error < max(noise, 1e-6))


def _rounded(expression: sympy.Expr) -> sympy.Expr:
    numbers = expression.atoms(sympy.Float)
    return expression.xreplace(
        {n: sympy.Integer(0) if abs(n) < 1e-4 else sympy.Float(round(n, 3), 3) for n in numbers}
    )


def by_srbench_rule(law: Law, found: Formula) -> bool:
    """Test R2 over 0.5, and SymPy finds a constant difference or ratio within its time."""
    X, y = law.draw(2000, np.random.default_rng(1))
    if not set(found.variables) <= set(X):
        return False
    predicted = found.evaluate(X)
    if not np.mean((predicted - y) ** 2) < 0.5 * y.var():
        return False
    # SymPy need not be asked about a formula that is plainly another function.
    if min(np.std(predicted - y) / y.std(), np.median(np.abs(np.diff(predicted / y)))) > 0.02:
        return False

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_SYMPY_SECONDS)
    try:
        truth, model = _rounded(_as_sympy(law.formula)), _rounded(found.to_sympy())
        gaps = (
            _rounded(sympy.simplify(_rounded(gap), ratio=1))
            for gap in (model / truth, truth - model)
        )
        return model != 0 and any(not gap.free_symbols for gap in gaps)
    except TimeoutError:
        return False
    finally:
        signal.alarm(0)
