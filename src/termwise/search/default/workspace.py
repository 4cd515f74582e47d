"""The arrays that one chain works in, grouped so that compiled code can pass them round."""

from typing import NamedTuple

import numpy as np

from termwise.engine.algebra import System
from termwise.engine.gradients import Sample, Tape

TERM_ROOM = 40
"""The most nodes that one move adds."""


class Fitter(NamedTuple):
    """What fitting a program's constants takes."""

    sample: Sample
    boxes: np.ndarray
    """This thread's copy of `Region.boxes`."""
    tape: Tape
    system: System
    intervals: np.ndarray
    previous: np.ndarray
    signs: np.ndarray
    """See `Setup.signs`."""
    guarded: bool
    turns: float
    """These two are the recipe's."""
