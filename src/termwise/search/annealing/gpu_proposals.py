"""The default search's use of a GPU: thousands of candidate terms at once, on all the rows.

Chains try about fifty terms for each edit, on a sample. At each meeting the GPU also evolves a
large population against what the leading formula leaves, as SGP-DT does.
"""

import numpy as np

from termwise.engine.programs import ADD, CODES, CONSTANT, MUL, NODE
from termwise.runtime.executors import ThreadExecutor
from termwise.search.annealing.chain import ChainRunner
from termwise.search.annealing.migration import Islands
from termwise.search.grammar import USUAL
from termwise.search.sgpdt.evolution import Evolution
from termwise.search.sgpdt.settings import Settings

SETTINGS = Settings(n_internal=6, population_size=4096, init_depth=3, mutation_depth=2)


class GpuProposer:
    def __init__(self, runner: ChainRunner) -> None:
        self.runner = runner
        names = [name for name in runner.setup.grammar.weights(USUAL) if name in CODES]
        self.evolution = Evolution(runner.problem, SETTINGS, ThreadExecutor(1), "cuda", names)

    def __call__(self, flock: Islands) -> None:
        """Offer each generation's best term, added to the last chain's formula, to that chain."""
        runner, chain = self.runner, flock.chains[-1]
        problem, loss = runner.problem, runner.problem.loss._replace(scale=flock.scale)
        with np.errstate(all="ignore"):
            _, roots, steps = loss.step(problem.y, problem.values(problem.formula(chain.program)))
        if not np.isfinite(pulls := roots * roots * steps).all():
            return
        found, tail = (
            runner.score(chain.program, flock.scale),
            [(CONSTANT, 0, 1e-20), (MUL, 0, 0), (ADD, 0, 0)],
        )
        for term, _ in self.evolution.champions(pulls, np.random.default_rng(chain.seed)):
            pieces = chain.program, term, np.array(tail, NODE)
            found.absorb(runner.score(np.concatenate(pieces, dtype=NODE), flock.scale))
        if found.members:
            flock.front.absorb(found)
            chain.program = found.program(found.best(chain.typical_parsimony))
