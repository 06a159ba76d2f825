"""One file's way to recordings: read, described, calibrated, cut at gaps and checked."""

import os
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.data.channels import TACHOMETER, Channel, Channels
from rotorkit.data.lineage import content_hash
from rotorkit.data.recordings import Recording, recording_meta
from rotorkit.errors import RotorkitError
from rotorkit.ingest.channels import conform, shape_channels
from rotorkit.ingest.intake import intake, remarks
from rotorkit.ingest.manifest import read_lines
from rotorkit.ingest.patterns import Pattern
from rotorkit.ingest.public_sets import LAYOUTS
from rotorkit.ingest.readers import read_file
from rotorkit.ingest.readers.reading import Hints, Reading
from rotorkit.ingest.settings import ImportSettings
from rotorkit.ingest.sources import Source, pattern_cells

#: Columns that the toolkit fills. A user's column of such a name is kept as ``stated_<name>``.
_RESERVED = {*recording_meta(np.zeros(1), 1), "rpm_spread", "pulses_per_rev", "part", "take"}
_RESERVED |= {"parents", "row", "signal", "channels", "refine", "rpm_range"}
_RATE_TOLERANCE = 0.002
_SLOWEST_LIKELY_RPM = 100


@dataclass(frozen=True, eq=False)
class Imported:
    """The recordings of one file, how it was read, and what to tell the user, by topic."""

    source: str
    how: str
    channels: Channels
    recordings: list[Recording]
    remarks: dict[str, str]


def import_file(source: Source, settings: ImportSettings) -> Imported:
    """Read one file, with everything that is stated about it."""
    path = source.path
    cells = (
        pattern_cells(Pattern(settings.pattern), path) if settings.pattern else {}
    ) | source.cells
    known = LAYOUTS[settings.layout].describe(path) if settings.layout and path.exists() else {}
    rate_hz = cells.get("rate") or settings.rate or known.get("rate")
    readings = read_file(path, settings.hints(rate_hz))
    return import_readings(
        readings, os.fsencode(path).decode(errors="replace"), cells, settings, known
    )


def import_readings(
    readings: list[Reading],
    source: str,
    cells: dict[str, Any],
    settings: ImportSettings,
    known: dict[str, Any] | None = None,
) -> Imported:
    """``cells`` are stated for this file alone, and ``known`` is what its layout says."""
    options = {name: getattr(settings, name) for name in ("rate", "rpm", "label", "group")}
    stated = (known or {}) | {n: v for n, v in options.items() if v is not None} | cells
    labels = _labels(settings, len(readings), source)
    recordings: list[Recording] = []
    said: dict[str, str] = {}
    channels: Channels = ()
    for i, reading in enumerate(readings):
        signal, own = _with_tachometer(reading, settings, source)
        channels = channels or own
        signal = conform(signal, own, channels, f"{source}, part {reading.part}", "its first part")
        said |= {text: text for text in reading.notes}
        meta = _metadata(reading, stated | ({"label": labels[i]} if labels else {}), source, said)
        recordings += _pieces(signal, channels, reading.breaks, meta, settings)
    if not recordings:
        raise RotorkitError(f"{source}: has a gap after every sample; check its time column")
    for recording in recordings:
        said = remarks(recording, channels) | said
        if settings.rpm_range and np.isnan(recording.meta["rpm"]):
            said["range"] = "no one speed in --rpm-range explains it, so its speed is unknown"
    origin = "stated" if "rate" in stated else f"from the {readings[0].rate_source}"
    return Imported(source, f"{readings[0].how}; rate {origin}", channels, recordings, said)


def _labels(settings: ImportSettings, count: int, source: str) -> list[str]:
    if not settings.labels:
        return []
    lines = [
        line.strip().strip('"') for line in read_lines(Path(settings.labels), settings.encoding)
    ]
    labels = [line for line in lines if line]
    if len(labels) == count + 1 and labels[0].lower() in ("label", "class", "target"):
        return labels[1:]
    if len(labels) != count:
        raise RotorkitError(
            f"{source}: holds {count} recordings, but {settings.labels} has {len(labels)} labels; "
            "give one a line"
        )
    return labels


def _with_tachometer(
    reading: Reading, settings: ImportSettings, source: str
) -> tuple[np.ndarray, Channels]:
    """The chosen channels, and last the tachometer, which may be a file of its own."""
    tach = str(settings.tach)
    if (
        settings.tach is None
        or tach in reading.names
        or tach.isdecimal()
        or not Path(tach).is_file()
    ):
        return shape_channels(reading, settings, source)
    signal, channels = shape_channels(reading, replace(settings, tach="none"), source)
    pulses = read_file(Path(tach), Hints(rate_hz=settings.rate))[0].signal
    if pulses.shape != (1, signal.shape[1]):
        raise RotorkitError(
            f"{tach}: has {len(pulses)} channels of {pulses.shape[1]} samples; a tachometer file "
            f"for {source} needs one of {signal.shape[1]}"
        )
    return np.vstack([signal, pulses]), (*channels, Channel("tach", role=TACHOMETER))


def _metadata(
    reading: Reading, stated: dict[str, Any], source: str, said: dict[str, str]
) -> dict[str, Any]:
    """The arguments of ``intake`` for one reading. Remarks are added to ``said``."""
    extra = dict(stated)
    rate_hz = extra.pop("rate", reading.rate_hz)
    if not rate_hz:
        raise RotorkitError(
            f"{source}: does not give its sampling rate; give --rate, or a manifest with rates"
        )
    if reading.rate_hz and abs(rate_hz / reading.rate_hz - 1) > _RATE_TOLERANCE:
        said["rate"] = (
            f"its {reading.rate_source} gives {reading.rate_hz:g} Hz; "
            f"the stated {rate_hz:g} Hz was used"
        )
    speeds = {
        "stated": extra.pop("rpm", None),
        "file": reading.rpm,
        "nominal": extra.pop("catalogue_rpm", None),
    }
    origin, rpm = next(((o, rpm) for o, rpm in speeds.items() if rpm), ("", None))
    if rpm and rpm < _SLOWEST_LIKELY_RPM:
        said["slow"] = f"its speed is given as {rpm:g} rpm; if that is in Hz, multiply it by 60"
    meta = {name: str(extra.pop(name, "")) for name in ("label", "group")}
    extra = {f"stated_{n}" if n in _RESERVED else n: value for n, value in extra.items()}
    return {
        **extra,
        **meta,
        **({"part": reading.part} if reading.part else {}),
        "source": source,
        "recording": content_hash(reading.signal),
        "rate_hz": float(rate_hz),
        "rpm": rpm,
        "rpm_source": origin,
    }


def _pieces(
    signal: np.ndarray,
    channels: Channels,
    breaks: tuple[int, ...],
    meta: dict[str, Any],
    settings: ImportSettings,
) -> list[Recording]:
    """One recording for each stretch between gaps, so that no window can cross one."""
    return [
        intake(
            signal[:, start:stop],
            channels=channels,
            pulses_per_rev=settings.pulses_per_rev,
            rpm_range=settings.rpm_range,
            refine=settings.refine,
            start=start,
            stop=stop,
            quality="gap" if breaks else "",
            **meta,
        )
        for start, stop in pairwise((0, *breaks, signal.shape[1]))
        if stop - start > 1
    ]
