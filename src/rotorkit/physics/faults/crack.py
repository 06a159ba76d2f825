"""A transverse crack at midspan, open or breathing. The severity is its depth in mm."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.constants import g

from rotorkit.errors import RotorkitError
from rotorkit.physics.compliance import stiffness_loss_n_per_m
from rotorkit.physics.newmark import Solver, column, padded
from rotorkit.physics.scene import Effect, Scene


@dataclass(frozen=True, eq=False)
class Crack:
    """The restoring force that a crack takes away: mean p + skew p̄, where p = q + sag."""

    mean_n_per_m: np.ndarray
    skew_n_per_m: np.ndarray
    sag_m: complex

    @classmethod
    def turning(
        cls, loss_n_per_m: tuple[float, float], mouth: np.ndarray, sag_m: complex, breathing: bool
    ) -> Self:
        """A crack whose mouth faces the unit vector ``mouth`` at each step.

        A breathing crack is open by (1 − sin φ)/2, after Mayes and Davies: fully when it faces
        down, where the weight stretches the shaft.
        """
        along, across = loss_n_per_m
        opening = (1 - mouth.imag) / 2 if breathing else np.ones_like(mouth.imag)
        mean, skew = (along + across) / 2, (along - across) / 2
        return cls(opening * mean, opening * skew * mouth**2, sag_m)

    @classmethod
    def solver(cls, links: Sequence[Self], give: np.ndarray, step_s: np.ndarray) -> Solver:
        """One pass suffices: within a step, this force changes itself by about 0.1%."""
        mean = padded([link.mean_n_per_m for link in links]).T
        skew = padded([link.skew_n_per_m for link in links]).T
        sag = column(links, "sag_m", complex)

        def force(step: int, free: np.ndarray) -> np.ndarray:
            bend = free + sag
            return mean[step] * bend + skew[step] * bend.conj()

        return force


def open_crack(scene: Scene, depth_mm: float) -> Effect:
    """A slot that never closes. Under gravity it gives 2X alone."""
    rig, spin = scene.rig, scene.spin
    loss = stiffness_loss_n_per_m(rig, depth_mm)
    speed = float(spin.speed_rad_s.mean())
    k = rig.stiffness_n_per_m
    weak, strong = ((k.real + k.imag) / 2 - part - rig.mass_kg * speed**2 for part in loss)
    if not spin.acceleration_rad_s2 and -weak * strong > (rig.damping_n_s_per_m.imag * speed) ** 2:
        raise RotorkitError(
            "diverges, because the speed lies between the cracked shaft's two critical speeds; "
            "choose another `rpm=`, or more damping in the rig file"
        )
    return _effect(scene, loss, breathing=False)


def breathing_crack(scene: Scene, depth_mm: float) -> Effect:
    """A fatigue crack that the weight opens and closes once a turn. It gives 1X, 2X and 3X."""
    return _effect(scene, stiffness_loss_n_per_m(scene.rig, depth_mm), breathing=True)


def _effect(scene: Scene, loss_n_per_m: tuple[float, float], breathing: bool) -> Effect:
    sag_m = -1j * scene.rig.mass_kg * g / scene.rig.stiffness_n_per_m.imag
    mouth = scene.spin.phasor * scene.random_angle()
    return Effect(link=Crack.turning(loss_n_per_m, mouth, sag_m, breathing))
