"""Plots of a model, and one self-contained HTML page that holds them."""

from termwise.report.page import report
from termwise.report.plots import plot_effect, plot_front, plot_predictions, plot_residuals

__all__ = ["plot_effect", "plot_front", "plot_predictions", "plot_residuals", "report"]
