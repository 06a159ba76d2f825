"""Tachometers of any kind, in the file or in one of their own: pulses, pulse times, or speeds."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from rotorkit.dsp.tachometer import has_two_levels
from rotorkit.ingest.cells import SECONDS, split_heading
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers import read_file
from rotorkit.ingest.readers.reading import Reading, Series, Unreadable, stretched
from rotorkit.ingest.readers.roles import TACHOMETER_NAME, is_speed

_HIGHEST_VOLTS = 30
_RPM = {"hz": 60, "rps": 60, "rev/s": 60, "rad/s": 30 / np.pi}
_SPEED_UNIT = re.compile(rf"(?i)(?<![a-z])({'|'.join(_RPM)})\b")
_KINDS = "`tach_kind=times` if it holds the times of pulses, or `tach_kind=rpm` if speeds"


def find_tachometer(
    reading: Reading, options: ImportOptions, rate_hz: float
) -> tuple[Reading, int | None, int | None]:
    """``reading`` with its tachometer as pulses, the position of those, and one to leave out.

    A tachometer that holds speeds is left out of the channels, and becomes ``reading.speeds``.
    """
    found = _find(reading, options)
    if found is None:
        if options.tach_kind and not (options.tach_kind == "rpm" and reading.speeds is not None):
            raise Unreadable("has no channel called tach; name the tachometer with `tach=`")
        return reading, None, None
    length, series = len(reading.series[0].values), reading.series
    position = series.index(found) if found in series else None
    if options.tach_kind == "rpm" or (not options.tach_kind and is_speed(found)):
        stated = _SPEED_UNIT.search(f"{found.name} {found.unit}")
        factor = _RPM[stated[0].lower()] if stated else 1
        return replace(reading, speeds=stretched(factor * found.values, length)), None, position
    doubt = ""
    if options.tach_kind == "times":
        seconds = found.values * SECONDS.get(found.unit, 1) - reading.start_s
        found = replace(found, values=_pulses_at(seconds * rate_hz, length))
    elif len(found.values) != length:
        doubt = f"has {len(found.values)} values for {length} samples; give {_KINDS}"
        if options.tach is not None:
            raise Unreadable(f"its tachometer, {options.tach}, {doubt}")
    elif not options.tach_kind and _looks_like_speeds(found.values):
        doubt = "looks like speeds, not pulses; give `tach_kind=rpm` or `tach_kind=pulses`"
    if doubt:
        notes = [*reading.notes, f"{found.name} was not used: it {doubt}"]
        return replace(reading, notes=notes), None, position
    if found in series:
        return reading, position, None
    at = len(series) if position is None else position
    return replace(reading, series=[*series[:at], found, *series[at + 1 :]]), at, None


def _find(reading: Reading, options: ImportOptions) -> Series | None:
    candidates, name = [*reading.series, *reading.others], str(options.tach)
    if options.tach is None:
        return next((one for one in candidates if TACHOMETER_NAME.fullmatch(one.name)), None)
    if name == "none":
        return None
    for one in candidates:
        if one.name in (name, split_heading(name)[0]):
            return one
    if name.isdecimal() and 1 <= int(name) <= len(reading.series):
        return reading.series[int(name) - 1]
    if not Path(name).is_file():
        raise Unreadable(
            f"has no channel {name!r}; give `tach=` a name ({', '.join(reading.names)}), a number "
            f"from 1 to {len(reading.series)}, or a file"
        )
    own = ImportOptions(rate=options.rate, tach_kind=options.tach_kind)
    series = read_file(Path(name), replace(own, names="tach") if own.tach_kind else own)[0].series
    if len(series) != 1:
        raise Unreadable(f"its tachometer file, {name}, has {len(series)} channels; keep one")
    return replace(series[0], name="tach")


def _looks_like_speeds(values: np.ndarray) -> bool:
    """Whether ``values`` waver slightly about a level, or about one far above any voltage."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if low > 0.98 * high > 0:
        return True
    return low > max(_HIGHEST_VOLTS, high / 2) and len(values) > 8 and not has_two_levels(values)


def _pulses_at(samples: np.ndarray, length: int) -> np.ndarray:
    """Pulses whose leading edges pass half height at these samples, fractions included."""
    samples = samples[np.isfinite(samples)]
    periods = np.diff(samples)
    inside = np.count_nonzero((samples >= 0) & (samples < length))
    if len(samples) < 2 or periods.min() <= 0 or inside < len(samples) / 2:
        raise Unreadable("its pulse times do not rise within the signal; give them in seconds")
    edge, width = min(2, periods.min() / 8), periods.min() / 3
    corners = samples[:, None] + [-edge, edge, width - edge, width + edge]
    return np.interp(np.arange(length), corners.ravel(), np.tile([0, 1, 1, 0], len(samples)))
