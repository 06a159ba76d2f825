"""The magnitude of the continuous wavelet transform, in full or averaged to a few columns.

A window of N samples is extended symmetrically, as MATLAB does. That extension is a cosine series
with real coefficients c (the DCT-II), so for a wavelet of gain Ψ and centre frequency f

    W(f, t) = Σ_k c_|k| · Ψ(k / 2Nf) · exp(iπk(t + ½) / N).

Each filter passes a narrow band of k. Moving that band down to zero leaves |W| unchanged, so a
short real FFT of the band alone gives |W| on a coarse grid that still resolves it. A narrow
scalogram is integrated from that grid and never computes the full transform.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rotorkit.dsp.wavelets import Wavelet, wavelet

_CACHED_VALUES = 2**17  # work on so many values at a time, to stay in the processor's cache
_LANES = 4  # transforms that SciPy runs side by side; a remainder goes one at a time
_MOST_INTERPOLATED_STEPS = 192  # beyond this, the matrix product costs more than it saves
_FEWEST_SAMPLES_PER_COLUMN = 4  # below this, a mean of samples is not an integral


@dataclass(frozen=True)
class _Bands:
    """Neighbouring filters that share one FFT length."""

    rows: slice
    first_bin: np.ndarray  # (filters,)
    gain: np.ndarray  # (filters, FFT length)


def scalogram(
    x: np.ndarray, frequencies: np.ndarray, *, name: str = "morse", width: int | None = 128
) -> np.ndarray:
    """Wavelet magnitudes, in the unit of ``x``.

    Args:
        x: Signals, (..., samples).
        frequencies: Centre frequencies in cycles per sample, descending.
        name: ``morse``, or a continuous wavelet of PyWavelets.
        width: The number of equal spans of time to average the magnitude over. ``None`` gives the
            exact transform, with a column for each sample.

    Returns:
        float32, (..., frequencies, width). A tone of amplitude A reads A at its own frequency.
        Frequencies too close to Nyquist for the wavelet, or too low for the window, are NaN.
    """
    mother, samples = wavelet(name), x.shape[-1]
    signals = x.reshape(-1, samples)
    out = np.empty((len(signals), len(frequencies), width or samples), np.float32)
    missing = int(np.sum(frequencies > mother.highest * (1 + 1e-9)))
    held = max(missing, int(np.sum(frequencies * samples >= mother.fewest_cycles * (1 - 1e-9))))
    out[:, :missing] = out[:, held:] = np.nan
    centre_bins = np.round(2 * samples * np.asarray(frequencies[missing:held], float), 6)
    narrow = width and mother.analytic and samples >= _FEWEST_SAMPLES_PER_COLUMN * width
    if width and narrow:
        bank = _filter_bank(mother, tuple(centre_bins), samples, width)
        for part in _chunks(len(signals), samples):
            _narrow(signals[part], bank, out[part, missing:held])
    else:
        _exact(_cosine_series(signals, samples), mother, centre_bins, out[:, missing:held])
    return out.reshape(*x.shape[:-1], *out.shape[1:])


def _cosine_series(signals: np.ndarray, terms: int) -> np.ndarray:
    """The coefficients c of each signal, in float32, and zeros after them up to ``terms``."""
    from scipy.fft import dct

    samples = signals.shape[-1]
    series = np.zeros((len(signals), max(terms, samples)), np.float32)
    for part in _chunks(len(signals), samples):
        # The offset goes first: single precision would lose a small vibration on a large one.
        centred = signals[part] - signals[part].mean(axis=-1, keepdims=True)
        found = dct(centred.astype(np.float32, copy=False), norm="forward", overwrite_x=True)
        series[part, 1:samples] = found[:, 1:]
    return series


def column_means(x: np.ndarray, width: int) -> np.ndarray:
    """Means over ``width`` equal spans of the last axis. A sample on a border is shared."""
    samples = x.shape[-1]
    if samples % width == 0:
        return x.reshape(*x.shape[:-1], width, -1).mean(axis=-1)
    border = np.linspace(0, samples, width + 1)
    cut = np.minimum(border.astype(int), samples - 1)
    area = np.cumsum(x, axis=-1, dtype=float)[..., cut] - (cut + 1 - border) * x[..., cut]
    return np.diff(area) * (width / samples)


def _chunks(count: int, values_each: int) -> Iterator[slice]:
    step = _LANES * max(1, _CACHED_VALUES // (_LANES * values_each))
    return (slice(start, start + step) for start in range(0, count, step))


def _exact(series: np.ndarray, mother: Wavelet, centre_bins: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` from the transform at every sample: a cosine sum, plus i times a sine sum."""
    from scipy.fft import dct, dst

    samples, width = series.shape[-1], out.shape[-1]
    for rows in _chunks(len(centre_bins), samples):
        ratio = np.arange(samples) / centre_bins[rows, None]
        forward, backward = mother.gain(ratio), mother.gain(-ratio)
        even, odd = _single((forward + backward) / 2), _single((forward - backward)[:, 1:] / 2)
        full = np.empty(even.shape, np.complex64)
        for coefficients, image in zip(series, out, strict=True):
            full.real = dct(coefficients * even, 3, overwrite_x=True)
            full.imag = dst(coefficients[1:] * odd, 3, samples, overwrite_x=True)
            image[rows] = np.abs(full) if width == samples else column_means(np.abs(full), width)


def _single(gain: np.ndarray) -> np.ndarray:
    """Gains in float32, without those so small that their products would be subnormal, and slow."""
    return np.where(np.abs(gain) < 1e-9, 0, gain).astype(np.float32)


def _fft_length(bins: float, width: int) -> int:
    """A quick FFT length for a band of ``bins``. Its grid has half as many steps."""
    from scipy.fft import next_fast_len

    # With few steps to a column their errors do not average out, so the grid is made finer.
    steps = (bins + min(0.8 * bins, 2 * width)) / 2
    if steps <= min(1.5 * width, _MOST_INTERPOLATED_STEPS):
        return 64 * math.ceil(steps / 32)
    return 2 * width * next_fast_len(max(2, round(steps / width + 0.15)), real=True)


@lru_cache(maxsize=8)
def _filter_bank(
    mother: Wavelet, centre_bins: tuple[float, ...], samples: int, width: int
) -> list[_Bands]:
    centres = np.array(centre_bins)
    low, high = (np.minimum(edge * centres, samples) for edge in mother.band)
    bank, start = [], 0
    for length, same in groupby(_fft_length(bins, width) for bins in (high - low).tolist()):
        rows = slice(start, start := start + len(list(same)))
        first = np.maximum((high[rows] + low[rows] - length) / 2, 0).astype(int)
        ratio = (first[:, None] + np.arange(length)) / centres[rows, None]
        bank.append(_Bands(rows, first, _single(mother.gain(ratio.astype(np.float32)))))
    return bank


def _narrow(signals: np.ndarray, bank: list[_Bands], out: np.ndarray) -> None:
    """Fill ``out`` from each band's own coarse grid."""
    from scipy.fft import rfft

    width = out.shape[-1]
    most = max((bands.gain.shape[1] for bands in bank), default=1)
    reach = most + max((bands.first_bin.max() for bands in bank), default=0)
    series, numbers = _cosine_series(signals, reach), np.arange(len(signals))[:, None]
    longest = sliding_window_view(series, most, axis=-1)
    for bands in bank:
        length = bands.gain.shape[1]
        windows = longest[..., :length]
        means = (
            _trapezoid_means if length >= 4 * width and length % (2 * width) == 0 else _smooth_means
        )
        for part in _chunks(len(series), bands.gain.size):
            band = windows[numbers[part], bands.first_bin]
            band *= bands.gain
            found = means(rfft(band.reshape(-1, length)), width)
            # Interpolation may undershoot a zero.
            np.abs(found.reshape(len(band), -1, width), out=out[part, bands.rows])


def _smooth_means(grid: np.ndarray, width: int) -> np.ndarray:
    """Column means of the cosine series through ``|grid|``, (rows, steps + 1)."""
    return np.abs(grid) @ _interpolation(grid.shape[1] - 1, width)


@lru_cache(maxsize=32)
def _interpolation(steps: int, width: int) -> np.ndarray:
    from scipy.fft import idct

    k = np.arange(steps + 1)[:, None]
    cosine_means = np.cos(np.pi * k * (np.arange(width) + 0.5) / width) * np.sinc(k / (2 * width))
    weights = 2 * idct(cosine_means, type=1, axis=0)
    weights[[0, -1]] /= 2
    return weights.astype(np.float32)


def _trapezoid_means(grid: np.ndarray, width: int) -> np.ndarray:
    """Column means of ``|grid|``, (rows, width · steps + 1), for two or more steps to a column.

    This is the trapezoid rule with the Euler-Maclaurin correction −f′/12 at each border, so each
    column lends a little to both its neighbours. The slope is zero at the two ends, where the
    extended signal is symmetric.
    """
    f, steps = np.abs(grid[:, :-1]), (grid.shape[1] - 1) // width
    shares = _trapezoid_weights(steps) @ f.reshape(-1, steps).T
    to_previous, means, to_next = shares.reshape(3, -1, width)
    means[:, :-1] += to_previous[:, 1:]
    means[:, 1:] += to_next[:, :-1]
    means[:, 0] -= f[:, 1] / (24 * steps)
    means[:, -1] += np.abs(grid[:, -1]) / (2 * steps) + to_next[:, -1]
    return means


@lru_cache(maxsize=64)
def _trapezoid_weights(steps: int) -> np.ndarray:
    weights = np.zeros((3, steps), np.float32)
    weights[0, :2], weights[1], weights[2, -1] = (1 / 2, -1 / 24), 1, -1 / 24
    weights[1] -= weights[0] + weights[2]
    return weights / steps
