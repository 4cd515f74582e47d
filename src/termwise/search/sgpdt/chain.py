"""SGP-DT's outer loop: the dynamic targets, and the choice of the final chain, in float64."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from termwise.engine.scoring import FLAT
from termwise.formula import Formula
from termwise.formula.tree import Constant, Tree, compute
from termwise.problem import Problem, Progress
from termwise.runtime.executors import ThreadExecutor
from termwise.search.sgpdt.evolution import Evolution
from termwise.search.sgpdt.settings import Settings


class PartialModel(NamedTuple):
    """A generation's best program, linearly scaled, and how the chain does when it ends there."""

    offset: float
    slope: float
    tree: Tree
    train_mse: float
    validation_mse: float


@dataclass(frozen=True)
class Run:
    """Everything that a fit saw, generation by generation."""

    models: list[PartialModel]
    work: list[int]
    """Nodes x training rows scored so far."""
    settings: Settings

    def chain(self, generation: int) -> Formula:
        """The sum of the finished external iterations' models and this generation's."""
        step = self.settings.n_internal
        links = [*self.models[step - 1 : generation : step], self.models[generation]]
        tree: Tree = (Constant(math.fsum(link.offset for link in links)),)
        for link in links:
            if link.slope:
                sign = "add" if link.slope > 0 else "sub"
                tree += (Constant(abs(link.slope)), *link.tree, "mul", sign)
        return Formula(tree)

    @property
    def chosen(self) -> int:
        """The generation with the least error in the window whose mean error is least."""
        errors = np.array([model.validation_mse for model in self.models])
        errors[np.isnan(errors)] = np.inf
        window = min(self.settings.window, len(errors))
        windows = np.lib.stride_tricks.sliding_window_view(errors, window)
        start = int(windows.mean(axis=1).argmin())
        return start + int(windows[start].argmin())


class _Residual:
    """The dynamic target, on the training rows and then the validation rows."""

    def __init__(self, problem: Problem, training: int, fitness: str) -> None:
        self.problem, self.values, self.fitness = problem, problem.y, fitness
        self.rounding = 1e-14 * np.abs(problem.y).max()
        self.train = slice(training)
        self.validation = slice(training, None) if training < len(problem.y) else self.train
        self.shares = np.empty(len(problem.y))
        for rows in (self.train, self.validation):
            self.shares[rows] = problem.weights[rows] / problem.weights[rows].sum()

    def mean(self, values: np.ndarray, rows: slice) -> float:
        return float(np.einsum("i,i", self.shares[rows], values[rows]))

    def fit(self, tree: Tree) -> tuple[PartialModel, np.ndarray]:
        """The tree scaled to the target, and the errors that it leaves."""
        f = np.broadcast_to(compute(tree, np, self.problem.by_name), self.values.shape)
        centre = self.mean(f, self.train)
        f = f - centre
        variance = self.mean(f * f, self.train)
        offset, slope = self.mean(self.values, self.train), 0.0
        errors = self.values - offset
        if (FLAT * centre) ** 2 / 2 < variance < math.inf and np.ptp(errors) > self.rounding:
            slope = self.mean(f * errors, self.train) / variance
            errors -= slope * f
            offset -= slope * centre
        squares = errors * errors
        train_mse = self.mean(squares, self.train)
        if self.fitness == "variance":
            train_mse -= self.mean(errors, self.train) ** 2
        model = PartialModel(offset, slope, tree, train_mse, self.mean(squares, self.validation))
        return model, errors


def search(
    problem: Problem, settings: Settings, seed: int, threads: int, device: str, progress: Progress
) -> Run:
    random = np.random.default_rng(seed)
    rows = len(problem.y)
    training = max(rows - math.ceil(settings.validation_fraction * rows), 2)
    problem = problem.rows(random.permutation(rows))
    residual = _Residual(problem, training, settings.fitness)
    run, work = Run([], [], settings), 0
    with ThreadExecutor(threads) as executor, np.errstate(all="ignore"):
        evolution = Evolution(problem.rows(np.arange(training)), settings, executor, device)
        for _ in range(settings.n_external):
            last = b""
            for program, nodes in evolution.champions(residual.values[:training], random):
                if program.tobytes() != last:
                    last = program.tobytes()
                    model, errors = residual.fit(problem.formula(program).tree)
                work += nodes * training
                run.models.append(model)
                run.work.append(work)
                progress(len(run.models) / (settings.n_external * settings.n_internal))
            residual.values = errors
    return run
