"""Thin scikit-learn classes over `termwise.fitting`."""

from termwise.estimators.sgpdt import SGPDTRegressor

__all__ = ["SGPDTRegressor"]
