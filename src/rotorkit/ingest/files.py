"""One file's way to recordings: read, described, calibrated, cut at gaps and checked."""

import os
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.data.channels import TACHOMETER, Channel, Channels
from rotorkit.data.lineage import content_hash
from rotorkit.data.recordings import Recording, recording_meta
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.ingest.channels import conform, shape_channels
from rotorkit.ingest.encoding import decode
from rotorkit.ingest.intake import intake, remarks
from rotorkit.ingest.manifest import checked
from rotorkit.ingest.options import ImportOptions, listed
from rotorkit.ingest.patterns import Pattern
from rotorkit.ingest.public_sets import LAYOUTS
from rotorkit.ingest.readers import read_file
from rotorkit.ingest.readers.reading import Reading, naming

#: Columns that the toolkit fills. A user's column of such a name is kept as ``stated_<name>``.
_RESERVED = {*recording_meta(np.zeros(1), 1), "rpm_spread", "pulses_per_rev", "part", "take"}
_RESERVED |= {"parents", "row", "signal", "channels", "refine", "rpm_range"}
_RATE_TOLERANCE = 0.002
_SLOWEST_LIKELY_RPM = 100


@dataclass(frozen=True, eq=False)
class Outcome:
    """What came of one file: its recordings and what to tell the user by topic, or an error."""

    source: str
    how: str = ""
    channels: Channels = ()
    recordings: list[Recording] = field(default_factory=list)
    remarks: dict[str, str] = field(default_factory=dict)
    error: RotorkitError | None = None


def import_file(path: Path, cells: dict[str, Any], options: ImportOptions) -> Outcome:
    """Read one file, with its ``cells`` of the manifest and all else that is stated about it."""
    source = os.fsencode(path).decode(errors="replace")
    try:
        with naming(source):
            named = Pattern(options.pattern).cells(path) if options.pattern else {}
            named = checked(named, "its name")
        known = LAYOUTS[options.layout].describe(path) if options.layout and path.exists() else {}
        stated = known | _stated(options) | named | cells
        readings = read_file(path, replace(options, rate=stated.get("rate")))
        return import_readings(readings, source, options, stated)
    except UsageError:
        raise
    except RotorkitError as error:
        return Outcome(source, error=error)


def _stated(options: ImportOptions) -> dict[str, Any]:
    """The options that a manifest has columns for."""
    names = ("rate", "rpm", "label", "group", "bearing", "probe_angles", "rotation")
    return {name: value for name, value in options.given().items() if name in names}


def import_readings(
    readings: list[Reading],
    source: str,
    options: ImportOptions,
    stated: dict[str, Any] | None = None,
) -> Outcome:
    """Calibrate, cut and check ``readings``. ``stated`` is their metadata, if not the options'."""
    stated = stated or _stated(options)
    labels = _labels(options, len(readings), source)
    recordings: list[Recording] = []
    said: dict[str, str] = {}
    channels: Channels = ()
    for i, reading in enumerate(readings):
        signal, own = _with_tachometer(reading, options, source)
        channels = channels or own
        signal = conform(signal, own, channels, f"{source}, part {reading.part}", "its first part")
        said |= {text: text for text in reading.notes}
        meta = _metadata(reading, stated | ({"label": labels[i]} if labels else {}), source, said)
        recordings += _pieces(signal, channels, reading.breaks, meta, options)
    if not recordings:
        raise RotorkitError(f"{source}: has a gap after every sample; check its time column")
    for recording in recordings:
        said = remarks(recording, channels) | said
        if options.rpm_range and np.isnan(recording.meta["rpm"]):
            said["range"] = "no one speed in `rpm_range=` explains it, so its speed is unknown"
    origin = "stated" if "rate" in stated else f"from the {readings[0].rate_source}"
    return Outcome(source, f"{readings[0].how}; rate {origin}", channels, recordings, said)


def _labels(options: ImportOptions, count: int, source: str) -> list[str]:
    if not options.labels:
        return []
    with naming(options.labels):
        lines = decode(Path(options.labels).read_bytes(), options.encoding).split("\n")
    labels = [label for line in lines if (label := line.strip().strip('"'))]
    if len(labels) == count + 1 and labels[0].lower() in ("label", "class", "target"):
        return labels[1:]
    if len(labels) != count:
        raise RotorkitError(
            f"{source}: holds {count} recordings, but {options.labels} has {len(labels)} labels; "
            "give one a line"
        )
    return labels


def _with_tachometer(
    reading: Reading, options: ImportOptions, source: str
) -> tuple[np.ndarray, Channels]:
    """The chosen channels, and last the tachometer, which may be a file of its own."""
    tach = str(options.tach)
    if (
        options.tach is None
        or tach in reading.names
        or tach.isdecimal()
        or not Path(tach).is_file()
    ):
        return shape_channels(reading, options, source)
    signal, channels = shape_channels(reading, replace(options, tach="none"), source)
    pulses = read_file(Path(tach), ImportOptions(rate=options.rate))[0].signal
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
            f"{source}: does not give its sampling rate; give `rate=`, or a manifest with rates"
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
    if "bearing" in extra:
        extra["bearing"] = str(extra["bearing"]).strip()
    if "probe_angles" in extra:
        extra["probe_angles"] = ",".join(listed(extra["probe_angles"]))
    for name in _RESERVED.intersection(extra):
        said[f"column {name}"] = (
            f"rotorkit fills the column {name} itself, so yours is kept as stated_{name}"
        )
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
    options: ImportOptions,
) -> list[Recording]:
    """One recording for each stretch between gaps, so that no window can cross one."""
    return [
        intake(
            signal[:, start:stop],
            channels=channels,
            pulses_per_rev=options.pulses_per_rev,
            rpm_range=options.rpm_range,
            refine=options.refine,
            start=start,
            stop=stop,
            quality="gap" if breaks else "",
            **meta,
        )
        for start, stop in pairwise((0, *breaks, signal.shape[1]))
        if stop - start > 1
    ]
