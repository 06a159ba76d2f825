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

_STATED_ERROR = 0.018  # the share by which a stated speed is typically wrong
_COMB_BINS = 0.2  # the error in the place of a line
_SHAFT_COMB = 0.7  # the strength from which impacts once a turn give the speed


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
    resonance: float
    """How far the power of the clearest broad hump stands above its valleys. Mere noise has 1."""
    kurtosis: float
    """Of the most impulsive band. Gaussian noise has 3."""
    impacts: dict[str, Impacts]
    """By fault: each of ``DEFECTS`` if the bearing is known, and ``UNEXPLAINED``."""
    shaft_impacts: Impacts
    """The best train that keeps time with the shaft."""
    velocity_spectrum: np.ndarray | None
    """Mean square in each bin up to 12X; ``Evidence.revolutions`` bins make an order."""
    envelope: EnvelopeSpectra | None
    """The two spectra are large, and kept only on request."""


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
    sweep_rpm: tuple[float, float] | None = None
    """The first and last speed, if it changes and no tachometer follows it."""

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
    keep_spectra: bool = False,
) -> Evidence:
    """The evidence in ``signal`` (channels, time), whose shaft turns at about ``rpm``.

    ``turns`` (time,) is the shaft's angle in revolutions, from a tachometer. With it the speed may
    vary, and ``rpm`` is not used.
    """
    used = [i for i, channel in enumerate(channels) if channel.role == VIBRATION]
    length = fft.prev_fast_len(signal.shape[-1], real=True)
    signal = signal[used, :length] * np.array([[channels[i].si_factor] for i in used], np.float32)
    seconds = length / rate_hz
    bandwidth_hz = min(bandwidth_hz or rate_hz, rate_hz / 2)
    error = _STATED_ERROR
    if turns is not None:
        turns = turns[:length]
        rpm, error = 60 * float(turns[-1] - turns[0]) / seconds, 0
    elif found := refine_speed(signal, rate_hz, rpm):
        rpm, error = found.rpm, min(found.error_rpm / found.rpm, _STATED_ERROR / 2)
    envelopes = [
        envelope_spectra(x, rate_hz, bandwidth_hz, rpm / 60 * seconds, top_order(bearing), turns)
        for x in signal
    ]
    if error == _STATED_ERROR:
        combs = (shaft_comb(envelope, search=True) for envelope in envelopes)
        comb = max(combs, key=lambda impacts: impacts.strength)
        if comb.strength >= _SHAFT_COMB:
            rpm, error = rpm * comb.order, min(_COMB_BINS / envelopes[0].revolutions, error / 2)
            envelopes = [replace(e, revolutions=e.revolutions * comb.order) for e in envelopes]
    revolutions = rpm / 60 * seconds
    band = np.array(velocity_band_hz(rpm))[:, None] * seconds
    edges, top = BAND_EDGES_HZ * seconds, int(levels.TOP_ORDER * revolutions)

    each = []
    for i, values, envelope in zip(used, signal, envelopes, strict=True):
        power = levels.power_spectrum(values, revolutions)[: int(bandwidth_hz * seconds) + 1]
        channel = channels[i].in_si()
        velocity = levels.as_velocity(power[: max(top, int(band.max()) + 2)], 1 / seconds, channel)
        overall = float(levels.rms_between(velocity, *band)[0])
        if turns is not None:
            velocity = levels.velocity_by_angle(values, rate_hz, turns, channel)[: len(power)]
        whirl_order = levels.whirl_order(velocity, revolutions)
        orders = np.r_[ORDERS, np.nan_to_num(whirl_order)]
        sizes, noise = levels.at_orders(velocity, revolutions, orders)
        bands = levels.rms_between(power, edges[:-1], edges[1:])
        measured = ChannelEvidence(
            channel=channel,
            orders=sizes[:-1],
            order_noise=noise[:-1],
            whirl_order=whirl_order,
            whirl=float(sizes[-1]),
            whirl_noise=float(noise[-1]),
            velocity=overall,
            bands=np.where(BAND_EDGES_HZ[:-1] * 2**0.25 < bandwidth_hz, bands, np.nan),
            resonance=levels.resonance(power),
            kurtosis=envelope.kurtosis,
            impacts=find_impacts(envelope, rpm / 60, bearing, error),
            shaft_impacts=shaft_comb(envelope),
            velocity_spectrum=velocity[:top] if keep_spectra else None,
            envelope=envelope if keep_spectra else None,
        )
        each.append(measured)
    return Evidence(rpm, error != _STATED_ERROR, revolutions, bandwidth_hz, bearing, tuple(each))
