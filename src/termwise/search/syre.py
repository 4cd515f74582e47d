"""SyRe and SyReOP (Martinez-Gil and Chaves-Gonzalez, 2020): a genetic algorithm on infix strings.

A genome is a row of numbers in [0, 1). Its genes are operands and operators by turns; SyReOP
adds one gene for each operator, which says how tightly it binds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from termwise.engine.evaluation import Machine, assemble, pack, run
from termwise.engine.jit import device_function, inline, kernel
from termwise.engine.programs import CODES, CONSTANT, NODE, VARIABLE, put
from termwise.engine.randomness import below, new_stream, uniform
from termwise.engine.selection import tournament
from termwise.engine.simd import aligned
from termwise.errors import InputError
from termwise.problem import Problem, Progress
from termwise.validation import check_choice, check_number, check_whole

_BINDINGS = {"add": 2, "sub": 2, "mul": 3, "pdiv": 3, "pow": 4, "max": 1, "min": 1}
_OPERATORS = np.array([CODES[name] for name in _BINDINGS])
_USUAL = np.array(list(_BINDINGS.values()), np.float64)
_BATCH = 2_000_000
"""Members x rows between returns to Python, which reports progress and notices Ctrl-C."""


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's; `SyReRegressor` describes each."""

    n_genes: int = 15
    max_constants: int = 3
    population_size: int = 25
    generations: int = 20_000
    crossover: float = 0.7
    mutation: float = 0.15
    fitness: str = "pearson"
    cv: int | None = None
    evolve_precedence: bool = False

    def __post_init__(self) -> None:
        check_whole("n_genes", self.n_genes, 1, 199)
        if self.n_genes % 2 == 0:
            raise InputError("n_genes must be odd, since operands and operators alternate")
        check_whole("max_constants", self.max_constants, 0)
        check_whole("population_size", self.population_size, 2)
        check_whole("generations", self.generations, 1)
        check_number("crossover", self.crossover, 0, 1)
        check_number("mutation", self.mutation, 0, 1)
        check_choice("fitness", self.fitness, "pearson", "spearman")
        check_choice("evolve_precedence", self.evolve_precedence, True, False)
        if self.cv is not None:
            check_whole("cv", self.cv, 2)


class Reader(NamedTuple):
    """What turning a genome into a program takes."""

    columns: int
    max_constants: int
    program: np.ndarray
    """One node for each gene of the expression."""
    waiting: np.ndarray


class _Judge(NamedTuple):
    columns: np.ndarray
    y: np.ndarray
    """The target, or for Spearman its ranks within each fold."""
    weights: np.ndarray
    folds: np.ndarray
    """Where each fold's rows begin, and the last one's end."""
    ranked: bool
    machine: Machine
    values: np.ndarray
    order: np.ndarray


@kernel
def express(genome: np.ndarray, reader: Reader) -> None:
    """Write the genome's program, by the shunting-yard algorithm. Equal bindings go leftwards."""
    program, waiting = reader.program, reader.waiting
    genes = len(program)
    at = depth = constants = 0
    for k in range(0, genes, 2):
        column, part = divmod(genome[k] * (reader.columns + 1), 1.0)
        if column < reader.columns:
            at = put(program, at, VARIABLE, int(column), 0.0)
        elif constants < reader.max_constants:
            at, constants = put(program, at, CONSTANT, 0, 2 * part - 1), constants + 1
        else:
            at = put(program, at, VARIABLE, int(part * reader.columns), 0.0)
        last = k + 1 == genes
        rescaled_to = 0 if last else int(genome[k + 1] * len(_OPERATORS))
        while depth:
            before = waiting[depth - 1]
            if len(genome) > genes:
                tighter = genome[genes + rescaled_to] > genome[genes + before]
            else:
                tighter = _USUAL[rescaled_to] > _USUAL[before]
            if tighter and not last:
                break
            at, depth = put(program, at, _OPERATORS[before], 0, 0.0), depth - 1
        waiting[depth] = rescaled_to
        depth += 1


@kernel
def rank(values: np.ndarray, order: np.ndarray) -> None:
    """Replace finite values by their ranks; ties share their average rank."""
    count = len(values)
    for k in range(count):
        order[k] = k
    gap = count
    while gap > 1:  # Shell's sort, which needs no memory.
        gap = max(gap * 5 // 13, 1)
        for k in range(gap, count):
            moved, at = order[k], k
            while at >= gap and values[order[at - gap]] > values[moved]:
                order[at] = order[at - gap]
                at -= gap
            order[at] = moved
    start = 0
    while start < count:
        stop = start + 1
        while stop < count and values[order[stop]] == values[order[start]]:
            stop += 1
        for k in range(start, stop):
            values[order[k]] = (start + stop + 1) / 2
        start = stop


@inline
def _correlation(f: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    """NaN if a value is not finite, and 0 if they differ by float32 rounding alone."""
    total = sf = sy = sff = syy = sfy = 0.0
    for k in range(len(f)):
        a, b, w = np.float64(f[k]) - f[0], y[k] - y[0], weights[k]
        total, sf, sy = total + w, sf + w * a, sy + w * b
        sff, syy, sfy = sff + w * a * a, syy + w * b * b, sfy + w * a * b
    sff, syy = sff - sf * sf / total, syy - sy * sy / total
    if sff <= 1e-10 * total * f[0] * f[0] or syy <= 0:
        return 0.0
    return (sfy - sf * sy / total) / np.sqrt(sff * syy)


@device_function
def _loss(genome: np.ndarray, reader: Reader, judge: _Judge) -> float:
    """Minus the mean correlation over the folds; infinite if the formula is undefined on a row."""
    express(genome, reader)
    count = assemble(reader.program, len(reader.program), judge.machine)
    run(judge.machine, count, judge.columns, 0, judge.columns.shape[1], judge.values)
    loss = 0.0
    for fold in range(len(judge.folds) - 1):
        start, stop = judge.folds[fold], judge.folds[fold + 1]
        f, y, weights = judge.values[start:stop], judge.y[start:stop], judge.weights[start:stop]
        correlation = _correlation(f, y, weights)
        if np.isnan(correlation):
            return np.inf
        if judge.ranked and correlation != 0:
            rank(f, judge.order)
            correlation = _correlation(f, y, weights)
        loss -= correlation
    return loss / (len(judge.folds) - 1)


class _Breed(NamedTuple):
    genomes: np.ndarray
    """Two populations, which take turns as parents and children. Each one's first is its elite."""
    losses: np.ndarray
    crossover: float
    mutation: float
    stream: np.ndarray


@kernel
def _evolve(
    breed: _Breed, reader: Reader, judge: _Judge, first: int, last: int, history: np.ndarray
) -> None:
    """Run generations `first:last`, noting each one's best loss."""
    stream = breed.stream
    for generation in range(first, last):
        now = generation % 2
        parents, children = breed.genomes[1 - now], breed.genomes[now]
        before, losses = breed.losses[1 - now], breed.losses[now]
        elite = best = 0
        for member in range(len(before)):
            elite = member if before[member] < before[elite] else elite
        for member in range(len(children)):
            child, changed = children[member], generation == 0
            mother = tournament(before, 2, stream) if member and generation else member + elite
            father = tournament(before, 2, stream)
            varied = member > 0 and generation > 0
            crossed = varied and uniform(stream) < breed.crossover
            for k in range(len(child)):
                child[k] = parents[father if crossed and below(stream, 2) else mother, k]
                if varied and uniform(stream) < breed.mutation:
                    child[k] = uniform(stream)
                changed |= child[k] != parents[mother, k]
            losses[member] = _loss(child, reader, judge) if changed else before[mother]
            best = member if losses[member] < losses[best] else best
        history[generation] = losses[best]


def search(
    problem: Problem, settings: Settings, seed: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The fittest program, and the best fitness in each generation."""
    random, rows = np.random.default_rng(seed), len(problem.y)
    if rows < 3 * (settings.cv or 1):
        raise InputError(f"cv={settings.cv} needs 3 rows in each fold, and there are {rows} in all")
    problem = problem.rows(random.permutation(rows))
    folds = np.linspace(0, rows, (settings.cv or 1) + 1).astype(np.int64)
    y, order, ranked = problem.y.copy(), np.zeros(rows, np.int64), settings.fitness == "spearman"
    for fold in np.split(y, folds[1:-1]) if ranked else ():
        rank(fold, order)
    columns, genes = pack(problem.columns), settings.n_genes
    values = aligned(columns.shape[1])
    judge = _Judge(columns, y, problem.weights, folds, ranked, Machine.sized(genes), values, order)
    reader = Reader(
        len(columns), settings.max_constants, np.zeros(genes, NODE), np.zeros(genes, np.int64)
    )
    members, length = settings.population_size, genes + len(_OPERATORS) * settings.evolve_precedence
    genomes = random.random((2, members, length))
    # min(x0, x0, ...) is defined on any data, so some member always is.
    genomes[:, 0, 0:genes:2], genomes[:, 0, 1:genes:2] = 0.0, 0.99
    stream = new_stream(int(random.integers(2**63)))
    breed = _Breed(
        genomes, np.zeros((2, members)), float(settings.crossover), float(settings.mutation), stream
    )
    history, batch = np.zeros(settings.generations), _BATCH // (members * rows) + 1
    for first in range(0, len(history), batch):
        progress(first / len(history))
        _evolve(breed, reader, judge, first, min(first + batch, len(history)), history)
    final = (len(history) - 1) % 2
    express(genomes[final, breed.losses[final].argmin()], reader)
    return reader.program, -history
