"""From a stored recording to its evidence: sound channels, the tachometer, and long signals."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from rotorkit.data.channels import VIBRATION, tachometer
from rotorkit.data.quality import Quality
from rotorkit.data.recordings import Recordings
from rotorkit.diagnosis.electrical import MAINS_HZ
from rotorkit.diagnosis.evidence import Evidence, measure
from rotorkit.diagnosis.levels import ORDERS
from rotorkit.dsp.speed import estimate_speed
from rotorkit.dsp.tachometer import shaft_angle
from rotorkit.errors import RotorkitError
from rotorkit.physics.bearings import BearingOrders, parse_bearing

_FEWEST_REVOLUTIONS, _FEWEST_SAMPLES, _FEWEST_ORDERS = 2, 128, 3
_STRETCH_REVOLUTIONS, _STRETCH_SAMPLES = 400, 2**22
_OTHER_SPEEDS = 4  # a stated speed may be wrong by up to this factor
_SEARCH_REVOLUTIONS = 6  # in fewer, 2X passes for the speed
_HUM = 0.003  # a line this near the mains is no speed
_END_REVOLUTIONS, _SWEEP = 12, 0.08
_HALF, _DWARFS = ORDERS.tolist().index(0.5), 3
_DOMINANT = 0.8  # of the overall velocity


def stated_bearing(meta: dict[str, Any]) -> BearingOrders | None:
    """The orders of the bearing that a recording's metadata names, if any."""
    text = meta.get("bearing")
    if isinstance(text, float):  # a designation such as 6205 may have been read as a number
        text = None if np.isnan(text) else f"{text:g}"
    return parse_bearing(str(text or ""))


def measure_recording(
    recordings: Recordings, row: int, bearing: BearingOrders | None, *, keep_spectra: bool = False
) -> Iterator[Evidence]:
    """The evidence in each stretch of one recording, which is one unless it is long.

    Dead channels and those with NaN are left out. There is no evidence at all if none is left, or
    if the recording has no speed or too few samples.
    """
    meta = recordings.meta.row(row)
    flags = Quality.parse(meta["quality"])
    broken = {flag.channel for flag in flags.only("dead", "nan")}
    used = [
        i for i, c in enumerate(recordings.channels) if c.role == VIBRATION and c.name not in broken
    ]
    stated = meta["rpm_source"] != "tachometer" and (meta["rpm_nominal"] or 0) > 0
    rpm, rate_hz = (meta["rpm_nominal"] if stated else meta["rpm"]) or 0, meta["rate_hz"]
    revolutions = rpm / 60 * meta["samples"] / rate_hz
    if not (
        used
        and revolutions >= _FEWEST_REVOLUTIONS
        and meta["samples"] * 2 * meta["bandwidth_hz"] / rate_hz >= _FEWEST_SAMPLES
        and meta["bandwidth_hz"] >= _FEWEST_ORDERS * rpm / 60
    ):
        return
    channels = [recordings.channels[i] for i in used]
    tach = None if flags.only("no_pulses") else tachometer(recordings.channels)
    count = max(
        revolutions / _STRETCH_REVOLUTIONS,
        min(meta["samples"] / _STRETCH_SAMPLES, revolutions / 50),
    )
    for start, stop in pairwise(
        np.linspace(0, meta["samples"], max(1, round(count)) + 1, dtype=int)
    ):
        signal, turns = recordings.signal(row, start, stop), None
        if tach is not None:
            with suppress(RotorkitError):  # the shaft may stand for a whole stretch of a run-up
                turns = shaft_angle(signal[tach], rate_hz, meta.get("pulses_per_rev") or 1)
            if count >= 1.5 and (turns is None or turns[-1] - turns[0] < _FEWEST_REVOLUTIONS):
                continue
        signal = signal[used]
        options = {
            "bandwidth_hz": meta["bandwidth_hz"],
            "turns": turns,
            "keep_spectra": keep_spectra,
        }
        evidence = measure(signal, rate_hz, rpm, channels, bearing, **options)
        if _doubts_speed(evidence, turns) and evidence.revolutions >= _SEARCH_REVOLUTIONS:
            other = estimate_speed(signal, rate_hz, rpm / _OTHER_SPEEDS, rpm * _OTHER_SPEEDS)
            if other and np.abs(other.rpm / 60 / MAINS_HZ - 1).min() < _HUM:
                other = None
            there = other and measure(signal, rate_hz, other.rpm, channels, bearing, **options)
            evidence = there if there and _dominates(there) else evidence
        if turns is None and not _is_steady(evidence):
            evidence = replace(evidence, sweep_rpm=_sweep_rpm(signal, rate_hz, rpm))
        yield evidence


def _doubts_speed(evidence: Evidence, turns: np.ndarray | None) -> bool:
    """Whether nothing shows the speed, or a line at half of it dwarfs it."""
    once, half = np.nansum([c.orders[[0, _HALF]] ** 2 for c in evidence.channels], axis=0)
    return not evidence.speed_found or (turns is None and half > _DWARFS**2 * once)


def _is_steady(evidence: Evidence) -> bool:
    """Whether the narrow line at 1X is most of a channel's velocity, which no sweep leaves it."""
    return any(c.orders[0] > _DOMINANT * c.velocity for c in evidence.channels)


def _sweep_rpm(signal: np.ndarray, rate_hz: float, rpm: float) -> tuple[float, float] | None:
    """The speeds at the start and at the end, if they differ much and the middle lies between."""
    length = int(_END_REVOLUTIONS * 60 / rpm * rate_hz)

    def speed_at(share: float) -> float:
        start = int(share * (signal.shape[-1] - length))
        found = estimate_speed(signal[:, start : start + length], rate_hz, rpm / 2, rpm * 2)
        return found.rpm if found and found.plain else np.nan

    if 3 * length > signal.shape[-1] or np.isnan(first := speed_at(0)):
        return None
    last = speed_at(1)
    # A steady machine with two shafts may show either, but nothing between them.
    sweeps = abs(last / first - 1) > _SWEEP and 0.1 < (speed_at(0.5) - first) / (last - first) < 0.9
    return (first, last) if sweeps else None


def _dominates(evidence: Evidence) -> bool:
    """Whether 1X to 3X at this speed are most of the vibration, so that it must be the shaft's."""
    shaft = np.nansum([c.orders[:3] ** 2 for c in evidence.channels])
    overall = sum(c.velocity**2 for c in evidence.channels)
    return evidence.speed_found and bool(shaft > _DOMINANT**2 * overall)
