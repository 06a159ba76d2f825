"""Sort the series of a reading into time, speed and channels, in the same way for every format."""

import re
from dataclasses import replace

import numpy as np

from rotorkit.data.table import distinct
from rotorkit.data.units import UNKNOWN, find_unit
from rotorkit.ingest.cells import CLOCK, SECONDS
from rotorkit.ingest.options import ImportOptions, listed
from rotorkit.ingest.readers.reading import A_SPECTRUM, Reading, Series, Unreadable
from rotorkit.ingest.readers.timing import find_gaps, is_ramp, rate_from_times

_TIME = re.compile(
    r"(x:|rel\w* |abs\w* |elapsed )?(t|time|times|time[ _]?stamps?|zeit|temps|tiempo|tempo|x.axis"
    r"|x.value|seconds?|seconds.elapsed|date[ _]?time|epoch)",
    re.IGNORECASE,
)
_FREQUENCY = re.compile(r"(x:)?(freq\w*|hz|orders?)", re.IGNORECASE)
_SPEED = re.compile(r"((shaft|rotor|motor)[ _]?)?(speed[ _]?)?rpm", re.IGNORECASE)
_MAGNITUDE = re.compile(r"gftotal|tgf|absolute acceleration|magnitude|resultant", re.IGNORECASE)
_SLOWEST_UNSTATED_HZ = 90  # below this, a time column with no unit is as likely milliseconds
_HALF_DAY_S = 43_200


def assemble(reading: Reading, options: ImportOptions) -> Reading:
    """The channels of ``reading`` alone, with the rate, speed and gaps that the file gives."""
    notes = list(reading.notes)
    series = _same_clock([s for s in reading.series if len(s.values)], options, notes)
    axes = [s for i, s in enumerate(series) if _is_axis(s, i, len(series))]
    speeds = [s for s in series if _SPEED.fullmatch(s.name) or s.unit.lower() == "rpm"]
    channels = [s for s in series if s not in axes and s not in speeds]
    _refuse_spectrum(series)
    for cause, unwanted in (("empty", _is_empty), ("a magnitude", _is_magnitude)):
        if (dropped := [s for s in channels if unwanted(s)]) and len(dropped) < len(channels):
            notes.append(f"left out as {cause}: {', '.join(s.name or 'a column' for s in dropped)}")
            channels = [s for s in channels if s not in dropped]
    if not channels or len(channels[0].values) < 2:
        raise Unreadable("holds no samples of any signal; check how it was exported")

    rate_hz, source, breaks = channels[0].rate_hz, "header", reading.breaks
    time = _time_axis(axes)
    if time is not None and options.time_unit != "none":
        fitted, breaks = _timing(time, options, needed=not (rate_hz or options.rate))
        if fitted and rate_hz and abs(fitted / rate_hz - 1) > 0.01:
            notes.append(f"its header gives {rate_hz:g} Hz, but its time column {fitted:g} Hz")
            rate_hz = None if time.unit or options.time_unit else rate_hz  # as in a thinned export
        if fitted and not rate_hz:
            rate_hz, source = fitted, "time column"
    if strange := sorted({s.unit for s in channels if find_unit(s.unit) is None}):
        notes.append(f"units that are not known were stored as unknown: {', '.join(strange)}")
    names = _channel_names([s.name for s in channels])
    return replace(
        reading,
        series=[
            Series(s.values, name, find_unit(s.unit) or UNKNOWN)
            for s, name in zip(channels, names, strict=True)
        ],
        rate_hz=rate_hz,
        rate_source=source,
        rpm=_mean_speed(speeds[0].values) if speeds else reading.rpm,
        breaks=breaks,
        notes=notes,
    )


def _same_clock(series: list[Series], options: ImportOptions, notes: list[str]) -> list[Series]:
    """The series that share the rate and length of the longest, or of one that was asked for."""
    if not series:
        return series
    asked = [s for s in series if s.name in listed(options.channels)]
    longest = max(asked or series, key=lambda s: (len(s.values), s.rate_hz or 0))
    size, rate_hz = len(longest.values), longest.rate_hz or 1
    kept = [
        s
        for s in series
        if abs(len(s.values) / size - 1) <= 0.01
        and abs((s.rate_hz or rate_hz) / rate_hz - 1) < 1e-6
    ]
    if others := [s.name for s in series if s not in kept]:
        notes.append(f"left out for another rate or length (see `channels=`): {', '.join(others)}")
    size = min(len(s.values) for s in kept)
    if any(len(s.values) > size for s in kept):
        notes.append("its channels differ a little in length, and were cut to the shortest")
    return [Series(s.values[:size], s.name, s.unit, s.rate_hz) for s in kept]


def _is_time(series: Series) -> bool:
    return series.unit.lower() in (*SECONDS, CLOCK) or bool(_TIME.fullmatch(series.name))


def _is_axis(series: Series, position: int, count: int) -> bool:
    """Whether ``series`` is time or a row number."""
    if series.unit.lower() in (*SECONDS, CLOCK):
        return True
    if not _is_time(series):
        return count > 1 and (position < 2 or not series.unit) and is_ramp(series.values)
    # "T" may be tangential, and "X axis" a sensor's: only time runs one way.
    steps = np.diff(series.values[:4096].astype(float))
    one_way = min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)) <= len(steps) / 20
    return bool(one_way) or (count > 1 and series.name.lower().startswith("time"))


def _is_empty(series: Series) -> bool:
    return bool(np.isnan(series.values[0]) and np.isnan(series.values).all())


def _is_magnitude(series: Series) -> bool:
    return bool(_MAGNITUDE.fullmatch(series.name)) and not (series.values < 0).any()


def _refuse_spectrum(series: list[Series]) -> None:
    first = series[0] if series else Series(np.empty(0))
    named = _FREQUENCY.fullmatch(first.name) or first.unit.lower() in ("hz", "khz")
    if named and len(series) > 1 and (np.diff(first.values) > 0).all():
        raise Unreadable(A_SPECTRUM)


def _time_axis(axes: list[Series]) -> Series | None:
    """The axis that tells most about time: one with a unit, one named time, not a row number."""

    def rank(axis: Series) -> tuple[bool, bool, bool, float]:
        counts = axis.values[1] - axis.values[0] == 1
        return axis.unit.lower() in SECONDS, _is_time(axis), not counts, -abs(float(axis.values[0]))

    return max(axes, key=rank, default=None)


def _timing(
    time: Series, options: ImportOptions, *, needed: bool
) -> tuple[float | None, tuple[int, ...]]:
    """The rate, if the column gives one beyond doubt, and the samples that follow its gaps."""
    times = np.asarray(time.values, dtype=float)
    if not np.isfinite(times).all():
        row = np.flatnonzero(~np.isfinite(times))[0] + 1
        raise Unreadable(f"row {row} of its numbers has no time; mend or delete that row")
    if time.unit == CLOCK:  # midnight, or noon on a 12-hour clock
        times = np.unwrap(times, period=_HALF_DAY_S)
    unit_s = 1.0 if time.unit == CLOCK else SECONDS.get(options.time_unit or time.unit.lower())
    if unit_s is None and times[0] > 1e8:  # since 1970, in s, ms, us or ns
        unit_s = 1e-3 ** int(np.log10(times[0] / 1e8) // 3)
    gaps = find_gaps(times)
    fitted = rate_from_times(times if unit_s in (None, 1) else (times - times[0]) * unit_s, gaps)
    if unit_s is None and fitted and fitted < _SLOWEST_UNSTATED_HZ:
        if needed and (fitted != 1 or _is_time(time)):
            raise Unreadable(
                f"its time column steps by {1 / fitted:g} but names no unit; "
                "give `time_unit=` (s, ms or us) or `rate=`"
            )
        fitted = None
    return fitted, tuple(gaps.tolist())


def _mean_speed(rpm: np.ndarray) -> float | None:
    known = np.abs(rpm[np.isfinite(rpm)])
    return float(known.mean()) or None if len(known) else None


def _channel_names(names: list[str]) -> tuple[str, ...]:
    """Number unnamed channels and repeated names. Commas would split a list of names."""
    plain = (" ".join(name.replace(",", " ").split()) for name in names)
    return tuple(distinct(name or f"ch{position}" for position, name in enumerate(plain, 1)))
