"""What is trended: each take's evidence as named sizes, in the units that analysts quote."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rotorkit.data.channels import VIBRATION
from rotorkit.data.machine_history import SPECTRUM_EDGES_HZ, Trend
from rotorkit.data.quality import Quality
from rotorkit.data.recordings import Recordings
from rotorkit.data.runs import keyed, turning
from rotorkit.data.units import UNKNOWN
from rotorkit.diagnosis import levels
from rotorkit.diagnosis.baseline import SAME_SPEED
from rotorkit.diagnosis.evidence import ChannelEvidence, Evidence
from rotorkit.diagnosis.finding import line_unit
from rotorkit.diagnosis.levels import BAND_EDGES_HZ, CLEAR, ORDERS, WHOLE
from rotorkit.diagnosis.recordings import measure_recording, stated_bearing
from rotorkit.dsp.vectors import phase_lag_deg

OVERALL, VELOCITY, KURTOSIS, VERDICT = "overall", "velocity", "kurtosis", "verdict"
#: The units of the measurements that are no level of vibration.
DEGREES, STRENGTH, NUMBER = "deg", "strength", ""
MM_S = "mm/s RMS"

_FEWEST_BINS = 16  # a narrower band of noise changes by a factor of two from take to take
#: A smaller rise than this share of 1X means nothing: in 2X, where a crack shows, and in others.
_RELEVANT_2X, _RELEVANT = 0.05, 0.15
SPEED_REVOLUTIONS = 20  # fewer cannot refine the speed that the user stated
_NOTIONAL_REVOLUTIONS = 2.5
_PIECES = 8


@dataclass(frozen=True)
class Size:
    """A measured ``value``. A baseline counts it as ``allowed``.

    A rise under ``least`` means nothing. That is infinite for the phase of too small a line.
    """

    value: float
    allowed: float
    least: float = 0


@dataclass(frozen=True, eq=False)
class Measured:
    """One take's measurements."""

    rpm: float
    meta: dict[str, Any]
    evidence: Evidence
    sizes: dict[Trend, Size]
    spectra: dict[Trend, np.ndarray]
    has_orders: bool
    """If not, it is too short for them, and what ``evidence`` says of orders means nothing."""

    @property
    def flags(self) -> Quality:
        return Quality.parse(self.meta["quality"])


def measure_take(take: Recordings) -> Measured | None:
    """The measurements of a single recording, or None if nothing in it can be measured.

    A long one is measured in stretches, and the one with the median velocity speaks for it.
    """
    meta = take.meta.row(0)
    seconds = meta["samples"] / meta["rate_hz"]
    stretches = list(measure_recording(take, 0, stated_bearing(meta)))
    if too_short := not stretches and 0 < meta["rpm"] / 60 * seconds < _NOTIONAL_REVOLUTIONS:
        # It shows no orders, but its levels in hertz are the same at any speed that we assume.
        assumed = dict.fromkeys(("rpm", "rpm_nominal"), 60 * _NOTIONAL_REVOLUTIONS / seconds)
        sensors = take.with_channels(tuple(c for c in take.channels if c.role == VIBRATION))
        stretches = list(
            measure_recording(replace(sensors, meta=take.meta.assign(**assumed)), 0, None)
        )
    if not stretches:
        return None
    stretches.sort(key=lambda each: each.channels[0].velocity)
    evidence = stretches[len(stretches) // 2]
    far = abs(np.log(evidence.rpm / meta["rpm_nominal"])) > 2 * SAME_SPEED
    trusted = far or meta["rpm_source"] == "tachometer" or evidence.revolutions >= SPEED_REVOLUTIONS
    rpm = evidence.rpm if trusted or not meta["rpm_nominal"] > 0 else meta["rpm_nominal"]
    rpm, signal = meta["rpm"] if too_short else rpm, take.signal(0)
    names = [channel.name for channel in take.channels if channel.role == VIBRATION]
    phases = {} if too_short else dict(zip(names, _phases_deg(take, signal, meta), strict=False))
    rows = {channel.name: row for row, channel in enumerate(take.channels)}
    clipped = {flag.channel for flag in Quality.parse(meta["quality"]).only("clipped")}
    sizes, spectra = dict[Trend, Size](), dict[Trend, np.ndarray]()
    for seen in evidence.channels:
        name = seen.channel.name
        values = signal[rows[name]] * take.channels[rows[name]].si_factor
        power = levels.power_spectrum(values)[: int(meta["bandwidth_hz"] * seconds) + 1]
        scale, unit = (1e6, "um") if seen.channel.unit == "m" else (1, seen.channel.unit)
        unit = "RMS" if unit == UNKNOWN else f"{unit} RMS"
        # The median over pieces, so that one knock does not count.
        pieces = values[: len(values) // _PIECES * _PIECES].reshape(_PIECES, -1) - values.mean()
        overall = scale * float(np.sqrt(np.median(np.square(pieces, dtype=float).mean(axis=1))))
        found = [(OVERALL, unit, Size(overall, overall)), *_shaft(seen, evidence.rpm)]
        if name in clipped:  # clipping only lowers the first three, but makes harmonics and noise
            found = found[:3]
        else:
            found += [(band, unit, size) for band, size in _bands(seen, power, meta, rpm, scale)]
            found += [(KURTOSIS, NUMBER, Size(seen.kurtosis, seen.kurtosis))]
            found += _phases(seen, phases[name]) if name in phases else []
        found += [(f, STRENGTH, Size(i.strength, i.strength)) for f, i in seen.impacts.items()]
        if too_short:
            found = [each for each in found if "X" not in each[0] and each[1] != STRENGTH]
        sizes |= {Trend(name, what, u): s for what, u, s in found if np.isfinite(s.value)}
        edges = SPECTRUM_EDGES_HZ * seconds
        spectrum = scale * levels.rms_between(power, edges[:-1], edges[1:])
        visible = (edges[:-1] >= 2) & (edges[1:] <= len(power))
        spectra[Trend(name, "spectrum", unit)] = np.where(visible, spectrum, np.nan)
    return Measured(rpm, meta, evidence, sizes, spectra, not too_short)


def _shaft(seen: ChannelEvidence, rpm: float) -> Iterator[tuple[str, str, Size]]:
    """The overall velocity, 1X, 2X, the higher harmonics, and the tallest line under 1X."""
    scale, unit = line_unit(seen.channel, rpm / 60)
    unit = MM_S if seen.channel.quantity == "displacement" else unit
    velocity = seen.velocity * (1e3 if unit == MM_S else scale)
    housing = seen.channel.quantity != "displacement"
    yield VELOCITY if housing else "shaft velocity", unit, Size(velocity, velocity)

    lines, noise = np.r_[seen.orders, seen.whirl], np.r_[seen.order_noise, seen.whirl_noise]
    orders, whole = np.r_[ORDERS, np.nan_to_num(seen.whirl_order, nan=0.5)], np.r_[WHOLE, False]
    groups = {"1X": orders == 1, "2X": orders == 2, "3X to 10X": whole & (orders > 2)}
    for name, chosen in (groups | {"under 1X": orders < 1}).items():
        if (chosen := chosen & np.isfinite(lines)).any():
            scale, unit = line_unit(seen.channel, orders[chosen].min() * rpm / 60)
            size, beside = (
                scale * float(np.linalg.norm(each[chosen], np.inf if name == "under 1X" else 2))
                for each in (lines, noise)
            )
            least = _share_of_1x(seen, _RELEVANT_2X if name == "2X" else _RELEVANT)
            yield name, unit, Size(size, max(size, beside), scale * least)


def _share_of_1x(seen: ChannelEvidence, share: float) -> float:
    return share * float(np.nan_to_num(seen.orders[0]))


def _bands(
    seen: ChannelEvidence, power: np.ndarray, meta: dict[str, Any], rpm: float, scale: float
) -> Iterator[tuple[str, Size]]:
    """The bands above 2X. A baseline's are wider, so that a tone may wander across an edge."""
    seconds, bandwidth_hz = meta["samples"] / meta["rate_hz"], meta["bandwidth_hz"]
    low, high = BAND_EDGES_HZ[:-1] * seconds, BAND_EDGES_HZ[1:] * seconds
    wider = np.exp(SAME_SPEED)
    sizes, allowed = (scale * levels.rms_between(power, low / k, high * k) for k in (1, wider))
    wide_enough = np.minimum(high, len(power)) - low >= np.maximum(_FEWEST_BINS, (high - low) / 2)
    for at in np.flatnonzero(wide_enough & (BAND_EDGES_HZ[:-1] > 2.5 * rpm / 60)):
        low_hz, high_hz = BAND_EDGES_HZ[at], min(BAND_EDGES_HZ[at + 1], bandwidth_hz)
        # Among the shaft's harmonics, a band means as little as they do.
        least = _share_of_1x(seen, _RELEVANT) if low_hz < ORDERS.max() * rpm / 60 else 0
        least *= scale * (2 * np.pi * low_hz) ** levels.integrations(seen.channel)
        name = f"{low_hz:.0f} to {high_hz:.0f} Hz"
        yield name, Size(float(sizes[at]), float(allowed[at]), float(least))


def _phases_deg(take: Recordings, signal: np.ndarray, meta: dict[str, Any]) -> np.ndarray:
    """(channels, 2): the lags of 1X and 2X behind a once-a-turn mark; no rows without one."""
    if not keyed(take)[0]:
        return np.empty((0, 2))
    return phase_lag_deg(turning(np.nan_to_num(signal), take.channels, meta).mean(np.array([1, 2])))


def _phases(seen: ChannelEvidence, lags_deg: np.ndarray) -> Iterator[tuple[str, str, Size]]:
    for at, lag in enumerate(lags_deg.tolist()):
        clear = seen.orders[at] > max(CLEAR * seen.order_noise[at], _share_of_1x(seen, _RELEVANT))
        yield f"{at + 1}X phase", DEGREES, Size(lag, lag, 0 if clear else np.inf)
