"""The arrays that one chain works in, grouped so that compiled code can pass them round."""

from typing import NamedTuple

import numpy as np

from termwise.engine.autodiff import Batch, Tape
from termwise.engine.cholesky import System
from termwise.engine.programs import Population
from termwise.engine.user_operators import Calls
from termwise.search.annealing.compiled.hyperparameters import Hyperparameters

TERM_ROOM = 40
"""The most nodes that one move adds."""


class Rules(NamedTuple):
    """The constraints and the prior, which no chain changes."""

    hyperparameters: Hyperparameters
    nesting: int
    has_products: bool
    """Whether variables may multiply one another, as they do once a term joins a factor."""
    signs: np.ndarray
    """A row for each monotonic column: its position, and 1 to rise or -1 to fall."""
    operator_nats: np.ndarray
    is_transcendental: np.ndarray
    nested_nats: float
    column_nats: float
    """These nats are beyond a node's first, by the node's `op`."""
    has_outer: bool
    """Whether one function may stand round a plain sum."""
    sources: np.ndarray
    is_yes_or_no: np.ndarray
    extra_nodes: np.ndarray
    probes: np.ndarray
    low: float
    high: float
    """These six are the `Domain`'s."""


class State(NamedTuple):
    models: Population
    """The current model, and room for a trial."""
    archive: Population
    """The best model seen at each size."""
    absorptions: np.ndarray


class FitBuffers(NamedTuple):
    rules: Rules
    sample: Batch
    boxes: np.ndarray
    """This thread's copy of `Domain.boxes`."""
    tape: Tape
    system: System
    intervals: np.ndarray
    previous: np.ndarray


class MutationBuffers(NamedTuple):
    operators: np.ndarray
    """Nodes, drawn evenly, so that an operator listed twice is twice as likely."""
    columns: np.ndarray
    calls: Calls
    values: np.ndarray
    stream: np.ndarray
    constant_free_share: float
    is_plain: bool


class MoveBuffers(NamedTuple):
    mutator: MutationBuffers
    pool: Population
    shapes: np.ndarray
    moves: np.ndarray
    """Drawn evenly, like the operators."""
    gram: np.ndarray
    """The Gram matrix of the current model's derivatives."""
    shifted: np.ndarray
    """Room for the model with its constants moved to suit the new term."""
