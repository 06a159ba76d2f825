"""What a search is given, and what it learns about each candidate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Design = dict[str, Any]
Genes = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """Try ``design``, but give up if its early score is below ``bar``."""

    design: Design
    bar: float


@dataclass(frozen=True)
class Outcome:
    """``state`` is ``finished``, ``cut`` (early, as hopeless), ``failed`` or ``lost`` (its worker).

    ``fitness`` lies between 0 and 1, and ``loss`` breaks its ties. ``early`` is the score that
    was held against the bar, and ``seconds`` the processor time used.
    """

    state: str
    fitness: float | None = None
    loss: float | None = None
    early: float | None = None
    seconds: float = 0.0
    reason: str = ""

    @property
    def rank(self) -> float:
        """What selection maximises: any finished candidate beats any that was cut."""
        if self.fitness is None:
            return -2.0
        return self.fitness - 1e-6 * min(self.loss or 0.0, 100) - (self.state != "finished")


Evaluate = Callable[[Task], Outcome]


@dataclass(frozen=True)
class SearchSpace:
    """``genes`` maps gene names to Optuna distributions.

    ``express`` turns genes into a design, or None if it is impossible or too large. ``cost``
    orders designs by the time they take. ``starts`` are genes for the first generation, and may
    leave some to chance. An early score below ``floor`` is hopeless whatever the others reach.
    """

    genes: Mapping[str, Any]
    express: Callable[[Genes], Design | None]
    cost: Callable[[Design], float]
    starts: Sequence[Genes] = ()
    floor: float = 0.0
