"""When a recording is integrated and sampled, and how the shaft turns meanwhile."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from rotorkit.dsp.orders import phasor
from rotorkit.physics.rig import Variation

_MARGIN_S = 0.08  # outlasts the ringing of the housing
_MARGIN_SAMPLES = 100  # outlasts the ringing of the anti-alias filter
_WANDER_HZ = (0.2, 2.0)


@dataclass(frozen=True)
class Timeline:
    """Two clocks over one window: ``window_steps`` integrator steps, ``window_samples`` samples.

    The window holds the recording with a margin at each end. ``settle_steps`` come before it, and
    time is zero at the recording's first sample.
    """

    rate_hz: float
    samples: int
    margin_samples: int
    window_samples: int
    window_steps: int
    settle_steps: int

    @classmethod
    def plan(cls, seconds: float, rate_hz: float, step_hz: float, settle_s: float) -> "Timeline":
        """The timeline that steps at ``step_hz`` or a little faster, with quick FFT lengths."""
        samples = round(seconds * rate_hz)
        margin = math.ceil(rate_hz * max(_MARGIN_S, _MARGIN_SAMPLES / min(rate_hz, step_hz)))
        window = fft.next_fast_len(samples + 2 * margin, real=True)
        steps = fft.next_fast_len(math.ceil(window * step_hz / rate_hz), real=True)
        settle = math.ceil(settle_s * rate_hz * steps / window)
        return cls(rate_hz, samples, margin, window, steps, settle)

    @property
    def steps(self) -> int:
        return self.settle_steps + self.window_steps

    @property
    def step_s(self) -> float:
        return self.window_samples / self.window_steps / self.rate_hz

    @property
    def kept_samples(self) -> slice:
        return slice(self.margin_samples, self.margin_samples + self.samples)

    @property
    def kept_steps(self) -> slice:
        first = self.settle_steps + round(self.margin_samples / self.rate_hz / self.step_s)
        return slice(first, first + math.ceil(self.samples / self.rate_hz / self.step_s))

    def step_times_s(self) -> np.ndarray:
        first_s = -self.settle_steps * self.step_s - self.margin_samples / self.rate_hz
        return first_s + self.step_s * np.arange(self.steps, dtype=float)

    def at_samples(self, series: np.ndarray) -> np.ndarray:
        """A slow series (steps,) joined by straight lines, at the window's samples."""
        steps = np.arange(self.window_samples) * (self.window_steps / self.window_samples)
        return np.interp(steps, np.arange(self.window_steps), series[self.settle_steps :])

    def spectrum(self, series: np.ndarray) -> np.ndarray:
        """The spectrum on the sample clock of a real window on either clock, without aliases.

        The outer half of each margin is faded. The response is flat to 0.8 of the lower of the two
        Nyquist frequencies and falls to zero at it.
        """
        window, length = np.array(series, np.float32), len(series)
        fade = _rise(self.margin_samples * length // self.window_samples // 2)
        window[: len(fade)] *= fade
        window[-len(fade) :] *= fade[::-1]
        bins = min(length, self.window_samples) // 2
        spectrum = np.zeros(self.window_samples // 2 + 1, np.complex64)
        spectrum[:bins] = fft.rfft(window, norm="forward")[:bins]
        spectrum[bins - bins // 5 : bins] *= _rise(bins // 5)[::-1]
        return spectrum

    def signal(self, spectrum: np.ndarray) -> np.ndarray:
        """The recording's samples, from a ``spectrum``."""
        return fft.irfft(spectrum, self.window_samples, norm="forward")[self.kept_samples]


def _rise(length: int) -> np.ndarray:
    return np.sin(np.arange(length, dtype=np.float32) * np.float32(np.pi / 2 / length)) ** 2


@dataclass(frozen=True, eq=False)
class Spin:
    """The shaft at each step: the turns made since its keyway faced +x, and their derivatives."""

    turns: np.ndarray
    phasor: np.ndarray
    speed_rad_s: np.ndarray
    acceleration_rad_s2: float

    @classmethod
    def draw(
        cls,
        timeline: Timeline,
        rpm: tuple[float, float],
        variation: Variation,
        rng: np.random.Generator,
    ) -> "Spin":
        """Go evenly from the first speed to the second, as well as the motor's controller can."""
        times_s, seconds = timeline.step_times_s(), timeline.samples / timeline.rate_hz
        start_hz, end_hz = np.array(rpm) / 60 * math.exp(variation.speed * rng.standard_normal())
        slope = (end_hz - start_hz) / seconds
        turns = rng.random() * variation.random_angles + start_hz * times_s
        speed_hz = np.full(len(times_s), start_hz)
        if slope:
            ramp_s = np.clip(times_s, 0, seconds)
            speed_hz += slope * ramp_s
            turns += slope * ramp_s * (times_s - ramp_s / 2)
        if variation.wander:
            for wander_hz, phase in rng.uniform((_WANDER_HZ[0], 0), (_WANDER_HZ[1], 1), (2, 2)):
                swing = (
                    variation.wander * min(start_hz, end_hz) * phasor(wander_hz * times_s + phase)
                )
                speed_hz += swing.real
                turns += swing.imag / (2 * np.pi * wander_hz)
        speed_rad_s = (2 * np.pi * speed_hz).astype(np.float32)
        return cls(turns, phasor(turns), speed_rad_s, float(2 * np.pi * slope))
