"""A one-sided spring, solved exactly inside the step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rotorkit.physics.newmark import Solver, by_axis, column


@dataclass(frozen=True)
class Contact:
    """The force ``push_n_per_m`` × clip(u − gap, 0, travel), where u = q · ``normal``."""

    normal: complex
    push_n_per_m: complex
    gap_m: float = 0
    travel_m: float = np.inf

    @classmethod
    def solver(cls, links: Sequence[Self], give: np.ndarray, step_s: np.ndarray) -> Solver:
        """The overlap d satisfies d = u − gap + d (give ∘ push) · normal, which is linear in d."""
        across = column(links, "normal", complex).conj()
        push = column(links, "push_n_per_m", complex)
        gap, travel = column(links, "gap_m"), column(links, "travel_m")
        relief = 1 / (1 - (by_axis(give, push) * across).real)

        def force(step: int, free: np.ndarray) -> np.ndarray:
            overlap = ((free * across).real - gap) * relief
            return push * np.minimum(np.maximum(overlap, 0.0), travel)

        return force
