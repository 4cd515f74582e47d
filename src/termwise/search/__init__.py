"""The search algorithms, each from numeric columns to formulas."""
