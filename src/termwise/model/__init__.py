"""A fitted model and its file. Needs NumPy alone."""

from termwise.model.model import Column, Member, Model, load

__all__ = ["Column", "Member", "Model", "load"]
