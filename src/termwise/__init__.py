"""termwise turns a table into a short formula that a person can read, check and ship."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from termwise.errors import DataWarning, ExtrapolationWarning, InputError, UnknownTermWarning
    from termwise.estimators import (
        SGPDTRegressor,
        SymbolicClassifier,
        SymbolicRegressor,
        SyReRegressor,
    )
    from termwise.fitting.curve_fit import fit_constants
    from termwise.formula import Formula
    from termwise.model import Model, load

# Names are imported on first use: Numba and scikit-learn take seconds to load.
_HOMES = {
    "DataWarning": "errors",
    "ExtrapolationWarning": "errors",
    "Formula": "formula",
    "InputError": "errors",
    "Model": "model",
    "SGPDTRegressor": "estimators",
    "SyReRegressor": "estimators",
    "SymbolicClassifier": "estimators",
    "SymbolicRegressor": "estimators",
    "UnknownTermWarning": "errors",
    "fit_constants": "fitting.curve_fit",
    "load": "model",
}
__all__ = [
    "DataWarning",
    "ExtrapolationWarning",
    "Formula",
    "InputError",
    "Model",
    "SGPDTRegressor",
    "SyReRegressor",
    "SymbolicClassifier",
    "SymbolicRegressor",
    "UnknownTermWarning",
    "fit_constants",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'termwise' has no attribute {name!r}")
    return getattr(import_module(f"termwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
