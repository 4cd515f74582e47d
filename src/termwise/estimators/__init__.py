"""Thin scikit-learn classes over `termwise.fitting`."""

from termwise.estimators.sgpdt import SGPDTRegressor
from termwise.estimators.symbolic import SymbolicRegressor
from termwise.estimators.syre import SyReRegressor

__all__ = ["SGPDTRegressor", "SyReRegressor", "SymbolicRegressor"]
