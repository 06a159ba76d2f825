"""Rigs other than the default: the simulation paper's, and random ones for pretraining."""

import math

import numpy as np

from rotorkit.physics.faults import FAMILIES
from rotorkit.physics.rig import Rig, Variation

PAPER_FAULTS = ("unbalance", "misalignment", "rub")
RANDOM_RUN = {"seconds": 1, "rate_hz": 12_800}
_CRACKS = ("crack", "breathing-crack")


def ideal(rig: Rig) -> Rig:
    """The rig without noise, runout, residual misalignment or any difference between mountings."""
    return rig.but(
        bearings={"waviness_n": 0, "noise_n_per_root_hz": 0},
        coupling={"residual_offset_um": 0, "noise_n_per_root_hz": 0},
        rub={"chatter_per_root_hz": 0},
        sensor={"noise_ug_per_root_hz": 0, "noise_nm_per_root_hz": 0, "runout_um": 0},
        variation=dict.fromkeys(Variation.model_fields, 0) | {"random_angles": False},
    )


def paper_rig() -> Rig:
    """Table 1 of the simulation paper, with its bearings summed and its offsets read as µm."""
    mass_kg = 7810 * 0.0254 * math.pi * 0.075**2 / 4
    return ideal(Rig()).but(
        shaft={"length_mm": 1000, "flexible": False},
        disc={"mass_kg": mass_kg},
        bearings={
            "stiffness_n_per_m": (1e6, 1e6),
            "damping_ratio": 1000 / math.sqrt(2e6 * mass_kg),
        },
        housing={"resonances_hz": ()},
        coupling={"stiffness_n_m_per_rad": math.degrees(1 / 0.35), "power_w": 700},
        rub={"stiffness_n_per_m": 1.2e7, "friction": 0.7},
        sensor={"kind": "probes"},
        run={"rpm": tuple(range(300, 6181, 120)), "rate_hz": 8500},
        severities={
            "unbalance": tuple(range(1, 20, 2)),
            "misalignment": tuple(um / 1000 for um in range(8, 27, 2)),
            "rub": tuple(nm / 1000 for nm in range(92, 46, -5)),
        },
    )


def random_rig(rng: np.random.Generator, rpm: float | None = None) -> Rig:
    """A bench rig with one speed, and one severity of each fault that stands out on it.

    Its critical speed lies from 0.55 to 5 times the running speed, but never within 25% of it.
    Noise, runout and the faults are sized against its response to residual unbalance.
    """

    def between(low: float, high: float) -> float:
        return float(f"{low * (high / low) ** rng.random():.3g}")

    drawn_rpm = between(600, 3600)
    rpm = rpm or drawn_rpm
    speed = rpm * math.pi / 30
    ratio = between(0.55, 0.75) if rng.random() < 0.2 else between(1.4, 5)
    mass_kg, eccentricity_um, damping = between(0.4, 10), between(5, 40), between(0.06, 0.2) / ratio
    stiffness, support = mass_kg * (ratio * speed) ** 2, between(2, 20)
    diameter_mm = 10 * (mass_kg / 0.5) ** (1 / 3)
    bending = 211e9 * math.pi / 64 * (diameter_mm / 1e3) ** 4
    length_mm = 1e3 * (48 * bending * (1 - 1 / support) / stiffness) ** (1 / 3)
    force_n = mass_kg * eccentricity_um * 1e-6 * speed**2
    orbit_um = eccentricity_um / math.hypot(ratio**2 - 1, 2 * damping * ratio)
    housing_kg, base_hz = mass_kg * between(1, 4), rpm / 60 * between(3, 15)
    shake_ug = 1e5 * force_n / 2 / housing_kg * (rpm / 60 / base_hz) ** 2
    at_1800_rpm = force_n * 1800 / rpm
    per_root_hz = 1 / math.sqrt(rpm / 60)  # noise is sized by what falls in a band one order wide
    cracks = {name: (round(diameter_mm * between(0.25, 0.48), 1),) for name in _CRACKS}
    return Rig().but(
        shaft={"length_mm": length_mm, "diameter_mm": diameter_mm, "density_kg_per_m3": 0},
        disc={"mass_kg": mass_kg, "residual_eccentricity_um": eccentricity_um},
        bearings={
            "stiffness_n_per_m": (
                support * stiffness / 2 * between(0.6, 1),
                support * stiffness / 2,
            ),
            "damping_ratio": damping,
            "balls": int(rng.integers(7, 14)),
            "ball_to_pitch_diameter": between(0.15, 0.28),
            "impulse_n_s_per_mm": at_1800_rpm * between(2e-5, 4e-4),
            "waviness_n": at_1800_rpm * between(0.002, 0.1),
            "noise_n_per_root_hz": at_1800_rpm * between(5e-5, 3e-3) * per_root_hz,
        },
        housing={
            "mass_kg": housing_kg,
            "resonances_hz": tuple(
                np.cumprod([base_hz, between(1.5, 4), between(1.5, 4)]).tolist()
            ),
            "damping_ratio": between(0.03, 0.12),
        },
        coupling={
            "stiffness_n_m_per_rad": force_n * 0.024**2 / 2e-4,  # 0.1 mm then pulls with force_n
            "power_w": force_n * speed * between(0.5, 3),
            "direction_deg": rng.uniform(0, 180),
            "residual_offset_um": between(1, 10),
            "noise_n_per_root_hz": force_n * between(0.002, 0.05) * per_root_hz,
        },
        rub={
            "stiffness_n_per_m": stiffness * between(1, 20),
            "friction": between(0.1, 0.7),
            "chatter_per_root_hz": between(1e-5, 1e-3),
        },
        looseness={"stiffness_loss": between(0.4, 0.85)},
        film={
            "swirl_ratio": between(0.42, 0.48),
            "onset_rpm": rpm * between(0.35, 0.55),
            "damping_ratio": between(3, 5),
        },
        sensor={
            "noise_ug_per_root_hz": shake_ug * between(0.003, 0.1) * per_root_hz,
            "noise_nm_per_root_hz": 1e3 * orbit_um * between(0.002, 0.05) * per_root_hz,
            "runout_um": orbit_um * between(0.01, 0.2),
        },
        run=RANDOM_RUN | {"rpm": (rpm,)},
        severities=cracks
        | {name: (between(0.2, 1),) for name in FAMILIES["bearing"]}
        | {
            "unbalance": (mass_kg * eccentricity_um / 30 * between(3, 12),),
            "misalignment": (between(0.1, 0.6),),
            "angular-misalignment": (between(0.5, 2),),
            "rub": (orbit_um * between(0.1, 0.6),),
            "looseness": (orbit_um * between(0.5, 3),),
            "whirl": (eccentricity_um * between(4, 12),),
        },
    )
