"""Three classes or more: a log-odds formula for each, against the commonest.

Among the rows of the first k classes, the k-th has the log-odds `f_k - log(sum(exp(f_j)))` over
the earlier ones. So the formulas are sought one by one, as two-class problems with an offset, and
then their constants are fitted in turn on all the rows.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from termwise.fitting.postprocess import Postprocessor
from termwise.formula import Formula
from termwise.model import Member
from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.search.annealing.hyperparameters import HYPERPARAMETERS
from termwise.search.constraints import Constraints
from termwise.selection.pareto import assemble, largest_within

Seek = Callable[[int, Problem, np.ndarray | None], tuple[Formula, list[Formula]]]
_ZERO = Formula.parse("0")
_CYCLES = 2


def _against(problem: Problem, chosen: int, rivals: list[Formula]) -> Problem:
    logits = [rival.evaluate(problem.by_name) for rival in rivals]
    offsets = -np.logaddexp.reduce(logits, axis=0)
    return replace(problem, y=(problem.y == chosen).astype(float), offsets=offsets)


def _jointly(constraints: Constraints, formulas: dict[int, Formula], cycles: int) -> Member:
    data, formulas = constraints.data, dict(formulas)
    for k in list(formulas)[1:] * cycles:
        rivals = [formula for j, formula in formulas.items() if j != k]
        postprocessor = Postprocessor(
            constraints, data.objective.apply_to(_against(data.problem, k, rivals))
        )
        formulas[k] = postprocessor.finish(formulas[k], 4) or formulas[k]
    return data.member(*(formulas[k] for k in sorted(formulas)))


def fit_each(constraints: Constraints, budget: Budget, seek: Seek) -> tuple[Member, list[Member]]:
    data = constraints.data
    shares = np.bincount(data.problem.y.astype(int), data.problem.weights, len(data.classes))
    first, *others = np.argsort(-shares, kind="stable").tolist()
    chosen, fronts = {first: _ZERO}, {first: [_ZERO]}
    for k in others:
        budget.renew()
        part = data.rows(np.isin(data.problem.y, [*chosen, k]))
        groups = part.groups if part.groups is not None and part.groups.max() else None
        chosen[k], fronts[k] = seek(k, _against(part.problem, k, list(chosen.values())), groups)
    # On a small table the formulas follow a teacher; refitted to the labels, they would overfit.
    cycles = _CYCLES * (len(data.problem.y) > HYPERPARAMETERS.panel_rows)
    default = _jointly(constraints, chosen, cycles)
    members, size = [], default.size
    while size > 1:
        size = size * 2 // 3
        within = {k: largest_within(front, size) for k, front in fronts.items()}
        # These were sought beside larger formulas for the other classes, so they need the refit.
        cycles = 6 * _CYCLES if size == 1 else _CYCLES * (not budget.is_exhausted())
        members.append(_jointly(constraints, within, cycles))
    return assemble(default, members, insist=True)
