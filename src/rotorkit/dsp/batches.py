"""Work on a few windows at a time, so that the intermediate arrays stay small and are reused."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

_SAMPLES = 2**17


def in_batches(measure: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """Decorate ``measure(windows, rate_hz, rpm, ...)``, which treats each row by itself."""

    @wraps(measure)
    def batched(windows: np.ndarray, rate_hz: float, rpm: np.ndarray, *rest: Any) -> np.ndarray:
        count = max(1, min(len(windows), -(-windows.size // _SAMPLES)))
        batches = zip(np.array_split(windows, count), np.array_split(rpm, count), strict=True)
        return np.concatenate([measure(some, rate_hz, speeds, *rest) for some, speeds in batches])

    return batched
