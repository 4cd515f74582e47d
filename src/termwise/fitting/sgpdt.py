"""Fits a Model by SGP-DT."""

from dataclasses import dataclass

import numpy as np

from termwise.data.dataset import Dataset
from termwise.formula import Formula
from termwise.model import Model
from termwise.runtime.resources import Resources
from termwise.search.rescaling import Rescaling
from termwise.search.sgpdt.chain import Run, search
from termwise.search.sgpdt.settings import Settings


@dataclass(frozen=True)
class History:
    """A run, in the user's units."""

    run: Run
    rescaling: Rescaling

    def formula(self, generation: int) -> Formula:
        """The chain that ends at this generation."""
        return self.rescaling.restore(self.run.chain(generation))

    def table(self) -> dict[str, np.ndarray]:
        models = self.run.models
        external, internal = np.divmod(np.arange(len(models)), self.run.settings.n_internal)
        errors = np.maximum([(m.train_mse, m.validation_mse) for m in models], 0)
        train, validation = self.rescaling.target.scale * np.sqrt(errors).T
        return {
            "external": external,
            "internal": internal,
            "work": np.array(self.run.work),
            "train_rmse": train,
            "validation_rmse": validation,
        }


def fit_sgpdt(data: Dataset, settings: Settings, resources: Resources) -> tuple[Model, History]:
    rescaling = Rescaling.of(data.problem)
    problem = rescaling.problem(data.problem)
    run = search(
        problem, settings, resources.seed, resources.threads, resources.device, resources.progress
    )
    history = History(run, rescaling)
    member = data.member(history.formula(run.chosen))
    return data.model("sgp-dt", member, [member]), history
