"""The flexibility that a straight-fronted transverse crack adds to a round shaft."""

from functools import lru_cache

import numpy as np

from rotorkit.errors import RotorkitError
from rotorkit.physics.rig import Rig

DEEPEST = 0.5  # of the diameter; the strips below do not hold beyond it
_POINTS = 48


@lru_cache(maxsize=256)
def crack_compliance(depth_ratio: float) -> tuple[float, float]:
    """Dimensionless compliances (c55 along the depth, c44 across it) at a depth of a/D.

    After Dimarogonas and Papadopoulos, with lengths in radii. A strip at x has height
    h = 2√(1 − x²) and is cracked to α = h/2 − (1 − 2a/D). F1 and F2 are its geometry factors
    in tension and bending, and the front runs from −b to b::

        c55 = 32/π ∫[−b,b] ∫[0,α] (1 − x²) y F2(y/h)² dy dx
        c44 = 32/π ∫[0,b]  ∫[0,α] x² y F1(y/h)² dy dx
    """
    nodes, weights = np.polynomial.legendre.leggauss(_POINTS)
    nodes, weights = (nodes + 1) / 2, weights / 2
    uncut = 1 - 2 * depth_ratio
    half_front = np.sqrt(1 - uncut**2)
    x = half_front * np.sin(np.pi / 2 * nodes)[:, None]  # crowds the nodes where h falls steeply
    dx = half_front * np.pi / 2 * (np.cos(np.pi / 2 * nodes) * weights)[:, None]
    height = 2 * np.sqrt(1 - x**2)
    depth = height / 2 - uncut
    y, dy = depth * nodes, depth * weights
    angle = np.pi / 2 * y / height
    common = np.sqrt(np.tan(angle) / angle) / np.cos(angle)
    bending = common * (0.923 + 0.199 * (1 - np.sin(angle)) ** 4)
    tension = common * (0.752 + 2.02 * y / height + 0.37 * (1 - np.sin(angle)) ** 3)
    moment = 32 / np.pi * y * dy * dx
    return float(2 * np.sum((1 - x**2) * bending**2 * moment)), float(
        np.sum(x**2 * tension**2 * moment)
    )


def stiffness_loss_n_per_m(rig: Rig, depth_mm: float) -> tuple[float, float]:
    """The stiffness lost at the disc to an open crack at midspan, along its depth and across.

    1/k = 1/k₀ + c L²/16, with c = c̄ (1 − ν²)/(E R³).
    """
    shaft = rig.shaft
    if depth_mm > DEEPEST * shaft.diameter_mm:
        raise RotorkitError(
            f"a crack of {depth_mm:g} mm is beyond the model, which stops at half of the shaft's "
            f"{shaft.diameter_mm:g} mm; keep `severity=` to {DEEPEST * shaft.diameter_mm:g} or less"
        )
    stiffness = rig.stiffness_n_per_m.imag
    scale = (1 - shaft.poisson_ratio**2) / (shaft.youngs_modulus_gpa * 1e9)
    scale *= (shaft.length_mm / 1e3) ** 2 / 16 / (shaft.diameter_mm / 2e3) ** 3
    along, across = (
        stiffness - 1 / (1 / stiffness + scale * compliance)
        for compliance in crack_compliance(depth_mm / shaft.diameter_mm)
    )
    return along, across
