"""The best program found at each size."""

from collections.abc import Iterable

import numpy as np

from termwise.engine.programs import Population
from termwise.runtime.checkpoint import checkpointable


@checkpointable
class Front:
    def __init__(self) -> None:
        self.members: dict[int, tuple[float, np.ndarray]] = {}
        """The loss and the program, by size."""

    @classmethod
    def of(cls, archive: Population) -> "Front":
        front = cls()
        for size in np.flatnonzero(np.isfinite(archive.losses)).tolist():
            front.members[size] = float(archive.losses[size]), archive.program(size)
        return front

    def absorb(self, other: "Front") -> None:
        for size, member in other.members.items():
            if size not in self.members or member[0] < self.members[size][0]:
                self.members[size] = member

    def cost(self, size: int, parsimony: float) -> float:
        return float(np.log(self.members[size][0])) + parsimony * size

    def best(self, parsimony: float, most: float = np.inf) -> int:
        """The size, up to `most`, at which `log(loss) + parsimony*size` is least."""
        sizes = [size for size in sorted(self.members) if size <= most] or [min(self.members)]
        return min(sizes, key=lambda size: self.cost(size, parsimony))

    def best_at(self, parsimonies: Iterable[float]) -> list[int]:
        """The sizes that are best at any of these."""
        return sorted({self.best(parsimony) for parsimony in parsimonies if self.members})

    def least(self, loss: float) -> float:
        """The least size at which the loss is this low, if there is one."""
        return min((size for size in self.members if self.loss(size) <= loss), default=np.inf)

    def loss(self, size: int) -> float:
        return self.members[size][0]

    def program(self, size: int) -> np.ndarray:
        return self.members[size][1]

    def improving(self) -> list[int]:
        """The sizes whose loss is below that of every smaller one."""
        sizes: list[int] = []
        for size in sorted(self.members):
            if not sizes or self.loss(size) < self.loss(sizes[-1]):
                sizes.append(size)
        return sizes
