"""Rub against a rod on the +x side. The severity is the clearance in µm: less is worse."""

import math

import numpy as np

from rotorkit.physics.contact import Contact
from rotorkit.physics.rig import Rig
from rotorkit.physics.scene import Effect, Scene


def contact_hz(rig: Rig) -> float:
    """The natural frequency of the disc while it touches the rod."""
    stiffness = rig.stiffness_n_per_m.real + rig.rub.stiffness_n_per_m
    return math.sqrt(stiffness / rig.mass_kg) / (2 * math.pi)


def point_rub(scene: Scene, clearance_um: float) -> Effect:
    """Equation 5 of the simulation paper: (−1 + i f) kr (x − δ) while x > δ.

    Rough surfaces also shake the housing, with noise in proportion to the contact force.
    """
    rub, timeline = scene.rig.rub, scene.timeline

    def chatter_n(force_n: np.ndarray) -> np.ndarray:
        noise = scene.white_noise(
            rub.chatter_per_root_hz, timeline.window_samples, timeline.rate_hz
        )
        return noise * timeline.at_samples(force_n.real)

    rod = Contact(1, complex(-1, rub.friction) * rub.stiffness_n_per_m, clearance_um * 1e-6)
    return Effect(link=rod, external=True, housing_n=chatter_n)
