"""Acceleration, velocity and displacement from any one of them, inside a window."""

from functools import lru_cache

import numpy as np

from rotorkit.dsp.orders import hann

QUANTITIES = ("acceleration", "velocity", "displacement")

_MOST_COSINES = 64


def integrate(signal: np.ndarray, rate_hz: float, *, times: int, highpass_hz: float) -> np.ndarray:
    """The first ``times`` integrals of ``signal`` (..., time), stacked on a new first axis.

    Dividing the spectrum by ``j omega`` gives each integral up to a polynomial, however the window
    cuts the signal. That polynomial, and the drift below ``highpass_hz``, are then fitted with Hann
    weights and removed. The weights keep tones out of the fit but leave the window's ends less
    exact, so statistics of the result should be Hann-weighted too.
    """
    length = signal.shape[-1]
    spectrum = np.fft.rfft(signal)
    omega = 2 * np.pi * rate_hz / length * np.arange(spectrum.shape[-1])
    gain = np.r_[0, 1 / (1j * omega[1:])].astype(spectrum.dtype)
    integrals = np.empty((times, *signal.shape), spectrum.real.dtype)
    for power, integral in enumerate(integrals, 1):
        np.fft.irfft(spectrum * gain**power, length, out=integral)
    basis, fit = _drift(length, min(int(2 * highpass_hz * length / rate_hz), _MOST_COSINES))
    flat = integrals.reshape(-1, length)
    flat -= flat @ fit @ basis
    return integrals


@lru_cache(maxsize=8)
def _drift(length: int, cosines: int) -> tuple[np.ndarray, np.ndarray]:
    """Slow shapes (shapes, time), and the matrix (time, shapes) of their Hann-weighted fit."""
    t = (np.arange(length) + 0.5) / length
    shapes = [t**0, t, t**2, *(np.cos(np.pi * k * t) for k in range(3, cosines + 1))]
    root = np.sqrt(hann(length))[:, None]
    orthonormal = np.linalg.qr(np.transpose(shapes) * root)[0]
    return (orthonormal / root).T.astype(np.float32), (orthonormal * root).astype(np.float32)


def differentiate(signal: np.ndarray, rate_hz: float) -> np.ndarray:
    """The derivative of ``signal`` (..., time), by multiplying its spectrum by ``j omega``.

    The line through the two end samples is taken out first, so the ends meet without a jump.
    """
    length = signal.shape[-1]
    slope = (signal[..., -1:] - signal[..., :1]) / (length - 1)
    spectrum = np.fft.rfft(signal - slope * np.arange(length))
    omega = 2 * np.pi * np.fft.rfftfreq(length)
    return rate_hz * (np.fft.irfft(spectrum * 1j * omega, length) + slope)


def motions(
    signal: np.ndarray, quantity: str, rate_hz: float, highpass_hz: float
) -> list[np.ndarray]:
    """Acceleration, velocity and displacement, from a ``signal`` that is the one named."""
    position = QUANTITIES.index(quantity)
    found = [signal]
    for _ in range(position):
        found.insert(0, differentiate(found[0], rate_hz))
    if position < 2:
        found.extend(integrate(signal, rate_hz, times=2 - position, highpass_hz=highpass_hz))
    return found
