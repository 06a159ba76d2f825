"""What every step of a recipe can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

from rotorkit.data.checks import refuse
from rotorkit.data.history import logged
from rotorkit.data.model import Step
from rotorkit.data.samples import AnyRows, Samples

_LEAST_BANDWIDTH = 0.9  # of the recipe's; features use the lower 0.8 of it


@dataclass(frozen=True)
class RecipeStep(ABC):
    """A step with every setting resolved, so that applying it again gives the same rows.

    Its fields are the ``parameters`` that files store under its ``name``. A field that is still at
    a default of None is not stored. One with ``compare=False`` does not change the form of a row.
    """

    name: ClassVar[str]

    @abstractmethod
    def apply(self, rows: Any) -> Samples:
        """The rows of the next stage. Nothing is computed until they are read."""

    @property
    def reads_orders(self) -> bool:
        """Whether the step looks for multiples of the shaft's speed, which must then be steady."""
        return False

    @property
    def stored(self) -> Step:
        values = ((f, getattr(self, f.name)) for f in fields(self) if f.repr)
        parameters = {f.name: v for f, v in values if v is not None or f.default is not None}
        return Step(self.name, parameters)

    def fits(self, wanted: "RecipeStep") -> bool:
        """Whether rows made by this step can stand in for those of ``wanted``."""
        return self == wanted

    def check(self, rows: AnyRows) -> None:  # noqa: B027 - most steps have nothing to check
        """Refuse rows that cannot serve a recipe which starts with this step."""

    def made(self, rows: Samples, **changes: Any) -> Samples:
        """``rows`` with these changes, and with this step in their recipe and history."""
        step = self.stored
        history = logged(self.name, rows, **step.parameters)
        return replace(rows, recipe=(*rows.recipe, step), history=history, **changes)


def need_bandwidth(rows: AnyRows, needed_hz: float) -> None:
    """Refuse rows that lack frequencies which the recipe's own recordings had."""
    have = rows.meta["bandwidth_hz"]
    refuse(
        rows,
        have < _LEAST_BANDWIDTH * needed_hz,
        f"holds frequencies up to {have.min():g} Hz, and the model uses {needed_hz:g} Hz; record "
        f"at {2 * needed_hz:g} Hz or more, or train after `segment` with "
        f"`resample={2 * have.min():g}`",
    )
