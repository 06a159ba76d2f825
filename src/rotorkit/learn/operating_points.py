"""Rows that were recorded at nearly the same speed."""

import numpy as np

from rotorkit.data.recordings import nominal_rpm
from rotorkit.data.table import Table

_SPEED_GAP = 0.03  # a larger step between sorted speeds starts another operating point


def operating_points(rpm: np.ndarray, gap: float = _SPEED_GAP) -> np.ndarray:
    """Number the clusters of speeds (rows,) in ascending order. Unknown speeds come last."""
    known = np.unique(rpm[np.isfinite(rpm)])
    starts = known[1:][np.diff(known) > gap * known[:-1]]
    return np.where(np.isfinite(rpm), np.searchsorted(starts, rpm, side="right"), len(starts) + 1)


def speeds(meta: Table) -> tuple[float, ...]:
    """The known speeds among these rows, to three figures, in ascending order."""
    rpm = nominal_rpm(meta)
    return tuple(sorted({float(f"{value:.3g}") for value in np.unique(rpm[rpm > 0])}))
