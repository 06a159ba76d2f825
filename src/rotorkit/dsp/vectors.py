"""Vectors: the amplitude and phase of each order against the shaft's angle, at any speed.

A vector is a complex number v, such that order k moves a channel by ``Re(v exp(i k θ))``, where θ
is the angle turned since the keyphasor's leading edge. ``abs(v)`` is the peak amplitude.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rotorkit.dsp.tachometer import find_pulses, shaft_angle

#: The shortest Hann window that is blind to the half orders as well as to the other whole ones.
WINDOW_TURNS = 4

_POINTS_PER_TURN = 256  # order 256 - k then leaks into order k by (k / 256)², 0.1% for 8X
_BLOCK = 1 << 16
_STEADY_TURNS = 16  # without a tachometer, the speed is averaged over this many
_FEWEST_PULSES = 0.7  # of those due in a window: one may be lost, but the shaft may not stop


@dataclass(frozen=True, eq=False)
class Turning:
    """A signal spread over equal steps of shaft angle, from which any low order can be read.

    Each sample is shared between its two nearest steps, as in a non-uniform Fourier transform.
    That costs one pass whatever the range of speed, but only the spectrum of ``grid`` is faithful.
    """

    grid: np.ndarray
    """(channels, steps)."""
    seconds: np.ndarray
    """When the shaft passed each step."""
    first_turn: float
    rate_hz: float
    pulses: np.ndarray | None = None
    """The turns counted from the first step to each tachometer pulse."""
    pulses_per_rev: float = 1

    @classmethod
    def of(cls, signal: np.ndarray, turns: np.ndarray, rate_hz: float) -> Self:
        """From ``signal`` (channels, time) and the revolutions turned at each of its samples."""
        place = (turns - turns[0]) * _POINTS_PER_TURN
        grid = np.zeros((len(signal), int(place[-1]) + 2))
        weight, offsets = np.gradient(place), signal.mean(axis=1, dtype=float)
        for start in range(0, len(place), _BLOCK):
            block = slice(start, start + _BLOCK)
            step = place[block].astype(np.intp)
            beyond, first, last = place[block] - step, step[0], step[-1]
            step -= first
            for row, values, offset in zip(grid, signal[:, block], offsets, strict=True):
                share = (values - offset) * weight[block]
                upper = np.bincount(step, share * beyond)
                row[first : last + 1] += np.bincount(step, share) - upper
                row[first + 1 : last + 2] += upper
        samples = np.interp(np.arange(grid.shape[1]), place, np.arange(len(place)))
        return cls(grid, samples / rate_hz, float(turns[0]), rate_hz)

    @classmethod
    def by_tachometer(
        cls, signal: np.ndarray, tach: np.ndarray, rate_hz: float, pulses_per_rev: float = 1
    ) -> Self:
        """Following the pulses in ``tach`` (time,). Phase counts from the first of them."""
        plain = cls.of(signal, shaft_angle(tach, rate_hz, pulses_per_rev), rate_hz)
        pulses = find_pulses(tach).numbers / pulses_per_rev - plain.first_turn
        return replace(plain, pulses=pulses, pulses_per_rev=pulses_per_rev)

    @classmethod
    def by_vibration(cls, signal: np.ndarray, rpm: float, rate_hz: float) -> Self:
        """Following the strongest channel's 1X, which must lie within a tenth of ``rpm``.

        Only the phase between channels then means anything.
        """
        seconds = np.arange(signal.shape[-1]) / rate_hz
        steady = cls.of(signal, seconds * rpm / 60, rate_hz)
        track = steady.track(np.ones(1))
        if len(track) < 2 or np.isnan(track.vectors).any():
            return steady
        once = track.vectors[:, np.argmax(np.abs(track.vectors).sum(axis=0)), 0]
        steps = once[1:] * once[:-1].conj()
        smooth = np.convolve(steps, np.ones(_STEADY_TURNS))[_STEADY_TURNS // 2 :][: len(steps)]
        gained = np.clip(np.angle(smooth) / (2 * np.pi), -0.1, 0.1)  # turns in each stated one
        speed = 1 + np.interp(seconds, (track.start_s + track.stop_s)[1:] / 2, gained)
        return cls.of(signal, np.cumsum(speed) * (rpm / 60 / rate_hz), rate_hz)

    @property
    def turns(self) -> float:
        return (self.grid.shape[1] - 1) / _POINTS_PER_TURN

    def track(
        self, orders: np.ndarray, window_turns: int = WINDOW_TURNS, hop_turns: int = 1
    ) -> "Track":
        """The vectors of these orders in Hann windows. Orders above Nyquist are NaN.

        Windows in which the tachometer fell silent are left out.
        """
        length = window_turns * _POINTS_PER_TURN
        starts = np.arange(0, self.grid.shape[1] - length, hop_turns * _POINTS_PER_TURN)
        starts = starts[self._is_timed(starts / _POINTS_PER_TURN, window_turns)]
        angle = np.arange(length) / _POINTS_PER_TURN
        window = np.sin(np.pi * angle / window_turns) ** 2
        basis = window[:, None] * np.exp(-2j * np.pi * np.outer(angle, orders))
        basis -= np.outer(window / window.sum(), basis.sum(axis=0))  # blind to each window's mean
        basis *= 2 / window.sum() / np.sinc(orders / _POINTS_PER_TURN) ** 2
        vectors = np.empty((len(starts), len(self.grid), len(orders)), complex)
        for first in range(0, len(starts), 256):
            windows = sliding_window_view(self.grid, length, axis=1)[:, starts[first : first + 256]]
            vectors[first : first + 256] = (
                (windows @ basis.view(float)).view(complex).swapaxes(0, 1)
            )
        turned = self.first_turn + starts / _POINTS_PER_TURN
        vectors *= np.exp(-2j * np.pi * np.outer(turned, orders))[:, None]
        start_s, stop_s = self.seconds[starts], self.seconds[starts + length]
        rpm = 60 * window_turns / (stop_s - start_s)
        hidden = np.outer(rpm / 60, orders + 1 / window_turns) > self.rate_hz / 2
        return Track(np.where(hidden[:, None], np.nan, vectors), rpm, start_s, stop_s)

    def _is_timed(self, first: np.ndarray, turns: int) -> np.ndarray:
        """Whether pulses pin the angle in each window. A short recording has none to spare."""
        if self.pulses is None:
            return np.ones(len(first), bool)
        counts = np.searchsorted(self.pulses, first + turns) - np.searchsorted(self.pulses, first)
        inside = (first >= self.pulses[0]) & (first + turns <= self.pulses[-1])
        due = turns * self.pulses_per_rev
        return (counts >= _FEWEST_PULSES * due) & (inside | ~inside.any())

    def mean(self, orders: np.ndarray) -> np.ndarray:
        """The vectors (channels, orders) of a steady recording; NaN if no window fits."""
        vectors = self.track(orders).vectors
        return vectors.mean(axis=0) if len(vectors) else np.full(vectors.shape[1:], np.nan, complex)


@dataclass(frozen=True, eq=False)
class Track:
    """``vectors`` (windows, channels, orders), with each window's mean speed, start and stop."""

    vectors: np.ndarray
    rpm: np.ndarray
    start_s: np.ndarray
    stop_s: np.ndarray

    def __len__(self) -> int:
        return len(self.rpm)


def phase_lag_deg(vectors: np.ndarray) -> np.ndarray:
    """From the keyphasor's edge to the next positive peak: 0 up to 360 of the order's own cycle."""
    return np.round(-np.degrees(np.angle(vectors)), 9) % 360


@dataclass(frozen=True)
class Pair:
    """Two sensors in one plane: their positions among the channels, and how they are mounted.

    Each reads the motion towards itself. Angles count anticlockwise from the right, and both they
    and the rotation are as seen from the drive. ``clockwise`` is None if nobody has stated it; the
    shaft is then taken to turn from X towards Y.
    """

    x: int
    y: int
    angles_deg: tuple[float, float] = (0, 90)
    clockwise: bool | None = None

    @property
    def turns_clockwise(self) -> bool:
        x_to_y = (self.angles_deg[1] - self.angles_deg[0]) % 360 > 180
        return x_to_y if self.clockwise is None else self.clockwise

    def upright(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The motion to the right and upwards, from samples or vectors (channels, ...)."""
        (first, second), x, y = np.radians(self.angles_deg), values[self.x], values[self.y]
        apart = np.sin(second - first)
        right = (x * np.sin(second) - y * np.sin(first)) / apart
        return right, (y * np.cos(first) - x * np.cos(second)) / apart

    def whirl_parts(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The circles, with and against the rotation, that add up to the orbit of ``vectors``.

        Each is given as the vector that it shows to the right. The orbit's half axes are the sum
        and the difference of their sizes.
        """
        right, up = self.upright(vectors)
        quarter = -1j * up if self.turns_clockwise else 1j * up
        return (right + quarter) / 2, (right - quarter) / 2
