"""How much a channel vibrates: at the shaft's orders, overall, and in bands."""

import numpy as np
from scipy import fft

from rotorkit.data.channels import Channel
from rotorkit.dsp.integration import QUANTITIES
from rotorkit.dsp.orders import hann

#: Whole orders to 10X, and the fractions that rubs and loose parts raise.
ORDERS = np.array([*range(1, 11), 1 / 3, 1 / 2, 2 / 3, 3 / 2, 5 / 2, 7 / 2])
WHOLE = ORDERS % 1 == 0
TOP_ORDER = 12
#: A line this many times the noise beside it is surely a line.
CLEAR = 2.5
#: Octaves, then half octaves where housings ring.
BAND_EDGES_HZ = 10 * 2 ** np.r_[0:7, 7:12.1:0.5]
#: Where an oil film whirls. Under the lower limit it has locked on to a resonance, as whip.
WHIRL_ORDERS = (0.2, 0.49)

_LOBE_BINS = 1.5  # either side; a Hann window leaves 98% of a tone within them
_RAMP_REVOLUTIONS = 20
_LOBE_ORDERS = 0.015  # and a window with such ramps leaves as much within these
_WANDER = 0.003  # share by which an order strays while the speed is called steady
_NOISE_POINTS = 25
_HUMPS, _FEWEST_HUMP_BINS = 64, 256
_CHANCE_HUMP = 6  # over the root of the bins: the range of 64 means of logarithms of noise
_SAMPLES_PER_TURN = 128


def power_spectrum(signal: np.ndarray, revolutions: float = 0) -> np.ndarray:
    """The mean square in each bin of ``signal`` (time,), through a Hann window.

    Over many ``revolutions`` the window has a flat top, so that a fault near an end counts too.
    """
    ramp = int(len(signal) * _RAMP_REVOLUTIONS / max(revolutions, 2 * _RAMP_REVOLUTIONS))
    window = np.ones(len(signal), np.float32)
    window[:ramp], window[-ramp:] = np.split(hann(2 * ramp), 2)
    centred = (signal - signal.mean()).astype(np.float32)
    centred -= centred @ window / window.sum()
    return np.abs(fft.rfft(centred * window)).astype(float) ** 2 * (
        2 / len(signal) / float(window @ window)
    )


def integrations(channel: Channel) -> int:
    """How often to integrate for velocity. An unknown sensor is taken for an accelerometer."""
    return 1 - QUANTITIES.index(channel.quantity) if channel.quantity in QUANTITIES else 1


def as_velocity(power: np.ndarray, bin_hz: float, channel: Channel) -> np.ndarray:
    """A ``power_spectrum`` of the channel, as one of velocity."""
    omega = 2 * np.pi * bin_hz * np.maximum(np.arange(len(power)), 1)
    return power / omega ** (2 * integrations(channel))


def velocity_by_angle(
    signal: np.ndarray, rate_hz: float, turns: np.ndarray, channel: Channel
) -> np.ndarray:
    """The ``power_spectrum`` of velocity by angle: bin k is k cycles in all of ``turns``."""
    seconds, speeds_hz = len(signal) / rate_hz, np.diff(turns) * rate_hz
    spectrum = fft.rfft(signal - signal.mean())[: int(TOP_ORDER * speeds_hz.max() * seconds)]
    hz = np.maximum(np.arange(len(spectrum)), 1) / seconds
    gain = np.where(hz > speeds_hz.min() / 8, (2j * np.pi * hz) ** -integrations(channel), 0)
    size = fft.next_fast_len(16 * len(spectrum), real=True)
    velocity = fft.irfft(spectrum * gain, size) * (size / len(signal))
    count = fft.next_fast_len(int(_SAMPLES_PER_TURN * (turns[-1] - turns[0])) + 1, real=True)
    angles = np.linspace(turns[0], turns[-1], count)
    at = np.interp(angles, turns, np.linspace(0, size, len(turns), endpoint=False))
    return power_spectrum(np.interp(at, np.arange(size), velocity), turns[-1] - turns[0])


def rms_between(power: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The RMS between fractional bins."""
    ends = np.stack([low, high]) + 0.5
    kept = power[: int(ends.max()) + 2]
    # Summed from the top, so that drift at the lowest bins does not swamp the rest in rounding.
    above = np.r_[np.cumsum(kept[::-1])[::-1], 0]
    first, last = np.interp(ends, np.arange(len(above)), above)
    return np.sqrt(np.maximum(first - last, 0))


def at_orders(
    power: np.ndarray, revolutions: float, orders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The RMS at each order, and what the noise around it would read; NaN beyond the spectrum."""
    centres = orders * revolutions
    half = np.maximum(max(_LOBE_BINS, _LOBE_ORDERS * revolutions), _WANDER * centres)
    reach = np.maximum(np.minimum(centres, revolutions) / 2, 3 * _LOBE_BINS)
    around = np.rint(centres[:, None] + np.outer(reach, np.linspace(-1, 1, _NOISE_POINTS)))
    nearby = np.sort(power[np.clip(around.astype(int), 1, len(power) - 1)], axis=-1)
    noise = np.sqrt(nearby[:, _NOISE_POINTS // 2] / np.log(2) * 2 * half)
    seen = np.where((centres + half < len(power)) & (centres > 2 * _LOBE_BINS - 0.1), 1, np.nan)
    return seen * rms_between(power, centres - half, centres + half), seen * noise


def whirl_order(power: np.ndarray, revolutions: float) -> float:
    """The order of the tallest peak among ``WHIRL_ORDERS``, between bins; NaN if there is none."""
    low, high = (round(order * revolutions) for order in WHIRL_ORDERS)
    level = np.log(power[: high + 2] + 1e-300)
    at = np.arange(max(low, 3), len(level) - 1)
    at = at[(level[at] > level[at - 1]) & (level[at] >= level[at + 1])]
    shifts = (level[at - 1] - level[at + 1]) / (2 * (level[at - 1] - 2 * level[at] + level[at + 1]))
    orders = (at + shifts) / revolutions
    below = orders < WHIRL_ORDERS[1]
    return float(orders[below][np.argmax(level[at[below]])]) if below.any() else np.nan


def resonance(power: np.ndarray) -> float:
    """How far the clearest broad hump of ``power`` stands above the valleys on both its sides.

    Noise of any slope gives about 1, since what chance would give is taken off.
    """
    size = max(1, min(max(len(power) // _HUMPS, _FEWEST_HUMP_BINS), len(power) // 4))
    blocks = power[: len(power) // size * size].reshape(-1, size)
    level = np.log((blocks / (blocks.max() + 1e-300)).astype(np.float32) + 1e-30).mean(axis=-1)
    valleys = np.maximum(np.minimum.accumulate(level), np.minimum.accumulate(level[::-1])[::-1])
    return float(np.exp(max((level - valleys).max() - _CHANCE_HUMP / size**0.5, 0)))
