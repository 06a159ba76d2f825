"""Oil whirl and whip, after Muszynska. The severity is the bearing's radial clearance in µm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rotorkit.errors import RotorkitError
from rotorkit.physics.newmark import Solver, by_axis, column, padded
from rotorkit.physics.scene import Effect, Scene

_THINNEST = 1e-3  # the least 1 − ε² that the film is given
_LEAST_ORBIT = 0.2  # of the clearance


@dataclass(frozen=True, eq=False)
class OilFilm:
    """A massless journal z, which the shaft (K2) pulls through a film that swirls at λΩ::

        D (ż − iλΩ z) + Kb z = K2 (q − z)

    The disc feels K2 z. D and Kb rise as 1/(1 − ε²), with ε = |z|/clearance, to bound the orbit.
    """

    shaft_n_per_m: complex
    stiffness_n_per_m: float
    damping_n_s_per_m: float
    clearance_m: float
    swirl_rad_s: np.ndarray

    @classmethod
    def solver(cls, links: Sequence[Self], give: np.ndarray, step_s: np.ndarray) -> Solver:
        """The trapezoidal rule, solved together with the disc. ε is the previous step's."""
        shaft = column(links, "shaft_n_per_m", complex)
        felt = shaft - by_axis(shaft, by_axis(give, shaft))
        mean, skew = (felt.real + felt.imag) / 2, (felt.real - felt.imag) / 2
        damping, clearance = column(links, "damping_n_s_per_m"), column(links, "clearance_m")
        drag = 2 * damping / step_s
        still, swirling = drag + column(links, "stiffness_n_per_m"), -1j * damping
        swirl = padded([link.swirl_rad_s for link in links]).T
        journal, coast = np.zeros_like(shaft), np.zeros_like(shaft)

        def force(step: int, free: np.ndarray) -> np.ndarray:
            nonlocal journal, coast
            film = np.maximum(1 - (np.abs(journal) / clearance) ** 2, _THINNEST)
            own = (still + swirling * swirl[step]) / film + mean
            pull = drag / film * coast + by_axis(shaft, free)
            journal = (own.conj() * pull - skew * pull.conj()) / (np.abs(own) ** 2 - skew**2)
            coast = 2 * journal - coast
            return by_axis(shaft, journal)

        return force


def oil_whirl(scene: Scene, clearance_um: float) -> Effect:
    """The rotor on a fluid film, whose stiffness is set by the speed at which whirl sets in."""
    rig, film = scene.rig, scene.rig.film
    m, k = rig.mass_kg, rig.stiffness_n_per_m.imag
    whirl_rad_s = film.swirl_ratio * film.onset_rpm * math.pi / 30
    in_series = m * whirl_rad_s**2
    if in_series >= k:
        raise RotorkitError(
            f"no film can hold this shaft steady up to {film.onset_rpm:g} rpm; set film.onset_rpm "
            f"below {rig.critical_rad_s.imag / film.swirl_ratio * 30 / math.pi:.0f} in the rig file"
        )
    stiffness, damping = k * in_series / (k - in_series), 2 * film.damping_ratio * m * whirl_rad_s
    swirl = film.swirl_ratio * scene.spin.speed_rad_s
    link = OilFilm(rig.stiffness_n_per_m, stiffness, damping, clearance_um * 1e-6, swirl)

    def whirled(force_n: np.ndarray) -> bool:
        """Whether the journal's orbit, forward and well below the shaft's speed, is a large one."""
        journal_m = np.abs(np.fft.fft(force_n, norm="forward")) / k
        rad_s = 2 * np.pi * np.fft.fftfreq(len(force_n), scene.timeline.step_s)
        slow = (rad_s > 0) & (rad_s < 1.2 * swirl.max())
        return bool(np.linalg.norm(journal_m[slow]) > _LEAST_ORBIT * link.clearance_m)

    return Effect(link=link, acted=whirled)
