"""Envelope spectra of many carrier bands, each against its own noise.

Impacts ring the housing at frequencies that nobody knows beforehand. So the spectrum is whitened,
which also removes tones, and cut into overlapping bands. The envelopes of neighbouring bands are
then added in twos, fours and so on, which matches a resonance of any width.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import uniform_filter1d

from rotorkit.dsp.orders import hann

PADDING = 2  # points of an envelope spectrum in one bin
_MOST_BANDS = 24
_TAPER = 0.02  # of the length, at each end
_WHITENING_BLOCKS, _FEWEST_BLOCK_BINS = 256, 32
_TONE = 2.5  # times the noise's amplitude, which noise itself passes in one bin of 500
_DYNAMIC_RANGE = 1e-11  # of power; below it there is only rounding
_FLOOR_ORDERS, _FEWEST_FLOOR_BINS = 4, 48


@dataclass(frozen=True, eq=False)
class EnvelopeSpectra:
    """One column for each carrier band, and ``PADDING * revolutions`` rows for each order."""

    revolutions: float
    bands_hz: np.ndarray
    """(bands, 2): each band's lower and upper edge."""
    level: np.ndarray
    """(orders, bands): the logarithm of the power over that of the noise nearby."""
    noise: np.ndarray
    """(orders, bands): the logarithm of the noise's squared modulation depth."""
    kurtosis: float
    """Of the whitened signal's most impulsive band. Gaussian noise has 3."""

    @property
    def points_per_order(self) -> float:
        return PADDING * self.revolutions


def envelope_spectra(
    signal: np.ndarray,
    rate_hz: float,
    bandwidth_hz: float,
    revolutions: float,
    top_order: float,
    turns: np.ndarray | None = None,
) -> EnvelopeSpectra:
    """The envelope spectra of ``signal`` (time,) up to ``top_order``.

    The shaft makes ``revolutions`` in it: evenly, or as ``turns`` (time,) says.
    """
    bin_hz = rate_hz / len(signal)
    white = _whitened(signal, int(bandwidth_hz / bin_hz))
    fastest = 1 if turns is None else np.diff(turns).max() * len(signal) / revolutions
    step = int(
        min(max(top_order * revolutions * fastest, len(white) / _MOST_BANDS), len(white) / 2)
    )
    power = _band_power(white, step)
    if turns is not None:
        power = _by_angle(power, turns)
    power /= power.mean(axis=-1, keepdims=True)
    kurtosis = 1.5 * float(np.vecdot(power, power).max()) / power.shape[-1]

    # The logarithm keeps one knock or spike from raising the noise at every order.
    envelopes = np.log1p(power)
    window = hann(envelopes.shape[-1]).astype(np.float32)
    envelopes -= (envelopes @ window / window.sum())[:, None]
    envelopes *= window * (2 / window.sum())
    points = int(PADDING * min(top_order * revolutions, step))
    spectra = fft.rfft(envelopes, PADDING * len(window))[:, :points]

    first, last = _groups(len(spectra))
    sums = np.cumsum(np.vstack([np.zeros_like(spectra[:1]), spectra]), axis=0)
    depth = np.abs(sums[last] - sums[first]) / (last - first).astype(np.float32)[:, None]
    level = 2 * np.log(depth + np.float32(1e-9))
    span = int(PADDING * max(_FLOOR_ORDERS * revolutions, _FEWEST_FLOOR_BINS))
    noise = uniform_filter1d(level, span, mode="reflect") + np.float32(np.euler_gamma)
    bands_hz = np.stack([first, last + 1], axis=-1) * step * bin_hz
    return EnvelopeSpectra(revolutions, bands_hz, (level - noise).T.copy(), noise.T, kurtosis)


def _whitened(signal: np.ndarray, bins: int) -> np.ndarray:
    """The first ``bins`` of the spectrum over its running median, with tones cut down."""
    tapered = (signal - signal.mean()).astype(np.float32)
    tapered /= max(float(np.abs(tapered).max()), 1e-30)
    edge = max(1, int(_TAPER * len(signal)))
    ramp = hann(2 * edge)[:edge]
    tapered[:edge] *= ramp
    tapered[-edge:] *= ramp[::-1]
    spectrum = fft.rfft(tapered)[:bins]
    size = np.abs(spectrum)
    block = min(len(size), max(len(size) // _WHITENING_BLOCKS, _FEWEST_BLOCK_BINS))
    blocks = np.sort(size[: len(size) // block * block].reshape(-1, block), axis=-1)
    rms = blocks[:, block // 2] / np.sqrt(np.log(2)) + size.max() * _DYNAMIC_RANGE**0.5 + 1e-30
    floor = np.interp(np.arange(len(size)), (np.arange(len(rms)) + 0.5) * block, rms)
    return spectrum / np.maximum(floor.astype(np.float32), size / _TONE)


def _band_power(white: np.ndarray, step: int) -> np.ndarray:
    """(bands, time): the squared envelope of bands two steps wide and one step apart."""
    shape = np.sqrt(hann(2 * step)).astype(np.float32)
    padded = np.r_[white, np.zeros(step // 2, white.dtype)]
    bands = sliding_window_view(padded, 2 * step)[::step] * shape
    return np.abs(fft.ifft(bands, fft.next_fast_len(3 * step, real=True))) ** 2 + np.float32(1e-30)


def _by_angle(power: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """``power`` (bands, time) at equal steps of shaft angle, without its growth with speed."""
    count = power.shape[-1]
    angles = np.linspace(turns[0], turns[-1], count, endpoint=False)
    at = np.interp(angles, turns, np.linspace(0, count, len(turns), endpoint=False))
    even = np.array([np.interp(at, np.arange(count), band) for band in power], np.float32)
    return even / uniform_filter1d(even, max(1, count // 8), mode="reflect")


def _groups(bands: int) -> tuple[np.ndarray, np.ndarray]:
    """The first band of each group and the one after its last: ones, twos, fours... and all."""
    groups = {(0, bands)}
    for width in 1 << np.arange(bands.bit_length()):
        starts = [*range(0, bands - width, max(width // 2, min(width, 2))), bands - width]
        groups |= {(start, start + width) for start in starts}
    first, last = np.array(sorted(groups)).T
    return first, last
