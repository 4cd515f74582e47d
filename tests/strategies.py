"""Random formulas for property-based tests."""

from hypothesis import strategies as st

from termwise import Formula
from termwise.formula.operators import OPERATORS
from termwise.formula.tree import Constant, Variable, named_constant

NAMES = ("a", "b", "c")
ODD_NAMES = [
    "lambda", "class", "E", "N", "I", "a b", "a_b", "t_%", "x1", "x10", "温度", "select", "*/",
    '"; --', "=1+1", "<b>", "</script>", "t1", "NAN", "sin", "Math", "$x$", "{a}", "a\\",
]  # fmt: skip
MODEST = st.sampled_from([-3.0, -1.0, -0.5, 0.0, 0.25, 1.0, 1.5, 2.0, 3.0])
ANY_NUMBER = st.floats(allow_nan=False, allow_infinity=False)


def formulas(operators=tuple(OPERATORS), names=st.sampled_from(NAMES), numbers=MODEST, leaves=12):  # noqa: B008
    leaf = st.one_of(
        names.map(Variable),
        names.map(Variable),
        numbers.map(Constant),
        st.just(named_constant("pi")),
    )

    def extend(trees):
        def build(name):
            operands = st.tuples(*[trees] * OPERATORS[name].arity)
            return operands.map(lambda parts: (*sum(parts, ()), name))

        return st.sampled_from(operators).flatmap(build)

    return st.recursive(leaf.map(lambda node: (node,)), extend, max_leaves=leaves).map(Formula)
