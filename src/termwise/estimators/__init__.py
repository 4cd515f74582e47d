"""Thin scikit-learn classes over `termwise.fitting`."""

from termwise.estimators.sgpdt import SGPDTRegressor
from termwise.estimators.symbolic import SymbolicClassifier, SymbolicRegressor
from termwise.estimators.syre import SyReRegressor

__all__ = ["SGPDTRegressor", "SyReRegressor", "SymbolicClassifier", "SymbolicRegressor"]
