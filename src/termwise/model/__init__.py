"""A fitted model and its file. Needs NumPy alone."""

from termwise.model.columns import Column
from termwise.model.member import Member
from termwise.model.model import Model, load

__all__ = ["Column", "Member", "Model", "load"]
