"""One entry on a model's front."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from termwise.errors import InputError
from termwise.formula import Formula
from termwise.model.calibration import Calibration
from termwise.model.contributions import Importance
from termwise.model.figures import figure, with_error
from termwise.model.file import field, items


def only(formulas: Sequence[Formula]) -> Formula:
    if len(formulas) > 1:
        raise InputError("this model has a formula for each class; see its formulas")
    return formulas[0]


class Estimate(NamedTuple):
    """A constant, and its standard error if it can be told apart from the others."""

    value: float
    standard_error: float | None

    def __str__(self) -> str:
        if self.standard_error is None:
            return (
                f"{figure(self.value, 10)}, which these data cannot tell apart from other constants"
            )
        return with_error(self.value, self.standard_error)


class Member(NamedTuple):
    """Formulas, with their error under the model's loss and what matters in them, in training."""

    formulas: tuple[Formula, ...]
    error: float
    importance: Importance
    constants: tuple[Estimate, ...] = ()
    calibration: Calibration | None = None

    @property
    def formula(self) -> Formula:
        return only(self.formulas)

    @property
    def size(self) -> int:
        """That of the largest formula."""
        return max(formula.size for formula in self.formulas)

    def to_record(self) -> dict[str, Any]:
        record = {"formulas": list(map(str, self.formulas)), "error": self.error}
        terms, columns, inner_terms = self.importance
        record |= {"terms": terms, "columns": columns}
        record |= {"inner_terms": dict(inner_terms)} if inner_terms else {}
        record |= {"constants": [c._asdict() for c in self.constants]} if self.constants else {}
        return record | ({"calibration": self.calibration._asdict()} if self.calibration else {})

    @classmethod
    def from_record(cls, record: Any, formulas: Callable[[Any], tuple[Formula, ...]]) -> "Member":
        def amounts(key: str) -> dict[str, float]:
            return {name: field(record[key], name, float) for name in field(record, key, dict)}

        def estimate(entry: dict) -> Estimate:
            is_known = entry.get("standard_error") is not None
            error = field(entry, "standard_error", float) if is_known else None
            return Estimate(field(entry, "value", float), error)

        return cls(
            formulas(record),
            field(record, "error", float),
            Importance(
                amounts("terms"),
                amounts("columns"),
                amounts("inner_terms") if "inner_terms" in record else {},
            ),
            tuple(map(estimate, items(record, "constants", dict) if "constants" in record else ())),
            Calibration.from_record(record["calibration"]) if "calibration" in record else None,
        )
