"""How much of the search is done, by edits tried or by the clock."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

_AUTO_STEPS = 45_000
"""The edits for up to 1,000 rows, and as many again for each tenfold increase."""
_AUTO_EFFORT = 1.8e10
"""The effort at which "auto" stops early, since edits cost more on large tables and formulas."""


def step_effort(rows: int, size: int) -> int:
    """Roughly proportional to the time of one edit."""
    return (rows + 200) * (size + 30)


class Work(NamedTuple):
    steps: float
    effort: float
    seconds: float

    def share_of(self, whole: "Work") -> float:
        return max(mine / theirs for mine, theirs in zip(self, whole, strict=True))


class Budget:
    def __init__(
        self,
        max_iter: int | str = "auto",
        max_time: float | None = None,
        rows: int = 1,
        searches: int = 1,
    ) -> None:
        """Each of several `searches` has the whole amount of work, and its share of the time."""
        self.seconds = (max_time or math.inf) / searches
        self.most_steps = self.most_effort = math.inf
        self.is_automatic = max_iter == "auto" and max_time is None
        if not isinstance(max_iter, str):
            self.most_steps = max_iter
        elif self.is_automatic:
            self.most_steps = _AUTO_STEPS * (1 + max(math.log10(rows / 1000), 0))
            self.most_effort = _AUTO_EFFORT
        self._usual_steps = self.most_steps
        self.steps = self.effort = 0.0
        self.free_steps = 0.0
        """Edits that were tried over and above an automatic budget, or in earlier searches."""
        self.reserve = 0.0
        """Seconds kept back for finishing the formulas."""
        self.interrupted = self._defers_interrupt = False
        self.start = time.perf_counter()

    def double(self) -> None:
        """Allow an automatic budget twice the edits, though no more effort."""
        if self.is_automatic:
            self.most_steps = 2 * self._usual_steps

    def renew(self) -> None:
        """Begin the next search."""
        self.most_steps = self._usual_steps
        self.state = 0.0, 0.0, self.free_steps + self.steps, 0.0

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

    @contextmanager
    def deferring_interrupt(self) -> Iterator[None]:
        """Within this, work goes on after a first Ctrl-C."""
        self._defers_interrupt = True
        try:
            yield
        finally:
            self._defers_interrupt = False

    @property
    def is_stopped(self) -> bool:
        return self.interrupted and not self._defers_interrupt

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.start

    @property
    def whole(self) -> Work:
        return Work(self.most_steps, self.most_effort, self.seconds - self.reserve)

    @property
    def spent(self) -> float:
        """From 0 to 1. Without a time limit it depends on work alone."""
        return Work(self.steps, self.effort, self.elapsed).share_of(self.whole)

    @property
    def edits(self) -> int:
        return round(self.steps + self.free_steps)

    @property
    def state(self) -> tuple[float, ...]:
        """What has been spent, as a checkpoint keeps it."""
        return self.steps, self.effort, self.free_steps, self.elapsed

    @state.setter
    def state(self, kept: tuple[float, ...]) -> None:
        self.steps, self.effort, self.free_steps, elapsed = kept
        self.start = time.perf_counter() - elapsed

    def is_exhausted(self) -> bool:
        return self.is_stopped or self.elapsed > self.seconds - self.reserve

    def __getstate__(self) -> dict[str, Any]:
        """Another machine has another clock, so there a job's own allowance must do."""
        return self.__dict__ | {"seconds": math.inf}
