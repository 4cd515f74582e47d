"""The domain round the training rows in which a formula must be safe, and should be tame."""

from typing import NamedTuple

import numpy as np

from termwise.engine.evaluation import pack
from termwise.formula.features import Variable
from termwise.model.domain import widened
from termwise.problem import Problem
from termwise.search.synthetic import synthetic_rows

_PROBES, _KIND_ROWS = 256, 4096
_TAIL, _NEW_ROWS = 12, 1000
"""The values that show how a column nears zero, and the new rows to allow for each old one."""


def _towards_zero(boxes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each box of the columns' ends, moved as near to zero as new rows may come.

    A column spread evenly from 0 to 1 holds no zero, yet `0.01/x` would be huge on some new row.
    Hill's index of the tail of `1/x` is 1 for such a column and near 0 for one that keeps its
    distance. It is squared to spare those in between, such as lognormal ones.
    """
    boxes, count = boxes.copy(), min(_TAIL, columns.shape[1] - 1)
    for side, sign in enumerate((1, -1)):
        chosen = (sign * columns > 0).all(axis=1) & (count > 0)
        least = np.partition(sign * columns[chosen], count, axis=1)[:, : count + 1]
        tail = np.log(least[:, -1:] / least[:, :-1]).sum(axis=1) / max(count, 1)
        nearest = least.min(axis=1) / _NEW_ROWS ** (np.minimum(tail, 1) ** 2)
        boxes[:, chosen, side] = sign * np.minimum(sign * boxes[:, chosen, side], nearest)
    return boxes


class Domain(NamedTuple):
    boxes: np.ndarray
    """The columns' ends with the margin, then without; each has a row for the spare column."""
    probes: np.ndarray
    """Packed rows unlike the training rows, on which predictions should stay plausible."""
    low: float
    high: float
    """The target's range, on the formula's scale."""
    extra: np.ndarray
    """For each column, the nodes beyond one that it takes to print, as in `missing(x)`."""
    sources: np.ndarray
    """For each column, a number that it shares with the other readings of the user's column."""
    is_yes_or_no: np.ndarray
    is_in_target_units: bool

    @classmethod
    def around(
        cls, problem: Problem, safe: np.ndarray, ranges: np.ndarray, random: np.random.Generator
    ) -> "Domain":
        """Half of the probes have one column a range outside; half mix two rows' values."""
        columns, y = problem.columns, problem.loss.link(problem.y)
        outside = columns[:, random.integers(len(y), size=_PROBES)]
        ends = np.clip(widened(columns, 1.0), safe[:, :1], safe[:, 1:])
        ends, safe = _towards_zero(np.array([ends, safe]), columns)
        ends = ends.ravel()
        pushed = np.arange(max(_PROBES, len(ends)))
        outside[pushed % len(ends) // 2, pushed % _PROBES] = ends[pushed % len(ends)]
        mixed = synthetic_rows(problem, _PROBES, random, is_near=False).columns
        boxes = np.zeros((2, len(columns) + 1, 2), np.float32)
        boxes[:, :-1] = safe, ranges
        leaves = list(map(Variable.of, problem.names))
        extra = np.array([leaf.size - 1 for leaf in leaves])
        sources = np.unique([leaf.name for leaf in leaves], return_inverse=True)[1]
        few = columns[:, :_KIND_ROWS]
        is_at_end = (few == ranges[:, :1]) | (few == ranges[:, 1:])
        return cls(
            boxes,
            pack(np.hstack([outside, mixed])),
            float(y.min()),
            float(y.max()),
            extra,
            np.append(sources, -1),
            np.append(is_at_end.all(axis=1), False),
            problem.loss.is_in_target_units,
        )

    def only(self, columns: np.ndarray) -> "Domain":
        """For a problem that has just these of the columns, in this order."""
        boxes = self.boxes.take(np.append(columns, -1), axis=1)
        return self._replace(
            boxes=boxes, probes=pack(self.probes[columns]), extra=self.extra[columns]
        )
