"""Tell when AC coupling has forgotten a sensor's bias, by watching the offset decay.

An IEPE sensor rests near 12 V, and a proximity probe near -10 V. The input's high-pass filter
lets that through at first, and its time constant differs from module to module.
"""

import numpy as np

from rotorkit.dsp.orders import hann

_SHARE = 0.1  # of the vibration's RMS: a smaller offset changes that by half a percent
_FINEST = 1e-6  # of the range
_RAIL = 0.9


class Settling:
    """Give ``drifting`` each second of signal in turn. ``limits`` (channels,) are the ranges."""

    def __init__(self, limits: np.ndarray) -> None:
        self._limits = limits
        self._offsets: list[np.ndarray] = []

    def drifting(self, second: np.ndarray) -> np.ndarray:
        """For each channel of ``second`` (channels, time), whether it has yet to settle.

        A module has a small offset of its own, so only changes count. If each second's change is
        r times the last, r / (1 - r) times it is still to come. Changes that reverse are the
        vibration of a slow machine, unless they are larger than that vibration.
        """
        self._offsets.append(np.average(second, axis=-1, weights=hann(second.shape[-1])))
        if len(self._offsets) < 3:
            return np.ones(len(second), bool)
        before, last = np.diff(self._offsets[-3:], axis=0)
        ratio = np.minimum(np.abs(last) / np.maximum(np.abs(before), 1e-30), 0.5)
        to_come = np.abs(last) * np.where(before * last > 0, ratio / (1 - ratio), _SHARE)
        on_the_rail = np.abs(self._offsets[-1]) > _RAIL * self._limits
        return on_the_rail | (to_come > _SHARE * second.std(axis=-1) + _FINEST * self._limits)


def rests_on_the_rail(volts: np.ndarray, range_v: float) -> bool:
    """Whether a DC-coupled signal reaches the end of the range and never comes near zero."""
    return bool(np.abs(volts).max() > _RAIL * range_v and np.abs(volts).min() > range_v / 2)
