"""Anti-aliased change of sampling rate."""

from functools import lru_cache

import numpy as np

TAPS_PER_SIDE = 50


@lru_cache(maxsize=16)
def _low_pass(factor: int, taps_per_side: int, cutoff: float) -> np.ndarray:
    from scipy.signal import firwin

    return firwin(2 * taps_per_side * factor + 1, cutoff / factor, window=("kaiser", 8))


def change_rate(
    signal: np.ndarray,
    up: int,
    down: int,
    *,
    taps_per_side: int = TAPS_PER_SIDE,
    cutoff: float = 0.95,
) -> np.ndarray:
    """Resample ``signal`` (..., time) by ``up / down`` with a polyphase filter, in float64.

    ``cutoff`` is the middle of the filter's slope, as a share of the lower Nyquist frequency. With
    the defaults it is flat to 0.9 of that frequency, and 80 dB down from 1.0.
    """
    from scipy.signal import resample_poly

    signal = np.asarray(signal, np.float64)
    if up == down:
        return signal
    taps = _low_pass(max(up, down), taps_per_side, cutoff)
    offset = signal.mean(axis=-1, keepdims=True)
    return resample_poly(signal - offset, up, down, -1, taps, padtype="reflect") + offset
