"""Shaft speed and angle from a tachometer or keyphasor signal."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rotorkit.errors import RotorkitError

_NEIGHBOURS = 9  # intervals that vote on the local period
_BOUNCE = 0.05  # a rise this share of the usual period after a fall is ringing
_EARLIEST = 0.7  # an edge sooner than this share of the local period is not the next pulse
_FEWEST_PULSES = 3
_JITTER = 0.12  # share by which one period may differ from the last; less among only a few
_SWELL = 0.15  # share by which the height of a wave may change within a few turns


@dataclass(frozen=True)
class Pulses:
    """The pulses of a tachometer."""

    positions: np.ndarray
    """Leading edges, in samples, with fractions."""
    numbers: np.ndarray
    """How many pulses were due since the first; a missing pulse leaves a number out."""

    @property
    def missing(self) -> int:
        return int(self.numbers[-1]) + 1 - len(self.numbers)


def find_pulses(tach: np.ndarray) -> Pulses:
    """Find the pulses in ``tach`` (time,), of either polarity, through chatter and drop-outs."""
    edges = _leading_edges(np.asarray(tach, dtype=np.float32))
    if len(edges) < _FEWEST_PULSES:
        raise RotorkitError(
            f"the tachometer channel holds fewer than {_FEWEST_PULSES} pulses; "
            "check the pickup, or name another channel with `tach=`"
        )
    pulses = _count(edges)
    if not _is_regular(pulses, len(edges)) or not (has_two_levels(tach) or _is_level(tach, pulses)):
        raise RotorkitError(
            "the tachometer channel holds no regular pulses; "
            "check the pickup, or name another channel with `tach=`"
        )
    return pulses


def has_two_levels(tach: np.ndarray) -> bool:
    """Whether ``tach`` rests between pulses, as a sine wave or noise never does."""
    values = np.asarray(tach)[np.isfinite(tach)]
    low, high = _extremes(values)
    sample = np.sort(values[:: max(1, len(values) // 4093)])
    third = len(sample) // 3
    return bool((sample[third:] - sample[: len(sample) - third]).min() < 0.05 * (high - low))


def _is_regular(pulses: Pulses, edges: int) -> bool:
    """Whether most edges are pulses, and most pulses come when the last period says."""
    due = np.diff(pulses.numbers)
    periods = np.diff(pulses.positions) / due
    if len(periods) < max(_FEWEST_PULSES - 1, edges // 4):
        return False
    allowed = np.clip(1.5 / np.median(periods), _JITTER * min(1, len(periods) / 12), _JITTER)
    punctual = (np.abs(np.diff(periods)) <= allowed * periods[1:]) & (due[1:] == 1)
    return bool(punctual.mean() >= 0.5)


def _is_level(tach: np.ndarray, pulses: Pulses) -> bool:
    """Whether a wave keeps its height, as a pickup's does. Ringing noise swells and fades."""
    starts = pulses.positions.astype(int)
    heights = (np.fmax.reduceat(tach, starts) - np.fmin.reduceat(tach, starts))[:-1]
    lag = min(8, max(1, len(heights) // 4))
    return bool(np.median(np.abs(heights[lag:] / heights[:-lag] - 1)) < _SWELL)


def tachometer_speed(
    tach: np.ndarray, rate_hz: float, pulses_per_rev: float = 1
) -> tuple[float, float]:
    """Mean speed in rpm, and the standard deviation of the speed over single revolutions."""
    pulses = find_pulses(tach)
    turns, seconds = pulses.numbers / pulses_per_rev, pulses.positions / rate_hz
    rpm = 60 * turns[-1] / (seconds[-1] - seconds[0])
    durations = np.diff(np.interp(np.arange(int(turns[-1]) + 1), turns, seconds))
    return float(rpm), float(np.std(60 / durations)) if len(durations) else 0.0


def shaft_angle(tach: np.ndarray, rate_hz: float, pulses_per_rev: float = 1) -> np.ndarray:
    """Revolutions turned at each sample of ``tach`` (time,), zero at the first pulse.

    A cubic spline through the pulses follows a steady acceleration exactly. Before the first
    pulse and after the last, the speed is held.
    """
    from scipy.interpolate import CubicSpline

    pulses = find_pulses(tach)
    knots, turns = pulses.positions / rate_hz, pulses.numbers / pulses_per_rev
    seconds = np.arange(len(tach)) / rate_hz
    inside = np.clip(seconds, knots[0], knots[-1])
    spline = CubicSpline(knots, turns)
    angle = spline(inside) + (seconds - inside) * np.where(
        seconds < knots[0], spline(knots[0], 1), spline(knots[-1], 1)
    )
    return np.maximum.accumulate(angle)


def _leading_edges(tach: np.ndarray) -> np.ndarray:
    """Where a Schmitt trigger, set a third and two thirds of the way up the pulse, fires."""
    finite = np.isfinite(tach)
    if finite.sum() < 2 * _FEWEST_PULSES:
        return np.empty(0)
    if not finite.all():
        tach = np.where(finite, tach, np.median(tach[finite]))
    low, high = _extremes(tach)
    if low == high:
        return np.empty(0)
    above = tach > (low + high) / 2
    low, high = (_level(tach[side]) for side in (~above, above))
    if 2 * np.count_nonzero(above) > 1.2 * len(tach):  # the pulse is the shorter state
        low, high = high, low
    level = (tach - low) / (high - low)
    decided = np.flatnonzero((level < 1 / 3) | (level > 2 / 3))
    state = level[decided] > 0.5
    changes = np.flatnonzero(state[1:] != state[:-1])
    rising, rest = ~state[changes], np.diff(decided[changes], prepend=-len(tach))
    if rising.sum() > 1:
        rising &= rest > _BOUNCE * _usual_interval(np.diff(decided[changes[rising]]))
    rises = changes[rising]
    before, after = decided[rises], decided[rises + 1]
    return before + (after - before) * (0.5 - level[before]) / (level[after] - level[before])


def _extremes(tach: np.ndarray) -> tuple[float, float]:
    """The third lowest and highest values of short blocks: a stray spike or two do not count."""
    starts = np.arange(0, len(tach), max(1, len(tach) // 2048))
    lows, highs = (np.sort(pick.reduceat(tach, starts)) for pick in (np.minimum, np.maximum))
    return lows[_FEWEST_PULSES - 1], highs[-_FEWEST_PULSES]


def _level(values: np.ndarray) -> float:
    return float(np.median(values[:: max(1, len(values) // 1024)]))


def _usual_interval(intervals: np.ndarray) -> np.ndarray:
    """The median over time, along the last axis: many short bounces cannot outvote the period."""
    ordered = np.sort(intervals, axis=-1)
    ordered = ordered[..., : max(1, ordered.shape[-1] - 1)]  # nor can one long drop-out
    elapsed = np.cumsum(ordered, axis=-1)
    middle = np.argmax(elapsed >= elapsed[..., -1:] / 2, axis=-1)
    return np.take_along_axis(ordered, middle[..., None], axis=-1)[..., 0]


def _count(edges: np.ndarray) -> Pulses:
    """Number the edges, leaving out those that come too early and allowing for missing ones."""
    steps = np.diff(edges)
    around = np.pad(steps, _NEIGHBOURS // 2, mode="reflect")
    periods = _usual_interval(sliding_window_view(around, _NEIGHBOURS))
    kept, numbers = [float(edges[0])], [0]
    for edge, period in zip(edges[1:].tolist(), periods.tolist(), strict=True):
        elapsed = (edge - kept[-1]) / period
        if elapsed >= _EARLIEST:
            kept.append(edge)
            numbers.append(numbers[-1] + round(elapsed))
    return Pulses(np.array(kept), np.array(numbers))
