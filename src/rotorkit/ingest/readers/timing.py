"""Sampling rates and gaps, from steps and time columns that were rounded for printing."""

from decimal import Decimal

import numpy as np

from rotorkit.ingest.readers.reading import Unreadable

_MOST_GAPS = 20
_WIDEST_ROUNDING = 5e-3  # an estimate is never moved further than this share
_STEP_SAMPLE = 4096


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


def rate_from_step(step: float, unit_s: float = 1.0) -> float | None:
    """The rate behind a printed time step: 0.000977 s gives 1024 Hz, not 1023.54."""
    if not 0 < step < np.inf:
        return None
    digits = Decimal(f"{step:.7g}").normalize().as_tuple().digits
    mantissa = int("".join(map(str, digits)))
    return simplest_rate(1 / (step * unit_s), 0.5 / mantissa if len(digits) >= 3 else 0)


def find_gaps(times: np.ndarray) -> np.ndarray:
    """The samples that follow a jump, forward or back, beyond the rounding and jitter of time."""
    steps = np.diff(times)
    shortest, longest = steps.min(), steps.max()
    if shortest > 0 and longest < 1.4 * shortest:
        return np.empty(0, int)
    forward = np.sort(steps[steps > 0])
    if len(forward) < 1 or np.count_nonzero(steps < 0) > len(forward):
        raise Unreadable("its time column does not run forward; sort the rows by time")
    low, middle, high = forward[[int(share * (len(forward) - 1)) for share in (0.1, 0.5, 0.9)]]
    gaps = np.flatnonzero((steps < 0) | (steps > high + max(middle / 2, 3 * (high - low)))) + 1
    if len(gaps) > _MOST_GAPS and _scatter(times) < 1.5 * forward[0]:
        return np.empty(0, int)  # the long steps are only the rounding of the last digit
    if len(gaps) > max(_MOST_GAPS, len(times) / 500):
        raise Unreadable(
            f"its time column jumps {len(gaps)} times, first at row {gaps[0] + 1}; export evenly "
            "spaced samples, or give `rate=` and `time_unit=none` to disregard the column"
        )
    return gaps


def rate_from_times(times: np.ndarray, gaps: np.ndarray) -> float | None:
    """The rate fitted over the longest stretch of ``times``, in seconds, between ``gaps``."""
    times = max(np.split(times, gaps), key=len)
    span = float(times[-1] - times[0])
    if span <= 0:
        return None
    index = np.linspace(0, len(times) - 1, min(len(times), _STEP_SAMPLE)).round()
    picked = times[index.astype(int)] - times[0]
    index -= index.mean()
    step = float(index @ picked / (index @ index))
    return simplest_rate(1 / step, float(np.ptp(picked - step * index)) / span)


def is_ramp(values: np.ndarray) -> bool:
    """Whether ``values`` climb steadily, as time or a row number does and vibration never can."""
    if len(values) < 4 or not values[min(len(values) - 1, _STEP_SAMPLE)] > values[0]:
        return False
    head = values[:_STEP_SAMPLE].astype(float)
    steps = np.diff(head)
    if np.count_nonzero(~(steps >= 0)) > len(steps) // 200:
        return False
    if len(values) < 64:
        return _scatter(head) < 0.2 * steps.mean()
    coarse = np.diff(values[:: len(values) // 32].astype(float))
    usual = np.median(coarse)
    return bool(usual > 0 and np.mean(np.abs(coarse - usual) < 0.25 * usual) > 0.6)


def _scatter(times: np.ndarray) -> float:
    """The range of ``times`` about the straight line between their ends."""
    return float(np.ptp(times - np.linspace(times[0], times[-1], len(times))))
