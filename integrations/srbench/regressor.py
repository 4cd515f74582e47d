"""termwise as an entry in SRBench, which imports `est`, `model` and `complexity` from here."""

import sympy

from termwise import SymbolicRegressor

est = SymbolicRegressor(max_time=60)

# Standardising the columns would hide a law's own constants.
eval_kwargs = {"scale_x": False, "scale_y": False, "test_params": {"max_time": 1}}


def model(est, X=None):
    """The formula as text that SymPy reads, in the names of the frame `X`."""
    names = est.model_.names
    wanted = map(str, getattr(X, "columns", names))
    symbols = {} if hasattr(est, "feature_names_in_") else dict(zip(names, wanted, strict=True))
    renaming = {sympy.Symbol(old): sympy.Symbol(new) for old, new in symbols.items()}
    return str(est.formula_.to_sympy().xreplace(renaming))


def complexity(est):
    return est.formula_.size
