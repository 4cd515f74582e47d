"""The search for an exact law: many short chains, each on its own transform of the data.

docs/algorithms.md explains it. `driver` runs `restarts` and `lookups`, `refinement` makes their
finds exact, and `evidence` says how long to go on and what to believe.
"""

from termwise.search.laws.driver import LawResult, find_law
from termwise.search.laws.refinement import Law, refine

__all__ = ["Law", "LawResult", "find_law", "refine"]
