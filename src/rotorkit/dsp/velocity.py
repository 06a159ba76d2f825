"""Broadband vibration velocity, the quantity that ISO 20816 grades."""

import numpy as np

from rotorkit.dsp.integration import QUANTITIES
from rotorkit.dsp.orders import hann


def velocity_band_hz(rpm: float) -> tuple[float, float]:
    """10 to 1000 Hz, or from 2 Hz for a machine at 600 rpm or less."""
    return (2.0 if rpm <= 600 else 10.0), 1000.0


def velocity_mean_square(
    signal: np.ndarray, rate_hz: float, quantity: str, band_hz: tuple[float, float]
) -> float:
    """Mean square velocity within a band, in (m/s)², of one ``signal`` (time,) in SI units."""
    window = hann(len(signal))
    spectrum = np.fft.rfft((signal - np.average(signal, weights=window)) * window)
    hz = np.fft.rfftfreq(len(signal), 1 / rate_hz)
    inside = (hz >= band_hz[0]) & (hz <= band_hz[1])
    velocity = spectrum[inside] * (2 * np.pi * hz[inside]) ** (QUANTITIES.index(quantity) - 1)
    return float(2 * np.sum(np.abs(velocity) ** 2) / (len(signal) * np.sum(window**2)))
