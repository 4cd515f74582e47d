"""SGP-DT's options. The defaults are the paper's; `SGPDTRegressor` describes each."""

from dataclasses import dataclass

from termwise.engine.variation import MAX_DEPTH
from termwise.validation import check_choice, check_number, check_whole


@dataclass(frozen=True)
class Settings:
    n_external: int = 20
    n_internal: int = 50
    population_size: int = 1000
    init_depth: int = 4
    mutation_depth: int = 5
    leaf_bias: float = 0.7
    elitism: int = 1
    selection: str = "tournament"
    tournament_size: int = 10
    fitness: str = "variance"
    min_max: bool = True
    validation_fraction: float = 0.1
    window: int = 20

    def __post_init__(self) -> None:
        for name in ("n_external", "n_internal", "tournament_size", "window"):
            check_whole(name, getattr(self, name), 1)
        check_whole("population_size", self.population_size, 2)
        check_whole("init_depth", self.init_depth, 2, MAX_DEPTH)
        check_whole("mutation_depth", self.mutation_depth, 1, MAX_DEPTH)
        check_whole("elitism", self.elitism, 0, self.population_size - 1)
        check_number("leaf_bias", self.leaf_bias, 0, 1)
        check_number("validation_fraction", self.validation_fraction, 0, 0.9)
        check_choice("selection", self.selection, "tournament", "lexicase")
        check_choice("fitness", self.fitness, "variance", "mse")
        check_choice("min_max", self.min_max, True, False)

    @property
    def operators(self) -> tuple[str, ...]:
        return ("add", "sub", "mul", "pdiv") + ("min", "max") * self.min_max
