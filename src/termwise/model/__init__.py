"""A fitted model and its file. Needs NumPy alone."""

from termwise.model.columns import Column
from termwise.model.model import Member, Model, load

__all__ = ["Column", "Member", "Model", "load"]
