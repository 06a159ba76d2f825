"""Fewer rows, for methods whose cost grows faster than their input."""

import numpy as np

from rotorkit.feedback import note


def thin(order: np.ndarray, y: np.ndarray, most: int, what: str) -> np.ndarray:
    """Up to ``most`` of the rows in ``order``, evenly spaced. The largest classes give way first.

    ``y`` holds the class of every row, and ``what`` names the rows in the note.
    """
    parts = [order[y[order] == label] for label in np.unique(y)]
    if len(order) <= most:
        return np.concatenate(parts)
    sizes = np.sort([len(part) for part in parts])
    left = most - (np.cumsum(sizes) - sizes)  # once all the smaller classes are kept whole
    most_of_a_class = max(1, (left // np.arange(len(sizes), 0, -1)).max())
    counts = [min(len(part), most_of_a_class) for part in parts]
    note(f"using {sum(counts):,} of the {len(order):,} {what}, spread evenly over them")
    return np.concatenate(
        [part[np.arange(n) * len(part) // n] for part, n in zip(parts, counts, strict=True)]
    )
