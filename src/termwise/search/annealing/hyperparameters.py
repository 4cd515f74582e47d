"""The strength of each part of the default search.

Users do not set these. They stand together so that `benchmarks/ablation.py` can switch each
part off and measure what it contributes. A nat is a unit of log likelihood: the error's
logarithm times half the number of rows.
"""

from typing import NamedTuple


class Hyperparameters(NamedTuple):
    moves: tuple[int, int, int] = (10, 8, 5)
    """How often `moves.PLUS`, `REPLACE` and `DROP` are tried."""
    at_root: float = 0.15
    """The share of added terms that go to the outermost node rather than a random one."""
    iterations: int = 6
    """Levenberg-Marquardt iterations for each edit."""
    remove_redundant_constants: bool = True
    """Whether spare constants are removed."""
    loo_weight: float = 2.0
    """How many times the excess of leave-one-out error over training error is charged."""
    extrapolation_penalty: float = 3.0
    """Nats for straying from the target's range on unusual rows."""
    tangle: float = 0.001
    """The share of the error charged for each function or product round each variable."""
    survivors: float = 0.5
    """The share of chains that keep their own model at a meeting."""
    fewest_rows: int = 512
    """The smallest sample that a chain works on."""
    panel_rows: int = 500
    """Tables of up to this many rows are first searched by a panel."""
    guarded: bool = True
    """Whether formulas must be safe within the margin, and terms rest on several rows."""
    max_periods: float = 10.0
    """The most periods of a sine over the training range."""
    constant_free_share: float = 0.0
    """The share of mutations that bring in no constant to fit."""
    constant_size: int = 1
    """The nodes that a constant counts as."""
    laws: bool = True
    """Whether an exact law is sought."""


HYPERPARAMETERS = Hyperparameters()
LAW_HYPERPARAMETERS = Hyperparameters(
    moves=(6, 12, 4),
    fewest_rows=256,
    iterations=12,
    loo_weight=1.0,
    extrapolation_penalty=0.0,
    tangle=0.0,
    guarded=False,
    constant_free_share=0.85,
    constant_size=3,
    at_root=0.1,
)
