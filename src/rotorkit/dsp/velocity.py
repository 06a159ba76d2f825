"""Broadband vibration velocity, the quantity that ISO 20816 grades."""

from functools import lru_cache

import numpy as np

from rotorkit.dsp.integration import QUANTITIES
from rotorkit.dsp.orders import hann


def velocity_band_hz(rpm: float) -> tuple[float, float]:
    """10 to 1000 Hz, or from 2 Hz for a machine at 600 rpm or less."""
    return (2.0 if rpm <= 600 else 10.0), 1000.0


def velocity_mean_square(
    signal: np.ndarray, rate_hz: float, quantity: str, band_hz: tuple[float, float]
) -> np.ndarray:
    """Mean square velocity within a band, in (m/s)², of ``signal`` (..., time) in SI units."""
    window = hann(signal.shape[-1])
    tapered = signal.astype(float)
    tapered -= (tapered @ window)[..., None] / window.sum()
    tapered *= window
    bins, weights = _band(len(window), rate_hz, quantity, band_hz)
    return np.abs(np.fft.rfft(tapered)[..., bins]) ** 2 @ weights


@lru_cache(maxsize=8)
def _band(
    length: int, rate_hz: float, quantity: str, band_hz: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """The bins within the band, and what takes the square of each to a mean square velocity."""
    hz = np.fft.rfftfreq(length, 1 / rate_hz)
    bins = np.flatnonzero((hz >= band_hz[0]) & (hz <= band_hz[1]))
    gain = (2 * np.pi * hz[bins]) ** (QUANTITIES.index(quantity) - 1)
    return bins, 2 * gain**2 / (length * np.sum(hann(length) ** 2))
