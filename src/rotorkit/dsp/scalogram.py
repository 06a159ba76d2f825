"""The magnitude of the continuous wavelet transform, in full or averaged to a few columns.

A window of N samples is extended symmetrically, as MATLAB does. That extension is a cosine series
with real coefficients c (the DCT-II), so for a wavelet of gain Ψ and centre frequency f

    W(f, t) = Σ_k c_|k| · Ψ(k / 2Nf) · exp(iπk(t + ½) / N).

Each filter passes a narrow band of k. Moving that band down to zero leaves |W| unchanged, so a
short real FFT of the band alone gives |W| on a coarse grid that still resolves it. A narrow
scalogram is integrated from that grid and never computes the full transform.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rotorkit.dsp.wavelets import Wavelet, wavelet

_CACHED_VALUES = 2**17  # work on so many values at a time, to stay in the processor's cache
_STEPS = (1, 2, 3, 4, 6, 8, 10, 12)  # grid points per column; beyond 12, doublings of the last 3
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
        Frequencies too close to Nyquist for the wavelet are NaN.
    """
    from scipy.fft import dct

    mother, samples = wavelet(name), x.shape[-1]
    signals = x.reshape(-1, samples)
    out = np.empty((len(signals), len(frequencies), width or samples), np.float32)
    missing = int(np.sum(frequencies > mother.highest * (1 + 1e-9)))
    out[:, :missing] = np.nan
    centre_bins = 2 * samples * np.asarray(frequencies[missing:], float)
    # The offset goes first: single precision would lose a small vibration on top of a large one.
    centred = (signals - signals.mean(axis=-1, keepdims=True, dtype=float)).astype(np.float32)
    series = dct(centred, norm="forward", overwrite_x=True)
    if width and mother.analytic and samples >= _FEWEST_SAMPLES_PER_COLUMN * width:
        _narrow(series, _filter_bank(mother, tuple(centre_bins), width), out[:, missing:])
    else:
        _exact(series, mother, centre_bins, out[:, missing:])
    return out.reshape(*x.shape[:-1], *out.shape[1:])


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
    step = max(1, _CACHED_VALUES // values_each)
    return (slice(start, start + step) for start in range(0, count, step))


def _exact(series: np.ndarray, mother: Wavelet, centre_bins: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out`` from the transform at every sample."""
    from scipy.fft import ifft

    samples, width = series.shape[-1], out.shape[-1]
    k = np.concatenate([np.arange(samples), np.arange(-samples, 0)])
    spectra = np.pad(series, ((0, 0), (0, 1)))[:, np.abs(k)]
    half_sample = np.exp(0.5j * np.pi * k / samples)
    for rows in _chunks(len(centre_bins), 2 * samples):
        gain = (mother.gain(k / centre_bins[rows, None]) * half_sample).astype(np.complex64)
        for spectrum, image in zip(spectra, out, strict=True):
            full = np.abs(ifft(spectrum * gain, norm="forward", overwrite_x=True)[:, :samples])
            image[rows] = full if width == samples else column_means(full, width)


def _steps_per_column(bins: float, width: int) -> int:
    """Grid points per column for a band of ``bins``: an FFT length that is quick and holds it."""
    needed = bins / (2 * width)
    needed += min(needed, 0.75)  # with few points to a column, their errors do not average out
    doublings = max(0, int(np.ceil(np.log2(needed / _STEPS[-1]))))
    return next(steps << doublings for steps in _STEPS if steps << doublings >= needed)


@lru_cache(maxsize=8)
def _filter_bank(mother: Wavelet, centre_bins: tuple[float, ...], width: int) -> list[_Bands]:
    low, high = mother.band
    centres = np.array(centre_bins)
    steps = np.array([_steps_per_column(centre * (high - low), width) for centre in centre_bins])
    bank = []
    for count in np.unique(steps):
        rows = np.flatnonzero(steps == count)
        length = 2 * width * count
        first = np.maximum(centres[rows] * (high + low) / 2 - length / 2, 0).astype(int)
        ratio = (first[:, None] + np.arange(length)) / centres[rows, None]
        gain = mother.gain(ratio.astype(np.float32)).astype(np.float32)
        gain[np.abs(gain) < 1e-7] = 0  # products with these would be subnormal, and slow
        bank.append(_Bands(slice(rows[0], rows[-1] + 1), first, gain / int(count)))
    return bank


def _narrow(series: np.ndarray, bank: list[_Bands], out: np.ndarray) -> None:
    """Fill ``out`` from each band's own coarse grid."""
    from scipy.fft import rfft

    reach = max((bands.first_bin.max() + bands.gain.shape[1] for bands in bank), default=0)
    series = np.pad(series, ((0, 0), (0, max(0, reach - series.shape[1]))))
    for bands in bank:
        windows = sliding_window_view(series, bands.gain.shape[1], axis=-1)
        for part in _chunks(len(series), bands.gain.size):
            band = windows[part][:, bands.first_bin]
            band *= bands.gain
            out[part, bands.rows] = _column_sums(np.abs(rfft(band)), out.shape[-1])


def _column_sums(grid: np.ndarray, width: int) -> np.ndarray:
    """Integrate ``grid``, (..., width·steps + 1), over each column, in units of the grid step.

    This is the trapezoid rule with the Euler-Maclaurin correction −f′/12 at each border. The
    slope is zero at the two ends, where the extended signal is symmetric.
    """
    steps = (grid.shape[-1] - 1) // width
    border = 0.5 * grid[..., ::steps]
    border[..., 1:-1] -= (grid[..., steps + 1 :: steps] - grid[..., steps - 1 : -2 : steps])[
        ..., : width - 1
    ] * (1 / 24)
    sums = np.diff(border)
    if steps <= 4:
        for offset in range(steps):
            sums += grid[..., offset:-1:steps]
    else:
        sums += grid[..., :-1].reshape(*sums.shape, steps) @ np.ones(steps, np.float32)
    return np.maximum(sums, 0, out=sums)
