"""The signature: a window's spectrum in hertz, in orders, and in orders of its envelope.

Resonances stay put when the speed changes, so they show in bands of hertz. Rotor faults move with
the speed, so they show in orders. Bearing faults modulate the resonances, so they show in the
envelope. Amplitudes are natural logarithms of RMS values in SI units.
"""

from collections.abc import Sequence

import numpy as np

from rotorkit.dsp.batches import in_batches
from rotorkit.dsp.integration import QUANTITIES
from rotorkit.dsp.orders import hann
from rotorkit.dsp.spectra import real_fft, zero_padded

FEWEST_REVOLUTIONS = 3
HARMONICS = np.arange(1, 11)
QUARTER_ORDERS = np.arange(1, 49) / 4
CARRIERS = 4

_ORBIT_HARMONICS = 2
_SPEED_TOLERANCE = np.linspace(-0.01, 0.01, 5)
_DYNAMIC_RANGE = 1e-12  # of power; float32 rounding lies below, and logarithms stay finite


def band_edges_hz(band_hz: float) -> np.ndarray:
    """Equal bands up to ``band_hz``: as many as 128, and about 40 Hz wide or more."""
    count = int(np.clip(band_hz / 40, 16, 128))
    return np.linspace(band_hz / count / 8, band_hz, count + 1)


def names(channels: Sequence[str], band_hz: float, pair: tuple[int, int] | None) -> list[str]:
    """The name of each feature, as ``channel.view.place``."""
    edges = band_edges_hz(band_hz)
    each = [
        *(f"harmonic.{order}X" for order in HARMONICS),
        *(f"order.{round(100 * order)}%" for order in QUARTER_ORDERS),
        *(f"band.{centre:.0f}Hz" for centre in (edges[1:] + edges[:-1]) / 2),
        *(
            f"envelope.{carrier + 1}@{round(100 * order)}%"
            for carrier in range(CARRIERS)
            for order in QUARTER_ORDERS
        ),
        *(f"kurtosis.{carrier + 1}" for carrier in range(CARRIERS)),
    ]
    orbit = [f"xy.backward.{order}X" for order in HARMONICS[:_ORBIT_HARMONICS]] if pair else []
    return [f"{channel}.{name}" for channel in channels for name in each] + orbit


def band_sum(power: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """``power`` (rows, ..., bins) summed from fractional bins ``low`` to ``high`` (rows, bands)."""
    bins = min(power.shape[-1], int(high.max()) + 2)
    edges = np.clip(np.stack([low, high], axis=-1) + 0.5, 0, bins).reshape(len(low), 1, -1, 2)
    whole = np.minimum(edges.astype(int), bins - 1)
    # On one flat array these calls release the interpreter lock, which a cumulative sum would hold.
    flat = power[..., :bins].ravel()
    at = whole + np.arange(0, len(flat), bins).reshape(len(power), -1, 1, 1)
    sums = np.add.reduceat(flat, at.ravel()).reshape(at.shape)[..., 0]
    sums *= whole[..., 1] > whole[..., 0]  # for an empty range it gives the first value
    ends = flat.take(at) * (edges - whole).astype(flat.dtype)
    return np.maximum(sums - ends[..., 0] + ends[..., 1], 0).reshape(*power.shape[:-1], -1)


def _harmonic_power(power: np.ndarray, revolutions: np.ndarray) -> np.ndarray:
    """Power in the main lobe of each harmonic, wherever within 1% of the speed it is largest."""
    centres = np.outer(revolutions, np.outer(HARMONICS, 1 + _SPEED_TOLERANCE))
    lobes = band_sum(power, centres - 1.5, centres + 1.5)
    return lobes.reshape(*power.shape[:-1], len(HARMONICS), -1).max(axis=-1)


def _quarter_order_power(power: np.ndarray, revolutions: np.ndarray) -> np.ndarray:
    centres, half = np.outer(revolutions, QUARTER_ORDERS), revolutions[:, None] / 8
    return band_sum(power, centres - half, centres + half)


def _floor(density: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each band's mean log amplitude per root hertz: lines that pass through it barely move it."""
    above_least = np.log(density * np.float32(1 / _DYNAMIC_RANGE) + 1)
    mean = band_sum(above_least, edges[:, :-1], edges[:, 1:]) / np.diff(edges)
    return 0.5 * (mean + np.log(_DYNAMIC_RANGE))


def _envelope(spectrum: np.ndarray, revolutions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each carrier band's modulation depth by quarter order, and each one's kurtosis.

    ``spectrum`` is that of Hann-windowed signals, so each envelope has the window's shape too.
    """
    width = max(1, 15 * spectrum.shape[-1] // (16 * CARRIERS))
    carriers = spectrum[..., -CARRIERS * width :].reshape(*spectrum.shape[:-1], CARRIERS, width)
    size = 1 << max(3, (width - 1).bit_length())
    window = hann(size).astype(np.float32)
    envelope = np.abs(np.fft.ifft(zero_padded(carriers, size))) + 1e-25
    envelope *= 0.5 / envelope.mean(axis=-1, keepdims=True)
    square = envelope * envelope
    kurtosis = np.vecdot(square, square) / square.sum(axis=-1) ** 2
    kurtosis *= (window**2).sum() ** 2 / (window**4).sum()
    depth = _quarter_order_power(_power(real_fft(envelope - window), size), revolutions)
    return np.sqrt(2 * depth).reshape(*kurtosis.shape[:-1], -1), kurtosis


def _power(spectrum: np.ndarray, length: int) -> np.ndarray:
    """Mean square per bin, from the one-sided spectrum of a Hann-windowed signal."""
    power = np.abs(spectrum)
    power *= power
    power *= np.float32(16 / 3 / length**2)
    return power


@in_batches
def signature(
    windows: np.ndarray,
    rate_hz: float,
    rpm: np.ndarray,
    quantities: Sequence[str],
    band_hz: float,
    pair: tuple[int, int] | None,
) -> np.ndarray:
    """The features ``names`` of ``windows`` (rows, channels, time), as (rows, features).

    Harmonics and orders are given as acceleration, whichever of ``quantities`` a channel measures,
    and are NaN above ``band_hz``. For the X/Y ``pair`` there is also the logarithm of the share of
    1X and 2X that turns from Y to X.
    """
    rows, _, length = windows.shape
    window = hann(length).astype(np.float32)
    centred = windows - windows[..., :1]
    centred -= (centred.dot(window) / window.sum())[..., None]
    scale = np.maximum(np.abs(centred).max(axis=-1, keepdims=True), 1e-30).astype(float)
    centred *= window
    centred *= (1 / scale).astype(np.float32)
    edges = band_edges_hz(band_hz)[None] * length / rate_hz
    spectrum = real_fft(centred)[..., : int(edges.max()) + 2]
    power, revolutions = _power(spectrum, length), rpm / 60 * length / rate_hz
    derivatives = np.array([QUANTITIES.index(quantity) for quantity in quantities])[:, None]

    def level(mean_square: np.ndarray) -> np.ndarray:
        return 0.5 * np.log(mean_square + _DYNAMIC_RANGE) + np.log(scale)

    def as_acceleration(mean_square: np.ndarray, orders: np.ndarray) -> np.ndarray:
        hz = rpm[:, None, None] / 60 * orders
        amplitude = level(mean_square) + derivatives * np.log(2 * np.pi * hz)
        return np.where(hz <= band_hz, amplitude, np.nan)

    depth, kurtosis = _envelope(spectrum, revolutions)
    each = [
        as_acceleration(_harmonic_power(power, revolutions), HARMONICS),
        as_acceleration(_quarter_order_power(power, revolutions), QUARTER_ORDERS),
        _floor(power * np.float32(length / rate_hz), edges) + np.log(scale),
        depth,
        np.log(kurtosis),
    ]
    parts = [np.concatenate(each, axis=-1).reshape(rows, -1)]
    if pair:
        x, y = (spectrum[:, i] * scale[:, i] / scale.max(axis=1) for i in pair)
        whirls = _power(np.stack([x - 1j * y, x + 1j * y], axis=1), length)
        turning = _harmonic_power(whirls, revolutions)[..., :_ORBIT_HARMONICS] + _DYNAMIC_RANGE
        parts.append(0.5 * np.log(turning[:, 0] / turning.sum(axis=1)))
    return np.concatenate(parts, axis=-1)
