"""Amplitude spectra and envelopes, scaled for reading off a picture."""

import numpy as np

from rotorkit.dsp.orders import hann

_PADDING = 4  # at least: a tone between two of the padded bins then reads at most 1% low


def zero_padded(signal: np.ndarray, size: int) -> np.ndarray:
    """``signal`` (..., time) lengthened to ``size``. NumPy's FFT is slower when it pads itself."""
    padded = np.zeros((*signal.shape[:-1], size), signal.dtype)
    padded[..., : signal.shape[-1]] = signal
    return padded


def real_fft(signal: np.ndarray) -> np.ndarray:
    """``np.fft.rfft`` in the precision of ``signal``. Unscaled, NumPy works on float64 copies."""
    spectrum = np.fft.rfft(signal, norm="forward")
    spectrum *= signal.shape[-1]
    return spectrum


def amplitude_spectrum(signal: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies in the unit of ``rate``, and the peak amplitudes of ``signal`` (..., time).

    The mean is removed and the window is Hann, so ``A cos(2 pi f t)`` reads A at f.
    """
    window = hann(signal.shape[-1])
    size = 1 << (_PADDING * len(window) - 1).bit_length()
    centred = signal - np.average(signal, axis=-1, weights=window, keepdims=True)
    amplitude = np.abs(np.fft.rfft(centred * window, size)) * (2 / window.sum())
    return np.fft.rfftfreq(size, 1 / rate), amplitude


def full_spectrum(x: np.ndarray, y: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """The radii of the circles that make up an orbit: at f from x towards y, and at -f back.

    ``x`` and ``y`` are (time,). The mean is removed and the window is Hann.
    """
    window, orbit = hann(len(x)), x + 1j * y
    size = 1 << (_PADDING * len(window) - 1).bit_length()
    radii = np.abs(np.fft.fft((orbit - np.average(orbit, weights=window)) * window, size))
    return np.fft.fftshift(np.fft.fftfreq(size, 1 / rate)), np.fft.fftshift(radii / window.sum())


def envelope(signal: np.ndarray, rate_hz: float, low_hz: float, high_hz: float) -> np.ndarray:
    """The magnitude of the analytic signal of one band of ``signal`` (..., time).

    ``A (1 + m cos(2 pi f t)) cos(2 pi c t)`` gives ``A (1 + m cos(2 pi f t))`` if c ± f is in it.
    """
    length = signal.shape[-1]
    frequency_hz = np.fft.rfftfreq(length, 1 / rate_hz)
    passed = (frequency_hz > low_hz) & (frequency_hz <= high_hz)
    return np.abs(np.fft.ifft(2 * passed * np.fft.rfft(signal), length))
