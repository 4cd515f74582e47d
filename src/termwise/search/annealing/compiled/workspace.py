"""The arrays that one chain works in, grouped so that compiled code can pass them round."""

from typing import NamedTuple

import numpy as np

from termwise.engine.autodiff import Batch, Tape
from termwise.engine.cholesky import System

TERM_ROOM = 40
"""The most nodes that one move adds."""


class FitBuffers(NamedTuple):
    """What fitting a program's constants takes."""

    sample: Batch
    boxes: np.ndarray
    """This thread's copy of `Domain.boxes`."""
    tape: Tape
    system: System
    intervals: np.ndarray
    previous: np.ndarray
    signs: np.ndarray
    """See `Setup.signs`."""
    guarded: bool
    max_periods: float
    """These two are the recipe's."""
