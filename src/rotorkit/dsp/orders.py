"""Amplitude and phase at multiples of the shaft speed."""

from functools import lru_cache
from math import isqrt

import numpy as np


@lru_cache(maxsize=8)
def hann(length: int) -> np.ndarray:
    """A Hann window, symmetric about the middle of ``length`` samples and nowhere zero."""
    return np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2


def fourier_sums(
    signal: np.ndarray, cycles_per_sample: np.ndarray, which: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """``sum(signal[t] * exp(-2j pi f (t - middle)))`` at any frequencies f.

    ``signal`` is (rows, channels, time) and the frequencies are (rows, tones); the result is
    (rows, channels, tones). Writing t = a B + b splits each exponential into two short tables, so
    the work is one matrix product. Rows that share their frequencies may share those tables too:
    ``which`` then gives each row's place in ``cycles_per_sample``.
    """
    rows, channels, length = signal.shape
    size = isqrt(length) + 1
    folded = np.zeros((rows, channels, size * size), np.float32)
    folded[..., :length] = signal
    step = -cycles_per_sample[:, None, :]
    within = phasor(step * np.arange(size)[:, None])[which]
    across = phasor(step * (size * np.arange(size) - (length - 1) / 2)[:, None])[which]
    partial = (folded.reshape(rows, -1, size) @ within.view(np.float32)).view(np.complex64)
    return (partial.reshape(rows, channels, size, -1) * across[:, None]).sum(axis=2)


def phasor(turns: np.ndarray) -> np.ndarray:
    """exp(2πi turns) in single precision, which stays accurate after any number of turns."""
    angle = ((turns - np.rint(turns)) * (2 * np.pi)).astype(np.float32)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result


def _hann_response(cycles_per_sample: np.ndarray, length: int) -> np.ndarray:
    """The Fourier sum of ``hann(length)`` about its middle, in closed form."""
    shifted = cycles_per_sample[..., None] + np.array([-1, 0, 1]) / length
    return length * np.sinc(length * shifted) / np.sinc(shifted) @ np.array([0.25, 0.5, 0.25])


def order_phasors(
    signal: np.ndarray, revs_per_sample: np.ndarray, orders: np.ndarray
) -> np.ndarray:
    """Peak amplitude and phase of each order, as complex numbers of shape (rows, channels, orders).

    All ``orders`` and an offset are fitted to ``signal`` (rows, channels, time) together, by
    Hann-weighted least squares, so orders only one bin apart do not leak into each other. Phase is
    that of a cosine at the window's middle. Orders within a bin of Nyquist, or above it, are NaN.
    """
    length = signal.shape[-1]
    speeds, which = np.unique(revs_per_sample, return_inverse=True)
    tones = speeds[:, None] * np.r_[0, orders]
    valid = tones < 0.5 - 1 / length
    tones = tones * valid
    apart = _hann_response(tones[:, :, None] - tones[:, None, :], length)
    mirrored = _hann_response(tones[:, :, None] + tones[:, None, :], length)

    def inverse(gram: np.ndarray, used: np.ndarray) -> np.ndarray:
        both = used[:, :, None] & used[:, None, :]
        return np.linalg.inv(np.where(both, gram / 2, np.eye(gram.shape[-1])))[which]

    sums = fourier_sums(signal * hann(length).astype(signal.dtype), tones, which)
    cosines = sums.real @ inverse(apart + mirrored, valid)
    sines = sums.imag @ inverse(apart - mirrored, tones > 0)
    return np.where(valid[which, None], cosines + 1j * sines, np.nan)[..., 1:]
