"""The sampling rate and the gaps that a time column gives."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from rotorkit.data.quality import Flag
from rotorkit.ingest.cells import CLOCK, SECONDS
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.gaps import is_even, place_samples
from rotorkit.ingest.readers.losses import HiddenLosses, place_by_rate, rules_out_losses
from rotorkit.ingest.readers.reading import Reading, Series, Unreadable
from rotorkit.ingest.readers.roles import is_counter, is_time
from rotorkit.ingest.readers.timing import rate_from_times, rounding_of

_SLOWEST_UNSTATED_HZ = 90  # below this, a time column with no unit is as likely milliseconds
_FASTEST_UNSTATED_HZ = 3e5  # above this, and far from zero, it is more likely a spreadsheet's days
_HALF_DAY_S = 43_200
_AGREEING = 0.002  # a stated rate this close to the stamps' leaves no room for losses


def timed(
    reading: Reading, time: Series, counters: list[Series], options: ImportOptions
) -> Reading:
    """``reading`` with the rate and breaks of ``time``, and with short losses filled in.

    A packet counter among ``counters`` may show losses that the time does not.
    """
    times = np.asarray(time.values, dtype=float)
    if not np.isfinite(times).all():
        row = np.flatnonzero(~np.isfinite(times))[0] + 1
        raise Unreadable(f"row {row} of its numbers has no time; mend or delete that row")
    if time.unit == CLOCK:  # midnight, or noon on a 12-hour clock
        times = np.unwrap(times, period=_HALF_DAY_S)
    times = _without_wraps(times)
    if (new := _new_rows(reading, times)) is not None:
        time, *counters = (replace(one, values=one.values[new]) for one in (time, *counters))
        return timed(_only(reading, new), time, counters, options)
    unit_s = 1.0 if time.unit == CLOCK else SECONDS.get(options.time_unit or time.unit.lower())
    unit_s = unit_s or _epoch_unit(times)
    stated_hz = options.rate or reading.rate_hz
    stated_step = 1 / (stated_hz * unit_s) if stated_hz and unit_s else None
    if not unit_s and is_counter(time) and np.median(np.diff(times)) == 1:
        stated_step = 1
    try:
        positions, breaks, sure = _placed(times, counters, stated_step)
    except HiddenLosses:
        if not stated_step or np.diff(times).min() < 0 or np.ptp(times) < stated_step * len(times):
            raise
        positions, breaks, sure = *place_by_rate(times, stated_step), True
    longest = _longest(breaks, len(times))
    fitted = rate_from_times((times[longest] - times[0]) * (unit_s or 1), positions[longest])
    if fitted and not unit_s and not _is_seconds(fitted, times[0]):
        if not stated_hz and (fitted != 1 or is_time(time)):
            raise Unreadable(
                f"its time column steps by {1 / fitted:g} but names no unit; give `rate=`, or "
                + (
                    "`time_unit=` (s, ms, us or ns)"
                    if fitted < 1e3
                    else "`time_unit=days` for dates"
                )
            )
        fitted = None
    if fitted and not sure:
        reading = replace(reading, flags=(*reading.flags, Flag("unsure_rate")))
    starts = {*positions[breaks].tolist(), *positions[list(reading.breaks)].tolist()}
    reading = replace(reading, breaks=tuple(sorted(starts)), start_s=times[0] * (unit_s or 1))
    reading = _filled(reading, positions)
    return _with_rate(reading, fitted, bool(time.unit or options.time_unit)) if fitted else reading


def _new_rows(reading: Reading, times: np.ndarray) -> np.ndarray | None:
    """The rows to keep, if a logger that polls wrote some twice, stamp and all.

    Stamps that step by their last digit repeat anyway, so they prove nothing.
    """
    again = np.flatnonzero(times[1:] == times[:-1])
    if not len(again) or not all(
        (s.values[again] == s.values[again + 1]).all() for s in reading.series
    ):
        return None
    new = np.delete(np.arange(len(times)), again + 1)
    varies = any(np.count_nonzero(np.diff(s.values[new])) > 0.9 * len(new) for s in reading.series)
    digits = np.log10(np.median(np.abs(np.diff(times[new])))) if varies else 0
    return None if abs(digits - round(digits)) < 0.01 else new


def _only(reading: Reading, rows: np.ndarray) -> Reading:
    repeats = len(reading.series[0].values) - len(rows)
    return replace(
        reading,
        series=[replace(one, values=one.values[rows]) for one in reading.series],
        speeds=None if reading.speeds is None else reading.speeds[rows],
        breaks=tuple(np.searchsorted(rows, reading.breaks).tolist()),
        notes=[*reading.notes, f"left out {repeats} rows that repeat the row before, time and all"],
    )


def _placed(
    times: np.ndarray, counters: list[Series], stated_step: float | None
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The result of ``place_samples``, and whether no other samples can be missing."""
    if not counters and is_even(np.diff(times)):
        return np.arange(len(times)), np.empty(0, int), True
    positions, breaks = place_samples(times, stated_step)
    for counts in (_without_wraps(one.values.astype(float)) for one in counters):
        steps = np.diff(counts)
        whole = positions[-1] < len(times) and not len(breaks)
        if whole and steps.min() == np.median(steps) == 1 < steps.max():
            return *place_samples(counts, 1), True
    longest = _longest(breaks, len(times))
    times, own = times[longest], positions[longest]
    fitted = stated_step and rate_from_times(times / stated_step, own)
    agrees = bool(fitted and abs(fitted - 1) < _AGREEING)
    return positions, breaks, agrees or len(own) < 2 or rules_out_losses(times, own)


def _longest(breaks: np.ndarray, length: int) -> slice:
    return slice(*max(pairwise([0, *breaks, length]), key=lambda ends: ends[1] - ends[0]))


def _is_seconds(rate_hz: float, start: float) -> bool:
    days = rate_hz > _FASTEST_UNSTATED_HZ and start * rate_hz > 1e6
    return rate_hz >= _SLOWEST_UNSTATED_HZ and not days


def _epoch_unit(times: np.ndarray) -> float | None:
    """The unit, from s to ns, in which ``times`` are a date counted from 1970 or 1904."""
    mean_step = np.ptp(times) / len(times)
    units = (unit for unit in (1, 1e-3, 1e-6, 1e-9) if 9e8 < times[0] * unit < 4.3e9)
    return next((unit for unit in units if mean_step * unit <= 1), None)


def _without_wraps(times: np.ndarray) -> np.ndarray:
    """Carry on a counter that overflows. One that returns to its first value has restarted."""
    steps = np.diff(times)
    drops = np.flatnonzero(steps < -0.5 * np.ptp(times))
    if not len(drops) or (step := np.median(steps)) <= 0:
        return times
    span = step - steps[drops].min()
    periods = [60, 3600, *(base ** np.round(np.log(span) / np.log(base)) for base in (2, 10))]
    period = min(periods, key=lambda period: abs(period - span))
    counts = step == 1 and (period <= 256 or period == 65_536)
    overflows = counts or times[0] > times[drops + 1].min() + 2 * step
    fits = overflows and abs(period - span) < 1.5 * step and times.max() < period + step
    return np.unwrap(times, period=period) if fits else times


def _filled(reading: Reading, positions: np.ndarray) -> Reading:
    grid = np.arange(positions[-1] + 1)
    if not (lost := len(grid) - len(positions)):
        return reading
    note = f"its time column shows {lost} lost samples in {len(grid)}, which were interpolated"
    return replace(
        reading,
        series=[replace(s, values=np.interp(grid, positions, s.values)) for s in reading.series],
        speeds=None if reading.speeds is None else np.interp(grid, positions, reading.speeds),
        flags=(*reading.flags, Flag("filled")),
        notes=[*reading.notes, note],
    )


def _with_rate(reading: Reading, fitted_hz: float, has_unit: bool) -> Reading:
    """The header's rate stands, unless the column has more digits or shows a thinned export."""
    wins = not reading.rate_hz
    if reading.rate_hz and abs(fitted_hz / reading.rate_hz - 1) > 0.01:
        note = f"its header gives {reading.rate_hz:g} Hz, but its time column {fitted_hz:g} Hz"
        reading, wins = replace(reading, notes=[*reading.notes, note]), has_unit
    elif reading.step_s:
        wins = 1e-5 < abs(fitted_hz * reading.step_s - 1) <= rounding_of(reading.step_s)
    return replace(reading, rate_hz=fitted_hz, rate_source="time column") if wins else reading
