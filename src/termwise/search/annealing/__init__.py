"""The default search: simulated annealing over expression trees, with every constant refitted.

docs/algorithms.md explains it. `driver` runs `stages` of `chain`s, whose steps are in `compiled`.
The search for laws runs the same chains, through the names below.
"""

from termwise.search.annealing.chain import Chain, ChainRunner, EpochSpec
from termwise.search.annealing.compiled.hyperparameters import PLAIN, Hyperparameters
from termwise.search.annealing.driver import Annealer, SearchResult, compile_search
from termwise.search.annealing.front import Front
from termwise.search.annealing.space import SearchSpace

__all__ = [
    "PLAIN",
    "Annealer",
    "Chain",
    "ChainRunner",
    "EpochSpec",
    "Front",
    "Hyperparameters",
    "SearchResult",
    "SearchSpace",
    "compile_search",
]
