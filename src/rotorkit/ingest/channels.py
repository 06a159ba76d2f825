"""From the columns of a file to named channels, with their roles and in physical units."""

import math
import re

import numpy as np

from rotorkit.data.channels import TACHOMETER, Channel, Channels, match
from rotorkit.data.units import UNKNOWN, find_unit, parse_unit
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.ingest.cells import number, split_heading
from rotorkit.ingest.options import ImportOptions, listed
from rotorkit.ingest.readers.reading import Reading, Series

#: The end of a heading that states a unit, where "(DE)" or "(left)" only tells channels apart.
_A_UNIT = re.compile(
    r"\[([^\d\]][^\]]*)\]$|\((.*[/^²°%].*|counts?|lsb|raw|adc|bits|codes?|db|ma|nm|\w*gal|\w+-g)\)$"
    r"|_(counts?|lsb|adc)$|[(\[]([\d.e^-]*\d ?[*x]? ?m?g|m?g ?[*x×] ?\d[\d.e^-]*)[)\]]$",
    re.IGNORECASE,
)
_SENSITIVITY = re.compile(
    r"([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(?:(m?V|counts?|LSB)\s*/\s*\(?(.+?)\)?)?", re.IGNORECASE
)


def shape_channels(
    reading: Reading, tach: int | None, unused: int | None, options: ImportOptions, where: str
) -> tuple[np.ndarray, Channels]:
    """The chosen channels of ``reading``, scaled, and last the one at ``tach``."""
    names = reading.names
    chosen = [_position(n, names, "`channels=`", where) for n in listed(options.channels)]
    rows = [i for i in dict.fromkeys(chosen or range(len(names))) if i not in (tach, unused)]
    if not rows and tach is None:
        raise RotorkitError(f"{where}: holds a speed, but no signal; check how it was exported")
    pair = [_position(name, names, "`xy=`", where) for name in listed(options.xy)]
    if not set(pair) <= set(rows) or len(set(pair)) < len(pair):
        raise UsageError("`xy=` must name two of the vibration channels that are kept")
    axes = dict(zip(pair, "xy", strict=False))
    units = _one_each(listed(options.unit), len(rows), "`unit=`", where)
    sensitivities = _one_each(listed(options.sensitivity), len(rows), "`sensitivity=`", where)

    channels, gains = [], []
    for i, unit, sensitivity in zip(rows, units, sensitivities, strict=True):
        found = Channel(names[i], reading.units[i])
        if unit and not sensitivity and not options.names and (own := _odd_unit(reading.series[i])):
            raise RotorkitError(
                f"{where}: channel {found.name} is in {own!r}, which cannot be converted to "
                f"{unit}; give `sensitivity=`, or leave it out with `channels=`, or, if it is in "
                f"{unit} after all, replace its heading with `names=`"
            )
        unit, gain = _calibrate(found, parse_unit(unit), sensitivity, where)
        channels.append(Channel(names[i], unit, axis=axes.get(i, "")))
        gains.append(gain)
    kept = rows if tach is None else [*rows, tach]
    signal = reading.signal if kept == list(range(len(names))) else reading.signal[kept]
    if options.remove_offset or any(gain != 1 for gain in gains):
        signal = signal.copy()
        for values, gain in zip(signal, gains, strict=False):
            finite = np.isfinite(values)
            if options.remove_offset and finite.any():
                values -= values.mean(dtype=np.float64, where=finite)
            values *= np.float32(gain)
    if tach is not None:  # its unit does not matter, and must not keep files apart
        channels.append(Channel(names[tach], role=TACHOMETER))
    return signal, tuple(channels)


def _position(name: str, names: tuple[str, ...], option: str, where: str) -> int:
    """A channel by name, or by number from 1."""
    for spelling in (name, split_heading(name)[0]):
        if spelling in names:
            return names.index(spelling)
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise RotorkitError(
        f"{where}: has no channel {name!r}; give {option} a name ({', '.join(names)}) "
        f"or a number from 1 to {len(names)}"
    )


def _odd_unit(series: Series) -> str:
    """The unit that the file states for ``series``, if it is none that can be converted."""
    if series.unit:
        return series.unit if find_unit(series.unit) is None else ""
    found = _A_UNIT.search(series.name)
    return found[found.lastindex or 0] if found else ""


def _one_each(values: tuple[str, ...], count: int, option: str, where: str) -> tuple[str, ...]:
    if len(values) <= 1:
        return (values or ("",)) * count
    if len(values) != count:
        raise RotorkitError(
            f"{where}: has {count} vibration channels, but {option} lists {len(values)} values; "
            "give one for all, or one for each"
        )
    return values


def _calibrate(found: Channel, unit: str, sensitivity: str, where: str) -> tuple[str, float]:
    """The unit to store a channel in, and the gain that brings its values there."""
    stated = Channel(found.name, unit)
    if not sensitivity:
        if UNKNOWN in (found.unit, unit):
            return (unit if found.unit == UNKNOWN else found.unit), 1.0
        if found.quantity != stated.quantity:
            remedy = "give `sensitivity=`" if found.quantity == "voltage" else "drop `unit=`"
            raise RotorkitError(
                f"{where}: says that channel {found.name} is in {found.unit}, not {unit}; "
                f"{remedy}, or choose channels with `channels=`"
            )
        return unit, found.si_factor / stated.si_factor
    if found.quantity not in ("voltage", UNKNOWN):
        raise RotorkitError(
            f"{where}: channel {found.name} is already in {found.unit}; drop `sensitivity=`"
        )
    physical = stated.quantity not in ("voltage", UNKNOWN)
    volts_per_unit, per = parse_sensitivity(sensitivity, unit if physical else "g")
    volts = found.si_factor if found.unit != UNKNOWN or physical else stated.si_factor
    if physical:
        converted, gain = _calibrate(Channel(found.name, per), unit, "", where)
        return converted, gain * volts / volts_per_unit
    return per, volts / volts_per_unit


def parse_sensitivity(text: str, default_unit: str) -> tuple[float, str]:
    """Volts for each unit, and that unit, from ``100mV/g``, ``8 V/mm`` or a number of mV."""
    found = _SENSITIVITY.fullmatch(text)
    value = number(found[1]) if found else None
    if not found or not value or not math.isfinite(value):
        raise UsageError(f"`sensitivity=` takes a value such as 100mV/g or 8V/mm, not {text!r}")
    volts = value if (found[2] or "mV").lower() != "mv" else value / 1000
    return volts, parse_unit(found[3] or default_unit)


def conform(
    signal: np.ndarray, have: Channels, want: Channels, where: str, first: str
) -> np.ndarray:
    """``signal`` with the order and units of ``want``, the channels of the file ``first``."""
    if have == want:
        return signal
    if {(c.name, c.role) for c in have} != {(c.name, c.role) for c in want}:
        raise RotorkitError(
            f"{where}: has the channels {', '.join(c.name for c in have)}, but {first} has "
            f"{', '.join(c.name for c in want)}; choose shared ones with `channels=`, "
            "or rename them with `names=`"
        )
    order, factors = match(have, want, where)
    return signal[order] * factors.astype(np.float32)[:, None]
