"""Sampling rates, from steps and time columns that were rounded for printing."""

from decimal import Decimal

import numpy as np

_WIDEST_ROUNDING = 5e-3  # an estimate is never moved further than this share
_SAMPLE = 4096


def simplest_rate(rate_hz: float, tolerance: float) -> float:
    """The rate that a converter would use, within the share ``tolerance`` of ``rate_hz``.

    That is a product of 2s, 3s, 5s and 7s (51,200 or 44,100), else a whole number.
    """
    reach = rate_hz * min(max(tolerance, 1e-9), _WIDEST_ROUNDING)
    whole = round(rate_hz)
    if abs(whole - rate_hz) <= 1e-9 * rate_hz:
        return float(whole)
    for odd in (1, 3, 9, 441):
        rates = np.outer(odd * 2.0 ** np.arange(21), 5.0 ** np.arange(9)).ravel()
        nearest = rates[np.argmin(np.abs(rates - rate_hz))]
        if abs(nearest - rate_hz) <= reach:
            return float(nearest)
    return float(whole) if abs(whole - rate_hz) <= reach else rate_hz


def rounding_of(step: float) -> float:
    """The share by which printing may have changed ``step``. One or two digits count as exact."""
    digits = Decimal(f"{step:.7g}").normalize().as_tuple().digits
    return 0.5 / int("".join(map(str, digits))) if len(digits) >= 3 else 0


def rate_from_step(step: float, unit_s: float = 1.0) -> float | None:
    """The rate behind a printed time step: 0.000977 s gives 1024 Hz, not 1023.54."""
    return simplest_rate(1 / (step * unit_s), rounding_of(step)) if 0 < step < np.inf else None


def fresh_stamps(times: np.ndarray) -> np.ndarray:
    """The rows whose stamp is not that of the row before, from row 0."""
    return np.flatnonzero(np.r_[True, times[1:] != times[:-1]])


def rate_from_times(times: np.ndarray, positions: np.ndarray) -> float | None:
    """The rate fitted to the ``times``, in seconds, of the samples at these ``positions``."""
    fresh = fresh_stamps(times)[1:]
    if len(fresh) < len(times) / 2:  # samples share a stamp, which is right for the first alone
        if len(fresh) < 2:
            return None
        times, positions = times[fresh], positions[fresh]
    span = float(times[-1] - times[0])
    if span <= 0:
        return None
    picked = np.linspace(0, len(times) - 1, min(len(times), _SAMPLE)).round().astype(int)
    index, elapsed = positions[picked] - positions[picked].mean(), times[picked] - times[0]
    step = float(index @ elapsed / (index @ index))
    return simplest_rate(1 / step, float(np.ptp(elapsed - step * index)) / span)
