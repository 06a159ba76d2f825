"""The spectra behind a diagnosis, made small enough to keep for its pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d

from rotorkit.diagnosis.baseline import nearest_in_speed
from rotorkit.diagnosis.evidence import ChannelEvidence, Evidence
from rotorkit.diagnosis.finding import housing_mm_s, line_unit
from rotorkit.diagnosis.impacts import top_order
from rotorkit.diagnosis.levels import TOP_ORDER

POINTS = 960
#: Each channel's three spectra, from order 0. They are NaN where they were not measured.
SPECTRA = ("orders", "baseline_orders", "envelope")


def channel_summaries(
    evidence: Evidence, baseline: Sequence[Evidence]
) -> tuple[list[dict[str, Any]], np.ndarray]:
    """Each channel's overall figures, and the spectra as (channels, ``SPECTRA``, ``POINTS``)."""
    healthy = nearest_in_speed(baseline, evidence.rpm)[0] if baseline else None
    summaries, spectra = [], np.full((len(evidence.channels), len(SPECTRA), POINTS), np.nan, "f4")
    for seen, own in zip(evidence.channels, spectra, strict=True):
        assert seen.envelope is not None
        own[0] = _orders(evidence, seen)
        for before in healthy.channels if healthy else ():
            if healthy and before.channel.name == seen.channel.name:
                own[1] = _orders(healthy, before)
        envelope, top = seen.envelope, top_order(evidence.bearing)
        band_hz = max(seen.impacts.values(), key=lambda impacts: impacts.strength).band_hz
        band = np.abs(envelope.bands_hz - band_hz).sum(axis=1).argmin()
        depth = np.exp((envelope.level[:, band] + envelope.noise[:, band]) / 2)
        own[2] = _thinned(100 * depth, top * envelope.points_per_order)
        summary = {
            "name": seen.channel.name,
            "velocity_rms_mm_s": housing_mm_s(seen.channel, seen.velocity),
            "kurtosis": seen.kurtosis,
            "orders_unit": line_unit(seen.channel, 1)[1],
            "bin_orders": 1 / evidence.revolutions,
            "orders_up_to": TOP_ORDER,
            "envelope_band_hz": band_hz,
            "envelope_up_to": top,
        }
        summaries.append(summary)
    return summaries, spectra


def _orders(evidence: Evidence, seen: ChannelEvidence) -> np.ndarray:
    """The amplitude spectrum in the unit in which findings quote a line."""
    assert seen.velocity_spectrum is not None
    power = seen.velocity_spectrum  # a line spreads over three bins, and its peak gets their sum
    is_peak = power == maximum_filter1d(power, 3)
    power = np.where(is_peak, np.convolve(power, np.ones(3), "same"), power)
    orders = np.maximum(np.arange(len(seen.velocity_spectrum)), 1) / evidence.revolutions
    scale, _ = line_unit(seen.channel, orders * evidence.rpm / 60)
    amplitude = np.where(orders > 0.18, scale * np.sqrt(power), np.nan)
    return _thinned(amplitude, TOP_ORDER * evidence.revolutions)


def _thinned(values: np.ndarray, end: float) -> np.ndarray:
    """``POINTS`` values from index 0 to ``end``. No peak is lost between them."""
    thin = np.interp(np.linspace(0, end, POINTS), np.arange(len(values)), values, right=np.nan)
    nearest = np.rint(np.arange(len(values)) * (POINTS - 1) / end).astype(int)
    np.fmax.at(thin, np.minimum(nearest, POINTS - 1), values)
    return thin
