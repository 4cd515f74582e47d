"""Compiled parts that the searches share: programs, evaluation, scoring, variation, selection."""
