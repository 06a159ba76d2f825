"""A loose pedestal. The severity is its free travel in µm."""

import math

from rotorkit.physics.contact import Contact
from rotorkit.physics.rig import Rig
from rotorkit.physics.scene import Effect, Scene

_HARMONICS = 4  # of the natural frequency: the corners in the stiffness feed them


def seating_hz(rig: Rig) -> float:
    return _HARMONICS * rig.critical_rad_s.imag / (2 * math.pi)


def loose_foot(scene: Scene, travel_um: float) -> Effect:
    """Above its seat the rotor loses part of its stiffness, until the foot meets the bolt head."""
    lost_n_per_m = scene.rig.looseness.stiffness_loss * scene.rig.stiffness_n_per_m.imag
    return Effect(link=Contact(1j, 1j * lost_n_per_m, travel_m=travel_um * 1e-6))
