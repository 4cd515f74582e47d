"""Accuracy and speed measurements against peers; see docs/benchmarks.md."""
