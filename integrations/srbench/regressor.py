"""termwise as an entry in SRBench, which imports these names from here."""

from copy import copy

import sympy

from termwise import SymbolicRegressor

est = SymbolicRegressor(max_time=60)

# Standardising the columns would hide a law's own constants. SRBench sets `max_time` after it
# has applied `test_params`, so its test mode has to limit the edits instead.
eval_kwargs = {"scale_x": False, "scale_y": False, "test_params": {"max_iter": 2000}}


def model(est, X=None):
    """The formula as text that SymPy reads, in the names of the frame `X`."""
    names = est.model_.names
    wanted = map(str, getattr(X, "columns", names))
    symbols = {} if hasattr(est, "feature_names_in_") else dict(zip(names, wanted, strict=True))
    renaming = {sympy.Symbol(old): sympy.Symbol(new) for old, new in symbols.items()}
    return str(est.formula_.to_sympy().xreplace(renaming))


def complexity(est):
    return est.formula_.size


def get_population(est):
    """An estimator for each formula on the Pareto front. SRBench takes at most 100."""
    return [copy(est).select(size) for size in est.front_["size"][-100:]]


def get_best_solution(est):
    return est
