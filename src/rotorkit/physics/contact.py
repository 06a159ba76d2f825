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
        relief = 1 / (1 - (by_axis(give, push) * across).real)
        across, gap = across * relief, column(links, "gap_m", complex) * relief
        # Clipping to these also zeroes the imaginary parts, with no slow mixed-type operation.
        least, most = np.zeros(2 * len(links)), column(links, "travel_m", complex).view(float)
        overlap = np.empty_like(push)
        parts = overlap.view(float)

        def force(step: int, free: np.ndarray) -> np.ndarray:
            np.subtract(free * across, gap, overlap)
            np.minimum(np.maximum(parts, least), most, out=parts)
            return push * overlap

        return force
