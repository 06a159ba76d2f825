"""The crack paper's 108 features: 22 orders and 14 statistics, of each of three quantities."""

import numpy as np

from rotorkit.dsp.batches import in_batches
from rotorkit.dsp.integration import QUANTITIES, motions
from rotorkit.dsp.orders import hann, order_phasors

ORDERS = {"1/3": 1 / 3, "2/3": 2 / 3, "4/3": 4 / 3, "5/3": 5 / 3} | {
    str(order): float(order) for order in range(1, 19)
}
STATISTICS = (
    *("mean", "std", "variance", "moment3", "moment5", "moment6", "moment8"),
    *("entropy", "rms", "skewness", "kurtosis", "crest", "max", "min"),
)
NAMES = tuple(
    f"{quantity}.{name}"
    for quantity in QUANTITIES
    for name in (*(f"{order}X" for order in ORDERS), *STATISTICS)
)
FEWEST_REVOLUTIONS = 3  # orders a third apart are then one bin apart
HIGHPASS_ORDER = 0.2


def statistics(signal: np.ndarray, *, tapered: bool = False) -> np.ndarray:
    """The ``STATISTICS`` of ``signal`` (..., time), on a new last axis, in float64.

    Moments are central and biased, and kurtosis is 3 for Gaussian noise. Entropy is Shannon's, in
    bits, of the share of energy in each sample, less that of an even spread: it is at most 0 and
    does not depend on the length. ``tapered`` weights the moments by a Hann window and takes the
    extremes from the middle two thirds.
    """
    length = signal.shape[-1]
    weights = (2 * hann(length) if tapered else np.ones(length)).astype(np.float32) / length
    middle = signal[..., length // 6 : length - length // 6] if tapered else signal
    high, low = middle.max(axis=-1).astype(float), middle.min(axis=-1).astype(float)
    # Powers are taken of values near 1, then scaled in float64: a micrometre's would underflow.
    scale = np.maximum(np.maximum(high, -low), 1e-30)
    z = np.multiply(signal, (1 / scale[..., None]).astype(np.float32), dtype=np.float32)
    offset = np.vecdot(z, weights)
    z -= offset[..., None]
    z2 = z * z
    weighted2 = z2 * weights
    z3 = z2 * z
    z4 = z2 * z2
    m2 = np.maximum(np.vecdot(z2, weights).astype(float), 1e-30)
    m3, m4, m5, m6 = (np.vecdot(weighted2, power).astype(float) for power in (z, z2, z3, z4))
    m8 = np.vecdot(np.multiply(weighted2, z2, out=z3), z4).astype(float)
    z2 += 1e-30
    entropy = np.log2(m2) - np.vecdot(weighted2, np.log(z2, out=z2)) / (m2 * np.log(2))
    mean, variance = offset * scale, m2 * scale**2
    rms = np.sqrt(variance + mean**2)
    moments = [m3 * scale**3, m5 * scale**5, m6 * scale**6, m8 * scale**8]
    shape = [m3 / m2**1.5, m4 / m2**2, scale / rms]
    return np.stack([mean, variance**0.5, variance, *moments, entropy, rms, *shape, high, low], -1)


@in_batches
def classic_features(
    windows: np.ndarray, rate_hz: float, rpm: np.ndarray, quantity: str
) -> np.ndarray:
    """The features ``NAMES`` of ``windows`` (rows, channels, time), as (rows, channels, 108).

    ``quantity`` is what the windows measure, in SI units. Their offset is removed first, since it
    tells of the sensor and not of the machine. Orders are peak amplitudes; those above Nyquist are
    NaN. Integrals are high-passed at ``HIGHPASS_ORDER`` times the speed.
    """
    length, measured = windows.shape[-1], QUANTITIES.index(quantity)
    weights = (2 / length * hann(length)).astype(np.float32)
    windows = windows - windows[..., :1]  # so that a large offset costs no precision below
    windows -= np.vecdot(windows, weights)[..., None]
    orders = np.array(list(ORDERS.values()))
    amplitude = np.abs(order_phasors(windows, rpm / 60 / rate_hz, orders))
    omega = 2 * np.pi * rpm[:, None, None] / 60 * orders
    out = np.empty((*windows.shape[:2], len(QUANTITIES), len(ORDERS) + len(STATISTICS)))
    for position in range(len(QUANTITIES)):
        out[:, :, position, : len(ORDERS)] = amplitude * omega ** (measured - position)
    half_bins = (2 * HIGHPASS_ORDER * rpm / 60 * length / rate_hz).astype(int)
    for count in np.unique(half_bins):  # rows whose speeds give the same high-pass go together
        rows = half_bins == count
        highpass_hz = (count + 0.5) * rate_hz / (2 * length)
        for position, motion in enumerate(motions(windows[rows], quantity, rate_hz, highpass_hz)):
            out[rows, :, position, len(ORDERS) :] = statistics(motion, tapered=position != measured)
    return out.reshape(*windows.shape[:2], -1)
