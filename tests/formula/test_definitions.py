import pickle
import subprocess
import sys

from termwise import Formula


def test_a_users_operator_reaches_another_process_in_a_pickle():
    formula = Formula.parse("twice(a) + 1 where twice(x) = 2*x")
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).evaluate({'a': 3}))"
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(formula))
    assert float(output) == 7
