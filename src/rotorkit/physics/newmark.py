"""Newmark's average-acceleration method, for many rotors at once.

Each rotor obeys m q̈ + c q̇ + k q = load(t) + the forces of its links, where q is the disc's
displacement from rest. Every operation is element by element, with a step size for each rotor,
so a result does not depend on which other rotors are stepped beside it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

_BLOCK = 64  # steps turned time-first together, few enough to stay in the cache

#: From the step number and where each disc would be without this link, the link's force.
Solver = Callable[[int, np.ndarray], np.ndarray]


class Link(Protocol):
    """A force that depends on where the disc is, and so is found inside each step."""

    @classmethod
    def solver(cls, links: Sequence[Self], give: np.ndarray, step_s: np.ndarray) -> Solver:
        """Join one link of each rotor. Within a step, a force f moves a disc by ``give`` ∘ f."""


@dataclass(frozen=True, eq=False)
class Rotor:
    """One equation of motion. ``load_n`` is complex, with a value for each step."""

    mass_kg: float
    damping_n_s_per_m: complex
    stiffness_n_per_m: complex
    step_s: float
    load_n: np.ndarray
    links: tuple[Link, ...] = ()


@dataclass(frozen=True, eq=False)
class Motion:
    """The displacement, and the force of each link: complex, with a value for each step."""

    displacement_m: np.ndarray
    link_forces_n: tuple[np.ndarray, ...]


def by_axis(factors: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The product a ∘ b = ax bx + i ay by of two contiguous complex arrays."""
    return (factors.view(float) * vectors.view(float)).view(complex)


def column(items: Sequence[object], name: str, dtype: type = float) -> np.ndarray:
    """One attribute of every item."""
    return np.array([getattr(item, name) for item in items], dtype)


def padded(series: Sequence[np.ndarray]) -> np.ndarray:
    """Stack series as (rotors, steps), with zeros after the shorter ones."""
    stacked = np.zeros((len(series), max(map(len, series))), series[0].dtype)
    for row, values in zip(stacked, series, strict=True):
        row[: len(values)] = values
    return stacked


def integrate(rotors: Sequence[Rotor]) -> list[Motion]:
    """The motion of each rotor from rest. Those with the same kinds of link are stepped together.

    A rotor that diverges gives infinities or NaN, and leaves the others alone.
    """
    groups: dict[tuple[type, ...], list[int]] = {}
    for index, rotor in enumerate(rotors):
        groups.setdefault(tuple(map(type, rotor.links)), []).append(index)
    motions: dict[int, Motion] = {}
    with np.errstate(all="ignore"):
        for members in groups.values():
            motions.update(zip(members, _step([rotors[i] for i in members]), strict=True))
    return [motions[index] for index in range(len(rotors))]


def _step(rotors: Sequence[Rotor]) -> list[Motion]:
    """With β = 1/4 and γ = 1/2, velocity and acceleration drop out of Newmark's equations::

        (M + C + k) q⁺ + 2(k − M) q + (M − C + k) q⁻ = F⁺ + 2F + F⁻,   M = 4m/Δt², C = 2c/Δt

    So q = coast + give ∘ F, where give = 1/(M + C + k) and ``coast`` comes from earlier steps.
    """
    step_s = column(rotors, "step_s")
    inertia = np.repeat(4 * column(rotors, "mass_kg") / step_s**2, 2)
    drag = 2 * column(rotors, "damping_n_s_per_m", complex).view(float) / np.repeat(step_s, 2)
    give = 1 / (inertia + drag + column(rotors, "stiffness_n_per_m", complex).view(float))
    to_coast, to_carry = (4 * inertia + 2 * drag) * give, -4 * inertia * give
    solvers = [
        type(links[0]).solver(links, give.view(complex), step_s)
        for links in zip(*(rotor.links for rotor in rotors), strict=True)
    ]
    series = padded([rotor.load_n for rotor in rotors])  # the displacement replaces the load
    link_series = np.empty((len(solvers), *series.shape), series.dtype)
    coast, carry = np.zeros_like(give), np.zeros_like(give)
    for first in range(0, series.shape[1], _BLOCK):
        steps = slice(first, first + _BLOCK)
        block = np.array(series[:, steps].T, complex, order="C")
        forces = np.empty((len(solvers), *block.shape), complex)
        parts, force_parts = block.view(float), forces.view(float)
        parts *= give
        for i, q in enumerate(parts):
            q += coast
            for j, solve in enumerate(solvers):
                forces[j, i] = solve(first + i, block[i])
                q += give * force_parts[j, i]
            coast = to_coast * q + carry - coast
            carry = to_carry * q - carry
        series[:, steps] = block.T
        link_series[:, :, steps] = forces.transpose(0, 2, 1)
    ends = [len(rotor.load_n) for rotor in rotors]
    return [Motion(series[i, :end], tuple(link_series[:, i, :end])) for i, end in enumerate(ends)]
