"""The constants of a given formula, in float64."""
