"""How much a rotor's resonance amplifies 2X at one steady speed, read from the noise floor.

The drive shakes the shaft at random, so between the orders a probe's spectrum has the shape of the
rotor's response. One mode over flat noise is fitted to it by Whittle's likelihood.
"""

from functools import lru_cache

import numpy as np

FEWEST_REVOLUTIONS, PIECE_REVOLUTIONS = 20, 64

_CRITICAL_ORDERS = np.geomspace(1.1, 4.5, 140)
_DAMPING_RATIOS = np.array([0.01, 0.02, 0.04, 0.08, 0.14])
_FLAT_NOISE = np.array([0, 0.1, 0.3, 1, 3, 10])  # in squares of the response at rest
_LOBE_BINS, _WANDER = 3.5, 0.006  # an order spills over these bins, and this share of itself
_BINS_PER_SAMPLE = 2.5  # the window makes neighbouring bins alike
_CLEAR = 15  # the log likelihood by which a mode must beat flat noise


def log_amplification(signal: np.ndarray, samples_per_rev: float) -> float:
    """The logarithm of the amplification of 2X in ``signal`` (channels, time), a displacement.

    It is NaN if the signal is too short, or if no channel's floor shows a resonance.
    """
    from scipy.signal import welch

    revolutions = min(int(signal.shape[-1] / samples_per_rev), PIECE_REVOLUTIONS)
    if revolutions < FEWEST_REVOLUTIONS or samples_per_rev <= 2 * _CRITICAL_ORDERS[-1]:
        return np.nan
    length = int(revolutions * samples_per_rev)
    power = welch(signal.astype(float), window="blackmanharris", nperseg=length)[1] + 1e-300
    bins, inverse, mean_log, at_twice = _modes(revolutions)
    floor, count = power[:, bins], len(bins) / _BINS_PER_SAMPLE * signal.shape[-1] / length
    gain = count * (np.log(floor.mean(axis=1)[:, None] * len(bins) / (floor @ inverse)) - mean_log)
    best = gain.max(axis=1)
    if not (clear := best > _CLEAR).any():
        return np.nan
    weights = np.exp(gain - best[:, None])
    each = weights @ at_twice / weights.sum(axis=1)
    twice = power[:, 2 * revolutions]
    return float(0.5 * np.log(twice[clear].sum() / (twice * np.exp(-2 * each))[clear].sum()))


@lru_cache(maxsize=8)
def _modes(revolutions: int) -> tuple[np.ndarray, ...]:
    """The bins between the orders, and three things for each mode that is tried.

    They are the inverse of its floor (bins, modes), the mean logarithm of that floor, and its log
    amplification of 2X.
    """
    orders = np.arange(int(_CRITICAL_ORDERS[-1] * revolutions)) / revolutions
    apart = np.abs(orders - orders.round()) > _LOBE_BINS / revolutions + _WANDER * orders
    bins = np.flatnonzero(apart & (orders > _CRITICAL_ORDERS[0]))
    grid = np.meshgrid(_CRITICAL_ORDERS, _DAMPING_RATIOS, _FLAT_NOISE)
    critical, damping, flat = (values.ravel() for values in grid)
    ratio = np.r_[orders[bins], 2][:, None] / critical
    response = 1 / ((1 - ratio**2) ** 2 + (2 * damping * ratio) ** 2)
    floor = response[:-1] + flat
    return bins, 1 / floor, np.log(floor).mean(axis=0), 0.5 * np.log(response[-1])
