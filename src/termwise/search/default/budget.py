"""How much of the search is done, by edits tried or by the clock."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from termwise.search.default.settings import Settings

_AUTO_STEPS = 50_000
"""The edits for up to 1,000 rows, and as many again for each tenfold increase."""
_AUTO_EFFORT = 2e10
"""The effort at which "auto" stops early, since edits cost more on large tables and formulas."""


def step_effort(rows: int, size: int) -> int:
    """Roughly proportional to the time of one edit."""
    return (rows + 200) * (size + 30)


class Budget:
    def __init__(self, settings: Settings, rows: int) -> None:
        self.seconds = settings.max_time or math.inf
        self.most_steps = self.most_effort = math.inf
        if not isinstance(settings.max_iter, str):
            self.most_steps = settings.max_iter
        elif settings.max_time is None:
            self.most_steps = _AUTO_STEPS * (1 + max(math.log10(rows / 1000), 0))
            self.most_effort = _AUTO_EFFORT
        self.steps = self.effort = 0
        self.reserve = 0.0
        """Seconds kept back for finishing the formulas."""
        self.interrupted = False
        self.start = time.perf_counter()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Within this, a first Ctrl-C only sets `interrupted`, so that work ends in good order."""
        usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if not usual or threading.current_thread() is not threading.main_thread():
            yield
            return

        def interrupt(*_: object) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.start

    @property
    def spent(self) -> float:
        """From 0 to 1. Without a time limit it depends on work alone."""
        clock = self.elapsed / (self.seconds - self.reserve)
        return max(clock, self.steps / self.most_steps, self.effort / self.most_effort)

    @property
    def is_late(self) -> bool:
        return self.interrupted or self.elapsed > self.seconds - self.reserve
