"""Fewer rows, for methods whose cost grows faster than their input."""

import numpy as np

from rotorkit.feedback import note


def thin(order: np.ndarray, y: np.ndarray, most: int, what: str) -> np.ndarray:
    """About ``most`` of the rows in ``order``, evenly spaced in each class; small ones stay whole.

    ``y`` holds the class of every row, and ``what`` names the rows in the note.
    """
    parts = [order[y[order] == label] for label in np.unique(y)]
    if len(order) <= most:
        return np.concatenate(parts)
    floor = most // (10 * len(parts))
    counts = [max(min(len(part), floor), len(part) * most // len(order), 1) for part in parts]
    note(f"using {sum(counts):,} of the {len(order):,} {what}, spread evenly over them")
    return np.concatenate(
        [part[np.arange(n) * len(part) // n] for part, n in zip(parts, counts, strict=True)]
    )
