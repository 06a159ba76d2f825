"""Recordings brought to one sampling rate."""

from dataclasses import replace
from fractions import Fraction
from math import ceil

import numpy as np

from rotorkit.data.checks import need_finite
from rotorkit.data.recordings import Recordings
from rotorkit.dsp.resample import TAPS_PER_SIDE, change_rate
from rotorkit.errors import RotorkitError

_SAME_RATE = 1e-4  # rates fitted to time columns differ by less


def same_rate(first: np.ndarray | float, second: float) -> np.ndarray:
    return np.abs(np.divide(first, second) - 1) < _SAME_RATE


def resampled(recordings: Recordings, rate_hz: float) -> Recordings:
    """The recordings at one rate, filtered and resampled piece by piece as they are read."""
    meta = recordings.meta
    differs = ~same_rate(meta["rate_hz"], rate_hz)
    need_finite(recordings.take(np.flatnonzero(differs)))
    ratios = [
        _ratio(rate_hz / rate) if change else Fraction(1)
        for rate, change in zip(meta["rate_hz"], differs, strict=True)
    ]

    def read(row: int, start: int, stop: int) -> np.ndarray:
        up, down = ratios[row].as_integer_ratio()
        if up == down:
            return recordings.signal(row, start, stop)
        margin = ceil(TAPS_PER_SIDE * max(up, down) / down)  # the filter's reach, in output samples
        first = max(0, (start - margin) // up)  # whole periods, so that sample times line up
        piece = recordings.signal(row, first * down, ceil((stop + margin) / up) * down)
        out = change_rate(piece, up, down)[:, start - first * up : stop - first * up]
        return out.astype(np.float32)

    samples = [
        int(count * ratio) for count, ratio in zip(meta["samples"].tolist(), ratios, strict=True)
    ]
    bandwidth_hz = np.minimum(meta["bandwidth_hz"], rate_hz / 2)
    meta = meta.assign(rate_hz=float(rate_hz), samples=samples, bandwidth_hz=bandwidth_hz)
    return replace(recordings, meta=meta, read=read)


def _ratio(ratio: float) -> Fraction:
    if not 1e-3 <= ratio <= 1e3:
        raise RotorkitError(f"cannot change a rate by a factor of {ratio:.3g}; rates are in Hz")
    if ratio < 1:
        return 1 / _ratio(1 / ratio)
    simple = Fraction(ratio).limit_denominator(1000)
    return (
        simple
        if abs(simple / ratio - 1) < _SAME_RATE / 10
        else Fraction(ratio).limit_denominator(20_000)
    )
