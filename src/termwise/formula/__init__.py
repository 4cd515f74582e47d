"""Formulas: their operators, text form, values and algebra. Needs NumPy alone."""

from termwise.formula.formula import Formula

__all__ = ["Formula"]
