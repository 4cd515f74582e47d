"""The numbers that steer the search for a law. Errors are shares of the target's deviation."""

from termwise.search.annealing import Hyperparameters

CHAINS = Hyperparameters(
    moves=(6, 12, 4),
    at_root=0.1,
    operator_weights=1,
    restart_share=0.3,  # An approximation is hard to improve bit by bit into the law.
    constant_free_share=0.85,
    iterations=12,
    optimistic_refit=True,  # An exact form's first fit is far worse than its last.
    interval_check=False,
    min_support=0.0,
    square_size=1,
    constant_size=3,
    prior_weight=0.0,  # Beside a restart's parsimony it is nothing; finds are ranked by it.
    loo_weight=1.0,
    extrapolation_penalty=0.0,
    fewest_rows=256,
)
ROWS, MOST_COLUMNS, FEWEST_ROWS = 2048, 100, 4
"""The sample that is searched, and the tables in which a law is sought at all."""
MOST_SIZE = 76
"""With each constant counted as several nodes."""

# Restarts
PARSIMONY = 0.2
"""What a node must earn, in the logarithm of the error, for a restart to count as improving."""
SIZE_LADDER = (0.6, PARSIMONY, 0.05)
"""The parsimonies at which finds are reported, besides the criterion's own."""
TEMPERATURE, LEAST_GAIN, STALE_EPOCHS = 0.45, 0.1, 2
"""A restart ends after that many epochs in which its cost fell by less than that."""
WARM_SHARE, EXACT_WARM_SHARE = 0.25, 0.55
"""The restarts that begin from the best formula, and those once that is exact."""
SUBPROBLEM_SHARE, POWER_SHARE, SMALL_SHARE = 0.35, 0.4, 0.3
"""Of the others: those that take a part of it, start from powers, and stay small."""
SMALL_SIZES, GROWTH = (8, 19), (6, 24)
"""The ranges of those small limits, and of the nodes by which an epoch grows a formula."""
FIRST_STEPS, MOST_STEPS = 190, 1000
"""The edits in an epoch: few at first, since most tables hold no law."""

# How the budget is divided
LEAST_SHARE, MOST_SHARE, MOST_EXTRA = 0.09, 0.9, 7
"""Of any budget, without evidence of a law and with it; and the multiple of an automatic one."""
TINY_ERROR, SMALL_ERROR, FAST_FALL = 0.025, 0.12, 0.8
"""Evidence: a tiny error, or a small one that falls to this share as the work doubles."""
NOISELESS = 0.05
"""Evidence too: the nearest rows' targets differ by less than this."""
LOOKUP_SECONDS, LOOKUP_STEPS = 2.0, 80_000
"""Lookups cannot be cut short, so none starts this near a limit that the user set."""
EXACT_PATIENCE, NOISY_PATIENCE = 400, 120
"""Edits spent seeking a shorter law, for each squared spare node, or else each squared nat."""

# What counts as a law
PLAUSIBLE_ERROR, CONFIRMED_ERROR, UNTESTED_ERROR = 0.3, 0.15, 0.05
"""The most error of a candidate, of a law, and of a law on too few rows to test its residuals."""
RELATIVE_ERROR = 0.04
"""The most median relative error of a law whose errors are relative."""
OUTLYING = 5.0
"""Under a robust loss, a law need not explain residuals beyond this many robust deviations."""
