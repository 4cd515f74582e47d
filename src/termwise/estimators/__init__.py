"""Thin scikit-learn classes over `termwise.fitting`."""

from termwise.estimators.sgpdt import SGPDTRegressor
from termwise.estimators.symbolic import SymbolicRegressor

__all__ = ["SGPDTRegressor", "SymbolicRegressor"]
