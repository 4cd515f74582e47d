"""SimilarityModel: from two texts to a score, a formula and the reasons."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.model import Model
from termwise.model.file import field, opened, write_document
from termwise.similarity.explanation import Explanation, find_matches
from termwise.similarity.formulas import Formulas
from termwise.similarity.measures import contrasts
from termwise.similarity.measures.catalogue import CATALOGUE, SURFACE
from termwise.similarity.measures.units import Units
from termwise.similarity.measuring import Measures, Plan, compute, plan
from termwise.similarity.pairs import Pairs
from termwise.similarity.taxonomy import Location, open_taxonomy
from termwise.similarity.words import bare_words, split
from termwise.tables.table import Table, as_column, format_names

if TYPE_CHECKING:
    from termwise.problem import Problem
    from termwise.similarity.training import Trainer
    from termwise.similarity.validation import Correlation


class SimilarityModel:
    """Learns a short formula over similarity measures from scored pairs of texts.

    Parameters
    ----------
    max_size : int
        The most nodes in the formula.
    method : "termwise", "syre" or "syre-op"
    measures : list or dict, optional
        Built-in measures' names, names of columns of the pairs, and functions of two texts.
        The default is `MEASURES`.
    taxonomy : "wordnet" or a path
    n_jobs, random_state : int
    """

    def __init__(
        self,
        *,
        max_size: int = 30,
        method: str = "termwise",
        measures: Measures = None,
        taxonomy: Location = "wordnet",
        n_jobs: int | None = -1,
        random_state: int = 0,
    ) -> None:
        self.max_size, self.method = max_size, method
        self.measures, self.taxonomy = measures, taxonomy
        self.n_jobs, self.random_state = n_jobs, random_state
        self._fitted: Formulas | None = None

    @property
    def _formulas(self) -> Formulas:
        if self._fitted is None:
            raise InputError("this SimilarityModel is not fitted; call fit first")
        return self._fitted

    @property
    def model_(self) -> Model:
        """The formula and its clip to the scale of the scores, as a function of measure values."""
        return self._formulas.main

    @property
    def formula_(self) -> Formula:
        return self.model_.formula

    @property
    def fallback_(self) -> Formula:
        """The formula for pairs with a text that the taxonomy does not know."""
        return self._formulas.fallback

    def _prepare(self, pairs: Pairs, scores: Any, weights: Any) -> tuple["Trainer", "Problem"]:
        from termwise.runtime.resources import Resources
        from termwise.similarity.training import MIN_PAIRS, Trainer, problem_of

        trainer = Trainer(self.method, self.max_size, Resources(self.random_state, self.n_jobs))
        rows = pairs.table.rows
        weights = np.ones(rows) if weights is None else weights
        given = Table(("scores", "sample_weight"), (as_column(scores), as_column(weights)), rows)
        scores, weights = (pairs.pick(given, name) for name in given.names)
        if len(pairs) < MIN_PAIRS:
            raise InputError(f"too few pairs: a fit needs {MIN_PAIRS}, and there are {len(pairs)}")
        if np.ptp(scores) == 0:
            raise InputError(
                f"the scores are constant (all {scores[0]:g}), so there is nothing to learn"
            )
        if weights.min() <= 0:
            raise InputError("every sample_weight must be positive")
        if not (planned := plan(self.measures)):
            raise InputError("there are no measures")
        values = compute(pairs, dict.fromkeys(SURFACE) | planned, self.taxonomy)
        return trainer, problem_of(values, scores, weights)

    def fit(self, pairs: Any, scores: Any, sample_weight: Any = None) -> Self:
        """`pairs` is two columns of text. Higher scores mean more alike."""
        trainer, problem = self._prepare(Pairs.of(pairs), scores, sample_weight)
        self._fitted = trainer(problem, list(plan(self.measures)))
        return self

    def validate(self, pairs: Any, scores: Any) -> dict[str, dict[str, "Correlation"]]:
        """Held-out Pearson and Spearman, of predictions pooled over five separate fits.

        Beside the formula's stand those of the best single measure and of a linear fit, each
        chosen within the training folds. The model itself is not changed.
        """
        from termwise.similarity import validation

        texts = Pairs.of(pairs)
        trainer, problem = self._prepare(texts, scores, None)
        names, identities = list(plan(self.measures)), texts.identities()
        folds = validation.assign_folds(identities, self.random_state)
        planned = problem.only(names)

        def formula(train: "Problem", test: "Problem") -> np.ndarray:
            return trainer(train, names).scores(test.by_name, np.zeros(len(test.y), bool))

        ours = validation.cross_predict(formula, problem, folds)
        predictions = {
            "formula": np.where(np.equal(*identities.T), problem.y.max(), ours),
            "best single measure": validation.cross_predict(validation.best_single, planned, folds),
            "linear fit": validation.cross_predict(validation.linear, planned, folds),
        }
        return {
            label: {
                name: validation.correlate(predicted, problem.y, ranked=name == "Spearman")
                for name in ("Pearson", "Spearman")
            }
            for label, predicted in predictions.items()
        }

    def _needed(self) -> Plan:
        """The formulas' measures, and one that tells whether the taxonomy knows both texts."""
        planned = plan(self.measures)
        witness = ["path"] * any(name in CATALOGUE and name not in SURFACE for name in planned)
        return {name: planned.get(name) for name in (*self._formulas.variables, *witness)}

    def _score(self, pairs: Pairs) -> tuple[dict[str, np.ndarray], np.ndarray]:
        values = compute(pairs, self._needed(), self.taxonomy)
        return values, self._formulas.scores(values, np.equal(*pairs.identities().T))

    def predict(self, pairs: Any) -> np.ndarray:
        """Each pair's score: symmetric, finite, and within the scale of the training scores.

        A row with an empty text gets NaN.
        """
        texts = Pairs.of(pairs, self._formulas.split)
        return texts.spread(self._score(texts)[1])

    def explain(self, left: str, right: str, **columns: float) -> Explanation:
        """One pair's score, senses, measures and arithmetic. Give measure columns by name."""
        pairs = Pairs.of({"left": [left], "right": [right], **columns}, self._formulas.split)
        arrays, (score,) = self._score(pairs)
        values = {name: float(array[0]) for name, array in arrays.items()}
        units = Units(pairs.words, pairs.numbers, open_taxonomy(self.taxonomy, pairs.split))
        formula, remark = self.formula_, ""
        if not self._formulas.main_applies(arrays).all():
            formula, remark = (
                self.fallback_,
                "This is the fallback formula; the main one has no value. ",
            )
        if np.equal(*pairs.identities()[0]):
            remark += "Identical texts get the top of the scale."
        elif not np.isclose(formula.evaluate(values), score):
            remark += "The score is that value, clipped to the scale."
        used = {name: values[name] for name in formula.variables}
        limits, matches = self._formulas.limits, find_matches(units, formula)
        found = {
            name: contrasts.find(name, units)[0] for name in contrasts.FINDERS if used.get(name)
        }
        return Explanation(
            left,
            right,
            float(score),
            limits,
            formula,
            used,
            matches,
            units.unknown,
            remark.strip(),
            found,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. A measure's function is saved by name only."""
        named = str(self.taxonomy).lower() == "wordnet"
        similarity = {
            "taxonomy": "wordnet" if named else str(Path(self.taxonomy).resolve()),
            "fallback": str(self.fallback_),
            "functions": [name for name, function in self._needed().items() if function],
            "symbols": self._formulas.split is split,
        }
        write_document(Path(path), self.model_.to_document() | {"similarity": similarity})

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], measures: Measures = (), taxonomy: Location | None = None
    ) -> Self:
        """Open a saved model. Give its own functions again, and the taxonomy if that has moved."""
        with opened(Path(path)) as document:
            if "similarity" not in document:
                raise InputError("it is a model of a table, not of similarity")
            saved, main = document["similarity"], Model.from_document(document)
            if main.limits is None:
                raise InputError("it is damaged: it has no scale")
            fallback, given = Formula.parse(field(saved, "fallback", str)), plan(measures or ())
            if lost := [
                str(name) for name in field(saved, "functions", list) if not given.get(str(name))
            ]:
                raise InputError(f"it needs the measure {format_names(lost)} to be supplied again")
            planned = dict.fromkeys(main.names) | given
            model = cls(measures=planned, taxonomy=taxonomy or field(saved, "taxonomy", str))
            symbols = "symbols" in saved and field(saved, "symbols", bool)
        model._fitted = Formulas(main, fallback, split if symbols else bare_words)
        return model

    @classmethod
    def pretrained(cls, taxonomy: Location = "wordnet") -> Self:
        """A formula for general English words and sentences, on a scale of 0 to 1."""
        return cls.load(Path(__file__).with_name("pretrained.json"), taxonomy=taxonomy)
