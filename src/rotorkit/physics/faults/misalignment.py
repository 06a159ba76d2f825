"""Misalignment of a flexible coupling, with Gibbons' reaction forces.

Z is the distance between the coupling's two joints, Kb their bending stiffness, and Tq the torque.
"""

import cmath
import math

import numpy as np

from rotorkit.errors import RotorkitError
from rotorkit.physics.rig import Coupling
from rotorkit.physics.scene import Effect, Scene


def offset_reaction_n(coupling: Coupling, offset_mm: complex) -> complex:
    """By axis, 2 Kb asin(Δ/Z)/Z. The torque cancels between the joints of parallel shafts."""
    if abs(offset_mm) >= coupling.articulation_mm:
        raise RotorkitError(
            f"an offset of {abs(offset_mm):g} mm is more than the coupling's "
            f"{coupling.articulation_mm:g} mm can span; give a smaller `severity=`, in mm"
        )
    sine = offset_mm / coupling.articulation_mm
    bend_rad = complex(math.asin(sine.real), math.asin(sine.imag))
    return 2 * coupling.stiffness_n_m_per_rad * bend_rad / (coupling.articulation_mm / 1e3)


def coupling_force_n(scene: Scene, reaction_n: complex | np.ndarray) -> np.ndarray:
    """Equation 4 of the simulation paper: FX and FY, each at 1X and 2X, with one phase ψ."""
    turn = scene.spin.phasor
    force = (turn + turn * turn) * scene.random_angle()
    force.real *= reaction_n.real
    force.imag *= reaction_n.imag
    return force


def parallel(scene: Scene, offset_mm: float) -> Effect:
    """Parallel shafts, ``offset_mm`` apart."""
    coupling = scene.rig.coupling
    reaction_n = offset_reaction_n(coupling, offset_mm * _direction(coupling))
    return Effect(coupling_force_n(scene, reaction_n))


def angular(scene: Scene, angle_deg: float) -> Effect:
    """Shafts that meet at an angle α: Kb α/Z in their plane, and Tq sin α/Z across it."""
    coupling, angle_rad = scene.rig.coupling, math.radians(angle_deg)
    torque_n_m = coupling.power_w / scene.spin.speed_rad_s
    moment_n_m = coupling.stiffness_n_m_per_rad * angle_rad + 1j * torque_n_m * math.sin(angle_rad)
    reaction_n = moment_n_m * _direction(coupling) / (coupling.articulation_mm / 1e3)
    return Effect(coupling_force_n(scene, reaction_n))


def _direction(coupling: Coupling) -> complex:
    return cmath.exp(1j * math.radians(coupling.direction_deg))
