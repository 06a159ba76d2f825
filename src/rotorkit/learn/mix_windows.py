"""Interpolation between waveforms that keeps their amplitudes.

Two windows rarely share a phase, so their weighted sum partly cancels, and a synthetic crack looks
milder than either parent. Here only magnitudes are interpolated; phases are the nearer parent's.
Shaft orders fall between the bins of a spectrum, so they are then measured, and put right by the
smallest change to the waveform.
"""

import numpy as np

from rotorkit.dsp.orders import hann
from rotorkit.learn.oversample import Mixtures

_ORDERS = 3
_READINGS = 2 * _ORDERS  # each order by least squares, and through a Hann taper
_BANDS = 64


def components(x: np.ndarray, revs_per_sample: np.ndarray) -> np.ndarray:
    """What is interpolated of windows (rows, channels, time): complex (rows, channels, values).

    First come the readings of the shaft orders, then the spectrum. ``revs_per_sample`` is (rows,);
    where it is NaN the readings are zero.
    """
    x = x.astype(np.float64)
    real, imaginary = np.split(x @ _probes(revs_per_sample, x.shape[-1]).mT, 2, axis=-1)
    return np.concatenate([real + 1j * imaginary, np.fft.rfft(x)], axis=-1)


def mix_windows(
    mixtures: Mixtures,
    first: np.ndarray,
    second: np.ndarray,
    gain: np.ndarray,
    revs_per_sample: np.ndarray,
    samples: int,
) -> np.ndarray:
    """New windows (new, channels, samples) from the parents' :func:`components`.

    ``gain`` multiplies the interpolated magnitudes. ``revs_per_sample`` is that of ``first``.
    """
    mixed = gain * mixtures.blend(np.abs(first), np.abs(second)) * np.exp(1j * np.angle(first))
    mixed[..., _READINGS] = first[..., _READINGS]  # an offset has a sign, not a magnitude
    readings, x = mixed[..., :_READINGS], np.fft.irfft(mixed[..., _READINGS:], samples)
    probes = _probes(revs_per_sample, samples)
    error = np.concatenate([readings.real, readings.imag], axis=-1) - x @ probes.mT
    return x + error @ _dual(probes)


def band_levels(x: np.ndarray) -> np.ndarray:
    """Log power (rows, channels * bands) in log-spaced bands, by which windows are neighbours."""
    power = np.abs(np.fft.rfft(x.astype(np.float64))) ** 2
    edges = np.unique(np.geomspace(1, power.shape[-1], _BANDS, endpoint=False).astype(int))
    bands = np.add.reduceat(power, edges, axis=-1).reshape(len(x), -1)
    return np.log(bands + 1e-12 * bands.max(axis=1, keepdims=True) + np.finfo(float).tiny)


def _probes(revs_per_sample: np.ndarray, samples: int) -> np.ndarray:
    """Vectors (rows, 2 * readings, samples) whose products with a window are its readings.

    Real parts come first. A reading that the window is too short or too coarse for has zeros.
    """
    speeds, rows = np.unique(np.nan_to_num(revs_per_sample), return_inverse=True)
    cycles = speeds[:, None, None] * np.arange(1, _ORDERS + 1)[:, None]
    revs = speeds[:, None, None] * samples
    angle = 2 * np.pi * cycles * np.arange(samples)
    waves = np.stack([np.cos(angle), -np.sin(angle)], axis=1)
    waves *= ((revs > 0.9) & (cycles < 0.5 - 2 / samples))[:, None]
    fitted = _dual(_centred(waves).reshape(len(speeds), -1, samples)).reshape(waves.shape)
    tapered = _centred(waves * hann(samples)) * (4 / samples) * (revs > 1.9)[:, None]
    return np.concatenate([fitted, tapered], axis=2).reshape(len(speeds), -1, samples)[rows]


def _centred(vectors: np.ndarray) -> np.ndarray:
    return vectors - vectors.mean(axis=-1, keepdims=True)


def _dual(vectors: np.ndarray) -> np.ndarray:
    """The dual basis of (..., vectors, samples): the transpose of its pseudo-inverse."""
    return np.linalg.pinv(vectors @ vectors.mT, rcond=1e-8, hermitian=True) @ vectors
