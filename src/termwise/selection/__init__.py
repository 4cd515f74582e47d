"""How formulas are compared."""
