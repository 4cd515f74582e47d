"""A search method by name, with its options, which are checked before any data is read."""

from dataclasses import dataclass, replace
from typing import Any

from termwise.data.dataset import Dataset
from termwise.errors import InputError
from termwise.losses import Objective
from termwise.model import Model
from termwise.runtime.resources import Resources, progress_bar
from termwise.search.settings import Settings


@dataclass
class MethodRunner:
    method: str
    options: dict[str, Any]
    """Those of the default search that the user gave."""
    resources: Resources
    earlier: Model | None = None
    interrupted: bool = False

    def __post_init__(self) -> None:
        given = {
            "warm_start": self.earlier,
            "checkpoint": self.resources.checkpoint,
            "scheduler": self.resources.scheduler,
            "device": self.resources.device != "cpu" and self.method != "sgp-dt",
        }
        self._refuse([*self.options, *(name for name, value in given.items() if value)])
        self.settings = Settings(**self.options)

    def _refuse(self, options: list[str]) -> None:
        if options and self.method != "termwise":
            spellings = {"monotonic_cst": "rising or --falling", "guesses": "guess"}
            option = spellings.get(options[0], options[0].replace("_", "-"))
            raise InputError(f"--{option} does not apply to --method {self.method}")

    def fit(self, data: Dataset, label: str) -> Model:
        if data.objective != Objective() and self.method != "termwise":
            raise InputError(f"--method {self.method} fits numbers by their squared error only")
        with progress_bar(label) as progress:
            resources = replace(self.resources, progress=progress)
            if self.method == "sgp-dt":
                from termwise.fitting.sgpdt import fit_sgpdt
                from termwise.search.sgpdt.settings import Settings

                return fit_sgpdt(data, Settings(), resources)[0]
            if self.method != "termwise":
                from termwise.fitting.syre import fit_syre
                from termwise.search import syre

                settings = syre.Settings(evolve_precedence=self.method == "syre-op")
                return fit_syre(data, settings, resources)[0]
            from termwise.fitting.pipeline import fit_default

            model, budget = fit_default(data, self.settings, resources, earlier=self.earlier)
        self.interrupted = budget.interrupted
        return model

    def refit(self, data: Dataset) -> Model:
        """On fewer rows. An earlier model may have seen the others, so it is not used."""
        self.resources, self.earlier = replace(self.resources, checkpoint=None), None
        return self.fit(data, "Fitting again without the held-out rows")
