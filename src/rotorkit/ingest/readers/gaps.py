"""Where a time column shows that samples are missing, beyond its rounding and jitter."""

import numpy as np

from rotorkit.ingest.readers.losses import (
    IF_ONLY_STAMPS,
    LONGEST_FILLED,
    HiddenLosses,
    refuse_too_many,
    refuse_wander,
)
from rotorkit.ingest.readers.reading import Unreadable
from rotorkit.ingest.readers.timing import fresh_stamps

_FEW_GAPS = 3  # so few are cut, however short
_MANY_GAPS, _SHORTEST_PIECE = 20, 32
_SHORTEST_CAPTURE = 128  # samples; a logger that wakes to measure takes more
_FEWEST_PACKETS = 6


def place_samples(
    times: np.ndarray, stated_step: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position on an even grid, and the rows that begin a new recording.

    The positions skip the samples of short, repeated losses. Any other jump begins a recording.
    Packets of one size, each with one stamp, are placed whole.
    """
    first = fresh_stamps(times)
    counts = np.diff(first, append=len(times))
    size = int(counts.max())
    if size == 1 or len(counts) < _FEWEST_PACKETS or counts[1:-1].min() < size:
        return _place(times, stated_step, 1)
    positions, breaks = _place(times[first], stated_step and stated_step * size, size)
    lost = size * (positions - np.arange(len(first)))
    return np.arange(len(times)) + np.repeat(lost, counts), first[breaks]


def is_even(steps: np.ndarray) -> bool:
    return bool(0 < steps.max() < 1.1 * steps.min())


def _place(
    times: np.ndarray, stated_step: float | None, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """``place_samples`` for stamps that each stand for ``size`` samples."""
    steps, positions = np.diff(times), np.arange(len(times))
    if is_even(steps):
        return positions, np.empty(0, int)
    if not (steps > 0).any() or np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        raise Unreadable("its time column does not run forward; sort the rows by time")
    step, longest = _usual_step(steps)
    lag = times - times[0] - step * positions
    jumps = np.flatnonzero((steps < 0) | (steps > longest))
    if not stated_step or abs(stated_step / step - 1) > 0.002:
        jumps = _without_rounding(jumps, steps, step)
    jumps = np.array([at for at in jumps.tolist() if _lasts(lag, at, step, longest - step)], int)
    _refuse_bursts(steps, jumps, size)
    refuse_wander(np.delete(steps, jumps))
    lost = np.round(steps[jumps] / step).astype(int) - 1
    short = (lost > 0) & (lost * size <= LONGEST_FILLED)
    short &= np.count_nonzero(short) > _FEW_GAPS
    skipped = np.zeros(len(times), int)
    skipped[jumps[short] + 1] = lost[short]
    refuse_too_many(skipped)
    if skipped.any() and stated_step and abs(stated_step / step - 1) > 0.05:
        raise Unreadable(
            f"its time column shows lost samples, and a rate {stated_step / step:.3g} times the "
            f"stated one; check the rate, or {IF_ONLY_STAMPS}"
        )
    breaks = jumps[~short] + 1
    if len(breaks) > max(_MANY_GAPS, size * len(times) / _SHORTEST_PIECE):
        raise Unreadable(
            f"its time column jumps {len(breaks)} times, first at row {size * breaks[0] + 1}, and "
            f"leaves no stretch worth keeping; export evenly spaced samples, or {IF_ONLY_STAMPS}"
        )
    return positions + np.cumsum(skipped), breaks


def _usual_step(steps: np.ndarray) -> tuple[float, float]:
    """The time between samples, and the longest step that jitter or rounding explains."""
    middle = np.quantile(steps, 0.5, method="lower")
    if np.count_nonzero(np.abs(2 * steps - middle) < 0.15 * middle) > len(steps) / 4:
        middle /= 2  # most steps span a lost sample
    usual = steps[np.abs(steps - middle) < 0.51 * middle]
    distinct = len(usual) > 0.6 * len(steps) or (len(usual) and usual.std() < 0.1 * middle)
    if distinct and np.count_nonzero(steps == 0) < len(steps) / 10:
        return float(usual.mean()), 1.5 * float(usual.mean())  # each sample has its own stamp
    low, middle, high = np.quantile(steps[steps > 0], [0.1, 0.5, 0.9], method="lower")
    longest = high + max(middle / 2, 3 * (high - low))
    return float(steps[(steps >= 0) & (steps <= longest)].mean()), float(longest)


def _lasts(lag: np.ndarray, at: int, step: float, slack: float) -> bool:
    """Whether the jump after row ``at`` stays. After a late stamp, the next ones catch up."""
    reach = 8 + 4 * int(min(abs(lag[at + 1] - lag[at]) / step, len(lag)))
    after, before = lag[at + 1 : at + 1 + reach], lag[max(0, at - reach) : at + 1]
    return bool(min(np.abs(after - lag[at]).min(), np.abs(before - lag[at + 1]).min()) > slack)


def _without_rounding(jumps: np.ndarray, steps: np.ndarray, step: float) -> np.ndarray:
    """800 Hz in whole milliseconds steps by 1, 1, 1, 2. Losses do not come so evenly."""
    digit = 10 ** np.floor(np.log10(1.01 * step))
    doubled = np.abs(steps[jumps] / digit - 2) < 0.05
    if np.count_nonzero(doubled) <= _FEW_GAPS:
        return jumps
    low, middle, high = np.quantile(np.diff(jumps[doubled]), [0.1, 0.5, 0.9])
    if high - low <= max(2, 0.3 * middle):
        return jumps[~doubled]
    counts = np.bincount(jumps[doubled] // int(4 * middle + 8))[:-1]
    if len(counts) > 10 and counts.var() < 0.4 * counts.mean():  # steadier than chance: both
        raise HiddenLosses
    return jumps


def _refuse_bursts(steps: np.ndarray, jumps: np.ndarray, size: int) -> None:
    """A computer that stamps samples as it reads them spends most of its time between bursts."""
    within, pause = np.delete(steps, jumps), np.median(steps[jumps]) if len(jumps) else 0
    if len(jumps) <= _FEW_GAPS or pause * len(jumps) < within.sum():
        return
    burst = size * np.median(np.diff(jumps))
    if burst > LONGEST_FILLED and (burst < _SHORTEST_CAPTURE or within.max() > 3 * within.mean()):
        raise Unreadable(
            f"its time column has bursts of about {burst:.0f} rows, so it may say when samples "
            "arrived and not when they were taken; if so, give `rate=` and `time_unit=none`"
        )
