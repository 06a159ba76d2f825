"""What an analyst measures on one recording. Rules, the default model and alarms all read this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from rotorkit.data.channels import VIBRATION, Channel
from rotorkit.diagnosis import levels
from rotorkit.diagnosis.envelope import EnvelopeSpectra, envelope_spectra
from rotorkit.diagnosis.impacts import Impacts, find_impacts, shaft_comb, top_order
from rotorkit.diagnosis.levels import BAND_EDGES_HZ, ORDERS
from rotorkit.dsp.speed import refine_speed
from rotorkit.dsp.velocity import velocity_band_hz
from rotorkit.physics.bearings import BearingOrders

_SHAFT_COMB = 0.4  # the strength from which impacts once a turn give the speed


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
    """Where the tallest line under 0.49X is."""
    whirl: float
    """Its velocity."""
    whirl_noise: float
    velocity: float
    """Overall, in the band that ISO 20816 grades."""
    bands: np.ndarray
    """The channel's own quantity, between ``BAND_EDGES_HZ``."""
    kurtosis: float
    """Of the most impulsive band. Gaussian noise has 3."""
    impacts: dict[str, Impacts]
    """By fault: each of ``DEFECTS`` if the bearing is known, and ``UNEXPLAINED``."""
    shaft_impacts: Impacts
    """The train at once a turn."""
    velocity_spectrum: np.ndarray
    """Mean square in each bin up to 12X; ``Evidence.revolutions`` bins make an order."""
    envelope: EnvelopeSpectra | None
    """Kept only on request, since it is large."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """The measurements of one recording, with one entry for each vibration channel."""

    rpm: float
    speed_found: bool
    """Whether the signal or a tachometer bears ``rpm`` out. If not, it is the stated speed."""
    revolutions: float
    bandwidth_hz: float
    bearing: BearingOrders | None
    channels: tuple[ChannelEvidence, ...]

    def strength(self, fault: str) -> float:
        """The strength of a bearing fault on the channel where it is greatest."""
        each = (c.impacts[fault].strength for c in self.channels if fault in c.impacts)
        return max(each, default=0.0)


def measure(
    signal: np.ndarray,
    rate_hz: float,
    rpm: float,
    channels: Sequence[Channel],
    bearing: BearingOrders | None = None,
    *,
    bandwidth_hz: float | None = None,
    turns: np.ndarray | None = None,
    keep_envelope: bool = False,
) -> Evidence:
    """The evidence in ``signal`` (channels, time), whose shaft turns at about ``rpm``.

    ``turns`` (time,) is the shaft's angle in revolutions, from a tachometer. With it the speed may
    vary, and ``rpm`` is not used.
    """
    used = [i for i, channel in enumerate(channels) if channel.role == VIBRATION]
    length = fft.prev_fast_len(signal.shape[-1], real=True)
    signal = signal[used, :length] * np.float32([[channels[i].si_factor] for i in used])
    seconds = length / rate_hz
    bandwidth_hz = min(bandwidth_hz or rate_hz, rate_hz / 2)
    if turns is None:
        estimate = refine_speed(signal, rate_hz, rpm)
        found, rpm = estimate is not None, estimate.rpm if estimate else rpm
    else:
        turns = turns[:length]
        found, rpm = True, 60 * float(turns[-1] - turns[0]) / seconds
    revolutions = rpm / 60 * seconds
    envelopes = [
        envelope_spectra(values, rate_hz, bandwidth_hz, revolutions, top_order(bearing), turns)
        for values in signal
    ]
    if not found:
        combs = (shaft_comb(envelope, speed_found=False) for envelope in envelopes)
        comb = max(combs, key=lambda impacts: impacts.strength)
        if found := comb.strength >= _SHAFT_COMB:
            rpm, revolutions = rpm * comb.order, revolutions * comb.order
            envelopes = [replace(e, revolutions=e.revolutions * comb.order) for e in envelopes]

    def of_channel(values: np.ndarray, channel: Channel, envelope: EnvelopeSpectra) -> ChannelEvidence:
        power = levels.power_spectrum(values)[: int(bandwidth_hz * seconds) + 1]
        band_hz = np.array(velocity_band_hz(rpm))[:, None]
        top = int((ORDERS.max() + 2) * revolutions)
        velocity = levels.as_velocity(power[: max(top, int(band_hz.max() * seconds) + 2)], 1 / seconds, channel)
        overall = float(levels.rms_between(velocity, *band_hz * seconds)[0])
        if turns is not None:
            velocity = levels.velocity_by_angle(values, rate_hz, turns, channel)[: len(power)]
        whirl_order = levels.whirl_order(velocity, revolutions)
        sizes, noise = levels.at_orders(velocity, revolutions, np.r_[ORDERS, np.nan_to_num(whirl_order)])
        bands = levels.rms_between(power, BAND_EDGES_HZ[:-1] * seconds, BAND_EDGES_HZ[1:] * seconds)
        return ChannelEvidence(
            channel=channel.in_si(),
            orders=sizes[:-1],
            order_noise=noise[:-1],
            whirl_order=whirl_order,
            whirl=float(sizes[-1]),
            whirl_noise=float(noise[-1]),
            velocity=overall,
            bands=np.where(BAND_EDGES_HZ[:-1] * 2**0.25 < bandwidth_hz, bands, np.nan),
            kurtosis=envelope.kurtosis,
            impacts=find_impacts(envelope, rpm / 60, bearing, speed_found=found),
            shaft_impacts=shaft_comb(envelope, speed_found=True),
            velocity_spectrum=velocity[:top].astype(np.float32),
            envelope=envelope if keep_envelope else None,
        )

    each = map(of_channel, signal, (channels[i] for i in used), envelopes)
    return Evidence(rpm, found, revolutions, bandwidth_hz, bearing, tuple(each))
