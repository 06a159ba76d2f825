"""The table of faults. A new fault takes one module here and one line in ``FAULTS``."""

from collections.abc import Callable
from dataclasses import dataclass

from rotorkit.physics.faults import bearing, crack, looseness, misalignment, rub, unbalance, whirl
from rotorkit.physics.rig import Rig
from rotorkit.physics.scene import Effect, Scene

HEALTHY = "healthy"


@dataclass(frozen=True)
class Fault:
    """``effect(scene, severity)``, with the unit of the severity and its default values.

    ``fastest_hz`` is a frequency that the integrator must resolve for this fault, and
    ``settle_revs`` the turns that the fault takes to build up.
    """

    effect: Callable[[Scene, float], Effect]
    unit: str
    severities: tuple[float, ...]
    fastest_hz: Callable[[Rig], float] = lambda rig: 0
    settle_revs: float = 0


FAULTS = {
    "crack": Fault(crack.open_crack, "mm", (1, 2, 3, 4, 5)),
    "breathing-crack": Fault(crack.breathing_crack, "mm", (1, 2, 3, 4, 5)),
    "unbalance": Fault(unbalance.added_mass, "g", (1, 2, 4)),
    "misalignment": Fault(misalignment.parallel, "mm", (0.1, 0.2, 0.4)),
    "angular-misalignment": Fault(misalignment.angular, "deg", (0.25, 0.5, 1)),
    "rub": Fault(rub.point_rub, "um", (1, 2, 4), rub.contact_hz),
    "looseness": Fault(looseness.loose_foot, "um", (5, 10, 20), looseness.seating_hz),
    "whirl": Fault(whirl.oil_whirl, "um", (75, 100, 150), settle_revs=40),
    "bearing-inner": Fault(bearing.inner_race, "mm", (0.2, 0.5, 1)),
    "bearing-outer": Fault(bearing.outer_race, "mm", (0.2, 0.5, 1)),
    "bearing-ball": Fault(bearing.ball, "mm", (0.2, 0.5, 1)),
}

#: Names that stand for several faults, each simulated by itself.
FAMILIES = {"bearing": ("bearing-inner", "bearing-outer", "bearing-ball")}
