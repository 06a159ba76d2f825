"""What an analyst measures on one recording. Rules, the default model and alarms all read this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from rotorkit.data.channels import VIBRATION, Channel
from rotorkit.diagnosis.envelope import envelope_spectra
from rotorkit.diagnosis.impacts import Impacts, find_impacts, top_order
from rotorkit.dsp.integration import QUANTITIES
from rotorkit.dsp.orders import hann
from rotorkit.dsp.speed import refine_speed
from rotorkit.dsp.velocity import velocity_band_hz
from rotorkit.physics.bearings import BearingOrders

#: Whole orders to 10X, and the fractions that rubs and loose parts raise.
ORDERS = np.array([*range(1, 11), 1 / 3, 1 / 2, 2 / 3, 3 / 2, 5 / 2, 7 / 2])
#: Octaves, then half octaves where housings ring.
BAND_EDGES_HZ = 10 * 2 ** np.r_[0:7, 7:12.1:0.5]


@dataclass(frozen=True, eq=False)
class ChannelEvidence:
    """One sensor's measurements. Sizes are RMS, in SI units, and NaN where they cannot be had.

    A channel of unknown unit is taken for an accelerometer.
    """

    channel: Channel
    orders: np.ndarray
    """Velocity at each of ``ORDERS``."""
    order_noise: np.ndarray
    """What the noise beside each order would read."""
    whirl_order: float
    """Where the largest line between 0.3X and 0.49X is."""
    whirl: float
    """And its velocity."""
    velocity: float
    """Overall, in the band that ISO 20816 grades."""
    bands: np.ndarray
    """The channel's own quantity, between ``BAND_EDGES_HZ``."""
    kurtosis: float
    """Of the most impulsive band. Gaussian noise has 3."""
    impacts: dict[str, Impacts]
    """By fault: each of ``DEFECTS`` if the bearing is known, and ``UNEXPLAINED``."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """The measurements of one recording, with one entry for each vibration channel."""

    rpm: float
    speed_found: bool
    """Whether the signal or a tachometer bears ``rpm`` out. If not, it is the stated speed."""
    revolutions: float
    bearing: BearingOrders | None
    channels: tuple[ChannelEvidence, ...]

    def strength(self, fault: str) -> float:
        """The strength of a bearing fault on the channel where it is greatest."""
        return max(
            (c.impacts[fault].strength for c in self.channels if fault in c.impacts), default=0
        )


def measure(
    signal: np.ndarray,
    rate_hz: float,
    rpm: float,
    channels: Sequence[Channel],
    bearing: BearingOrders | None = None,
    *,
    bandwidth_hz: float | None = None,
    turns: np.ndarray | None = None,
) -> Evidence:
    """The evidence in ``signal`` (channels, time), whose shaft turns at about ``rpm``.

    ``turns`` (time,) is the shaft's angle in revolutions from a tachometer; the speed may then vary.
    """
    used = [i for i, channel in enumerate(channels) if channel.role == VIBRATION]
    signal = signal[used, : fft.prev_fast_len(signal.shape[-1], real=True)]
    seconds = signal.shape[-1] / rate_hz
    bandwidth_hz = min(bandwidth_hz or rate_hz, rate_hz / 2)
    found = refine_speed(signal, rate_hz, rpm)
    found = found if found and abs(found.rpm / rpm - 1) < 0.05 else None
    rpm, error = (found.rpm, found.error_rpm / found.rpm) if found else (rpm, 0.01)
    revolutions = rpm / 60 * seconds
    each = []
    for values, channel in zip(signal, (channels[i] for i in used), strict=True):
        spectra = envelope_spectra(values, rate_hz, bandwidth_hz, revolutions, top_order(bearing))
        window = hann(len(values)).astype(np.float32)
        power = np.abs(fft.rfft((values - values.mean()) * window)).astype(float) ** 2
        power *= 16 / 3 * (channel.si_factor / len(values)) ** 2
        hz = np.arange(len(power)) / seconds
        times = QUANTITIES.index(channel.quantity) - 1 if channel.quantity in QUANTITIES else -1
        gain = lambda f: (2 * np.pi * f) ** times
        total = np.r_[0, np.cumsum(power)]
        upto = lambda f: np.interp(f * seconds + 0.5, np.arange(len(total)), total)
        at = ORDERS * rpm / 60
        orders = np.sqrt(upto(at + 1.5 / seconds) - upto(at - 1.5 / seconds)) * gain(at)
        noise = np.array(
            [
                np.sqrt(4.3 * np.median(power[np.abs(hz - f) < max(rpm / 120, 6 / seconds)]))
                if f < bandwidth_hz
                else np.nan
                for f in at
            ]
        ) * gain(at)
        low, high = velocity_band_hz(rpm)
        inside = (hz >= low) & (hz <= high)
        k = int(0.3 * revolutions) + 1
        k += int(np.argmax(power[k : max(k + 1, int(0.49 * revolutions))]))
        each.append(
            ChannelEvidence(
                channel.in_si(),
                np.where(at < bandwidth_hz, orders, np.nan),
                noise,
                k / revolutions,
                float(np.sqrt(power[k - 1 : k + 2].sum()) * gain(hz[k])),
                float(np.sqrt(np.sum(power[inside] * gain(hz[inside]) ** 2))),
                np.where(
                    BAND_EDGES_HZ[:-1] * 1.15 < bandwidth_hz,
                    np.sqrt(np.diff(upto(BAND_EDGES_HZ))),
                    np.nan,
                ),
                spectra.kurtosis,
                find_impacts(spectra, rpm / 60, error, bearing),
            )
        )
    return Evidence(rpm, found is not None, revolutions, bearing, tuple(each))
