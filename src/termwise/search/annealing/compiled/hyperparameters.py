"""The strength of each part of the default search.

Users do not set these. They stand together so that `benchmarks/ablation.py` can switch each
part off and measure what it contributes.
"""

from typing import NamedTuple


class Hyperparameters(NamedTuple):
    moves: tuple[int, int, int] = (10, 8, 5)
    """How often `moves.PLUS`, `REPLACE` and `DROP` are tried."""
    at_root: float = 0.15
    """The share of added terms that go to the outermost node rather than a random one."""
    operator_weights: int = 0
    """Which of each operator's `tries` says how often it is drawn."""
    restart_share: float = 0.0
    """The share of replacements that are bred afresh, and not from what they replace."""
    constant_free_share: float = 0.0
    """The share of mutations that bring in no constant to fit."""
    iterations: int = 6
    """Levenberg-Marquardt iterations for each edit."""
    optimistic_refit: bool = False
    """Whether a refit goes on while it gains fast, though it does not foresee a win."""
    reparameterise: bool = True
    """Whether redundant constants are removed."""
    interval_check: bool = True
    """Whether formulas must be defined and finite within the margin."""
    min_support: float = 4.0
    """The fewest rows on which a new term may rest."""
    max_periods: float = 10.0
    """The most periods of a sine over the training range."""
    term_size: int = 0
    """The most nodes in a term of a plain formula. Without this, formulas need not be plain."""
    interaction_nats: float = 0.0
    """In a plain term, for each product or ratio of columns; twice as much for their sum."""
    nesting_nats: float = 0.0
    """A function or divisor costs half of this, and all of it again unless it is of a column."""
    outer_nats: float = 0.0
    """For a function round the whole, other than `exp`."""
    form_nat: float = 0.0
    """The share of the loss that one of those nats costs. The driver raises it on few rows."""
    square_size: int = 2
    constant_size: int = 1
    """The nodes that a square and a constant count as. Only for laws do they differ from print."""
    prior_weight: float = 1.0
    """How many times the structural prior's excess over one nat a node is charged."""
    loo_weight: float = 2.0
    """How many times the excess of leave-one-out error over training error is charged."""
    extrapolation_penalty: float = 3.0
    """Nats for straying from the target's range on unusual rows."""
    survivors: float = 0.5
    """The share of chains that keep their own formula at a migration."""
    fewest_rows: int = 512
    """The smallest minibatch."""
    ensemble_rows: int = 4000
    """Noisy tables of up to this many rows are first searched by an ensemble, to be distilled."""


PLAIN = Hyperparameters(
    at_root=0.7,
    operator_weights=2,
    min_support=5.0,
    term_size=15,
    interaction_nats=4.0,
    nesting_nats=2.0,
    outer_nats=12.0,
    form_nat=0.001,
)
