"""Three classes or more: a log-odds formula for each, against the commonest.

Among the rows of the first k classes, the k-th has the log-odds `f_k - log(sum(exp(f_j)))` over
the earlier ones. So the formulas are sought one by one, as two-class problems with an offset, and
then their constants are fitted in turn on all the rows.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from termwise.data.dataset import Dataset
from termwise.fitting.postprocess import Postprocessor
from termwise.formula import Formula
from termwise.model import Member
from termwise.problem import Problem
from termwise.runtime.budget import Budget
from termwise.search.annealing import Hyperparameters
from termwise.search.constraints import Constraints
from termwise.selection.pareto import largest_within, pareto_front

Seek = Callable[[int, Problem, np.ndarray | None], tuple[Formula, list[Formula]]]
_ZERO = Formula.parse("0")
_CYCLES, _ITERATIONS = 2, 4
"""How often each class's constants are refitted in turn, and for how long."""


def _against(problem: Problem, chosen: int, rivals: list[Formula]) -> Problem:
    logits = [rival.evaluate(problem.by_name) for rival in rivals]
    offsets = -np.logaddexp.reduce(logits, axis=0)
    return replace(problem, y=(problem.y == chosen).astype(float), offsets=offsets)


def _jointly(
    data: Dataset, constraints: Constraints, formulas: dict[int, Formula], cycles: int
) -> Member:
    formulas = dict(formulas)
    for k in list(formulas)[1:] * cycles:
        rivals = [formula for j, formula in formulas.items() if j != k]
        problem = _against(data.problem, k, rivals).under(data.objective)
        postprocessor = Postprocessor(constraints, problem, data.examples)
        formulas[k] = postprocessor.finish(formulas[k], _ITERATIONS) or formulas[k]
    return data.member(*(formulas[k] for k in sorted(formulas)))


def fit_each(
    data: Dataset, constraints: Constraints, budget: Budget, seek: Seek
) -> tuple[Member, list[Member]]:
    shares = np.bincount(data.problem.y.astype(int), data.problem.weights, len(data.classes))
    first, *others = np.argsort(-shares, kind="stable").tolist()
    chosen, fronts = {first: _ZERO}, {first: [_ZERO]}
    for k in others:
        budget.renew()
        part = data.rows(np.isin(data.problem.y, [*chosen, k]))
        groups = part.groups if part.groups is not None and part.groups.max() else None
        chosen[k], fronts[k] = seek(k, _against(part.problem, k, list(chosen.values())), groups)
    # On a small table the formulas follow a teacher; refitted to the labels, they would overfit.
    cycles = _CYCLES if len(data.problem.y) > Hyperparameters().ensemble_rows else 0
    default = _jointly(data, constraints, chosen, cycles)
    members, size = [], default.size
    while size > 1:
        size = size * 2 // 3
        within = {k: largest_within(front, size) for k, front in fronts.items()}
        # These were sought beside larger formulas for the other classes, so they need the refit.
        cycles = 6 * _CYCLES if size == 1 else 0 if budget.is_exhausted() else _CYCLES
        members.append(_jointly(data, constraints, within, cycles))
    return pareto_front(default, members, insist=True)
