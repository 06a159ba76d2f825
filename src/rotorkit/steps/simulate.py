"""Simulated recordings of a rotor with faults."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rotorkit.data.channels import TACHOMETER, Channel, Channels
from rotorkit.data.history import logged
from rotorkit.data.lineage import content_hash
from rotorkit.data.recordings import Recording, RecordingStream, collected, recording_meta
from rotorkit.errors import RotorkitError, UsageError, choose, positive
from rotorkit.feedback import note
from rotorkit.physics import presets
from rotorkit.physics.cases import fault_name, label, parse_faults
from rotorkit.physics.rig import Rig, Sensor, load_rig
from rotorkit.physics.simulation import Simulation, plan, run
from rotorkit.physics.sweep import Speeds, Sweep

PAPER = "simulation-paper"
RANDOM = "random"
MOST_TAKES = 10_000_000

_PRESETS = {PAPER: presets.paper_rig, RANDOM: lambda: Rig().but(run=presets.RANDOM_RUN)}
_SENSORS = {
    "accelerometer": (Channel("bearing", "g"),),
    "accelerometers": (Channel("x", "g", axis="x"), Channel("y", "g", axis="y")),
    "probes": (Channel("x", "um", axis="x"), Channel("y", "um", axis="y")),
}
_LABELS = {"severity": label, "fault": fault_name}


def stream_simulations(
    *faults: str,
    rpm: float | Sequence[float] = (),
    run_up: Speeds | None = None,
    severity: float | Sequence[float] = (),
    takes: int | None = None,
    seconds: float | None = None,
    rate_hz: float | None = None,
    sensor: str | None = None,
    keyphasor: bool = False,
    noise: float = 1,
    labels: str | None = None,
    rig: Rig | str | os.PathLike[str] | None = None,
    preset: str | None = None,
    seed: int = 0,
) -> RecordingStream:
    """Simulate every fault at every severity and speed, ``takes`` times, each on a new mounting.

    ``faults`` are words such as ``healthy``, ``crack``, ``crack:3`` or ``crack:3+unbalance``.
    What is not given comes from the ``rig`` file or the ``preset``: ``simulation-paper``, or
    ``random`` for a different rig and speed in each take. ``run_up`` holds a first and last rpm,
    and adds a keyphasor. ``sensor`` is ``accelerometer``, ``accelerometers`` or ``probes``, and
    ``noise`` scales the broadband noise. ``labels`` is ``severity`` (``crack_3mm``) or ``fault``.

    A take depends on ``seed``, its faults, its speed and its number, and not on the other takes.
    """
    if preset and rig is not None:
        raise UsageError("a preset brings its own rig; give --preset or --rig, not both")
    faults = faults or (presets.PAPER_FAULTS if preset == PAPER else ())
    if not faults:
        raise UsageError("name at least one fault, as in `simulate healthy crack`")
    takes = (1 if preset == PAPER else 4) if takes is None else takes
    if takes < 1 or not 0 <= noise <= 1e6:
        raise UsageError("--takes must be 1 or more, and --noise from 0 to 1e6")
    speeds = [(value, value) for value in _numbers(rpm, "--rpm")]
    if run_up:
        speeds.append((positive(run_up[0], "--run-up"), positive(run_up[1], "--run-up")))
    base = choose(_PRESETS, preset, "preset")() if preset else load_rig(rig)
    base = configured(base, seconds, rate_hz, sensor, keyphasor or bool(run_up))
    requests, severities = parse_faults(faults), _numbers(severity, "--severity")
    sweep = Sweep(base, requests, severities, speeds, takes, noise, preset == RANDOM, seed)
    count, channels = sweep.count(), simulated_channels(base.sensor)
    if count > MOST_TAKES:
        raise RotorkitError(f"{count:,} takes are past the limit of {MOST_TAKES:,}; ask for fewer")
    data_bytes = 4 * len(channels) * count * plan(next(sweep.cases())).samples
    labels = labels or ("fault" if preset else "severity")
    choose(_LABELS, labels, "kind of label")
    items = _recordings(sweep, labels, as_asked=preset == PAPER)
    if preset == PAPER and len(channels) == 2:
        items, count = _one_channel_each(items), 2 * count
        channels = (replace(channels[0], name="probe", axis=""),)
    history = logged(
        "simulate",
        faults=faults,
        speeds_rpm=speeds,
        severity=severities,
        takes=takes,
        noise=noise,
        labels=labels,
        preset=preset,
        rig=base.model_dump(exclude={"inputs"}),
        seed=seed,
    )
    return RecordingStream(
        channels=channels, items=items, count=count, data_bytes=data_bytes, history=history
    )


simulate = collected(stream_simulations)


def configured(
    rig: Rig, seconds: float | None, rate_hz: float | None, sensor: str | None, keyphasor: bool
) -> Rig:
    """The rig, with the options that were given in place of its own settings."""
    kind = sensor or rig.sensor.kind
    choose(_SENSORS, kind, "sensor")
    return rig.but(
        sensor={"kind": kind, "keyphasor": keyphasor or rig.sensor.keyphasor},
        run={
            "seconds": rig.run.seconds if seconds is None else positive(seconds, "--seconds"),
            "rate_hz": rig.run.rate_hz if rate_hz is None else positive(rate_hz, "--rate"),
        },
    )


def simulated_channels(sensor: Sensor) -> Channels:
    return _SENSORS[sensor.kind] + (Channel("keyphasor", "V", TACHOMETER),) * sensor.keyphasor


def _numbers(values: float | Sequence[float], option: str) -> list[float]:
    return list(dict.fromkeys(positive(value, option) for value in np.ravel(values).tolist()))


def _recordings(sweep: Sweep, labels: str, as_asked: bool) -> Iterator[Recording]:
    """Label each take by the faults that showed in it, unless ``as_asked``."""
    relabelled: Counter[tuple[str, str]] = Counter()
    for take in run(sweep.cases()):
        shown = take.case.condition if as_asked else take.condition
        if shown != take.case.condition:
            relabelled[_LABELS[labels](take.case.condition), _LABELS[labels](shown)] += 1
        meta = recording_meta(
            take.signal,
            take.case.rig.run.rate_hz,
            recording=content_hash(take.signal[: -1 if take.case.rig.sensor.keyphasor else None]),
            label=_LABELS[labels](shown),
            fault=fault_name(shown),
            severity=shown[0][1] if len(shown) == 1 else np.nan if shown else 0.0,
            fault_showed=take.condition == take.case.condition,
            **_provenance(take),
        )
        yield Recording(take.signal, meta)
    for (asked, given), count in relabelled.items():
        note(
            f"{count} take(s) of {asked} are labelled {given}, because the fault never acted: "
            "a rub or a loose foot must touch, and whirl needs speed and room to grow"
        )


def _provenance(take: Simulation) -> dict[str, Any]:
    """``rpm`` is the set speed, as on a rig without a tachometer, and ``rpm_true`` the truth."""
    case = take.case
    return {
        "source": f"simulated {case}, take {case.mounting}",
        "rpm": sum(case.rpm) / 2,
        "rpm_spread": take.rpm_spread if case.rpm[0] != case.rpm[1] else np.nan,
        "rpm_true": take.rpm,
        "quality": "unsteady" if case.rpm[0] != case.rpm[1] else "",
        "take_number": case.mounting,
        "group": f"mounting-{case.entropy:032x}"[:25],
        "simulated": True,
    }


def _one_channel_each(runs: Iterator[Recording]) -> Iterator[Recording]:
    """The x and y of each run as two recordings with one lineage, as the paper counts them."""
    for both in runs:
        for axis, signal in zip("xy", both.signal, strict=True):
            own = {"source": f"{both.meta['source']}, {axis}", "direction": axis}
            yield Recording(signal[None], both.meta | own)
