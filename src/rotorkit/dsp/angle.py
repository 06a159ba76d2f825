"""Resampling by shaft angle, so that an order stays in one place while the speed changes."""

from functools import partial
from math import ceil

import numpy as np

from rotorkit.dsp.resample import change_rate

_OVERSAMPLING = 4  # a cubic spline errs by under 0.1% on a signal sampled this much too fast
_SLOWEST_SHARE = 1 / 50  # bounds the work when the shaft all but stops
_change_rate = partial(change_rate, cutoff=0.9, taps_per_side=25)


def resample_by_angle(
    signal: np.ndarray, revolutions: np.ndarray, samples_per_rev: float
) -> np.ndarray:
    """Resample ``signal`` (..., time) at equal steps of shaft angle, without aliasing.

    ``revolutions`` (time,) is the angle at each sample and never decreases. Output sample k lies
    at ``revolutions[0] + k / samples_per_rev``. Orders up to 0.4 ``samples_per_rev`` keep their
    amplitude and orders above 0.5 ``samples_per_rev`` are removed, at every speed: the signal is
    interpolated on a finer grid of angles, and low-passed along that grid.
    """
    from scipy.ndimage import map_coordinates

    signal = np.asarray(signal, dtype=np.float64)
    steps = np.diff(revolutions) * samples_per_rev  # output samples per input sample
    fastest = float(steps.max())
    slowest = max(float(steps.min()), fastest * _SLOWEST_SHARE)
    count = int((revolutions[-1] - revolutions[0]) * samples_per_rev + 1e-9) + 1

    up = min(_OVERSAMPLING, ceil(_OVERSAMPLING * fastest))
    down = max(1, int(1 / (_OVERSAMPLING * fastest)))
    smooth = _change_rate(signal, up, down, taps_per_side=25 if up > 1 else 5)

    fine = ceil(1 / (down * slowest))
    angles = revolutions[0] + np.arange((count - 1) * fine + 1) / (fine * samples_per_rev)
    positions = np.interp(angles, revolutions, np.arange(len(revolutions))) * (up / down)
    rows = [
        _change_rate(map_coordinates(row, positions[None], order=3, mode="nearest"), 1, fine)
        for row in smooth.reshape(-1, smooth.shape[-1])
    ]
    return np.reshape(rows, (*signal.shape[:-1], count))
