"""What every stage of a search has to work with."""

import math
from typing import NamedTuple

from termwise.problem import Progress
from termwise.runtime.budget import Budget
from termwise.runtime.checkpoint import Checkpoint
from termwise.runtime.executors import Executor

_CHAINS = 8


class RunContext(NamedTuple):
    executor: Executor
    budget: Budget
    checkpoint: Checkpoint
    progress: Progress

    @property
    def chains(self) -> int:
        """Without a time limit their number is fixed, so that threads cannot change the result."""
        return max(_CHAINS, self.executor.size if self.budget.seconds < math.inf else 0)
