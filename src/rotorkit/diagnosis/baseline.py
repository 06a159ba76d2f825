"""What is normal for one channel of one machine, from its evidence in health."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rotorkit.diagnosis.evidence import ChannelEvidence, Evidence

SAME_SPEED = 0.06  # speeds whose logarithms differ by less are compared as they are
_SIGMAS = 4
_ASSUMED_SCATTER = np.log(2) / _SIGMAS  # so that with one recording the limit is a doubling
_LEAST_FACTOR, _MOST_FACTOR = 1.5, 3.0  # however steady or scattered the baseline
_LEAST_BAND_FACTOR = 2.0  # noise follows the load and the mounting of the sensor
_OTHER_SPEED_FACTOR = 1.5  # resonances amplify each speed differently
#: The least and greatest power of the speed by which a level grows. Unbalance force grows with the
#: square, so velocity with the cube until a resonance; broadband noise grows more slowly.
_ORDER_GROWTH, _BAND_GROWTH = (1, 3), (0.5, 2)


@dataclass(frozen=True, eq=False)
class Level:
    """The ``usual`` size, and the ``factor`` above it from which a size is no longer normal."""

    usual: np.ndarray
    factor: np.ndarray

    def excess(self, size: np.ndarray | float, at_least: np.ndarray | float = 0) -> np.ndarray:
        """0 at the usual size and 1 at the limit, which lies ``at_least`` this far above it."""
        room = np.maximum(self.usual * (self.factor - 1), at_least)
        return np.nan_to_num(np.maximum(size - self.usual, 0) / (room + 1e-300))


@dataclass(frozen=True, eq=False)
class Normal:
    """The levels of ``ChannelEvidence`` by the same names, and the ``healthy`` evidence itself."""

    orders: Level
    whirl: Level
    velocity: Level
    bands: Level
    healthy: tuple[ChannelEvidence, ...]


def nearest_in_speed(baseline: Sequence[Evidence], rpm: float) -> list[Evidence]:
    """The recordings at this speed, or else those at the nearest."""
    apart = np.abs(np.log([evidence.rpm / rpm for evidence in baseline]))
    reach = SAME_SPEED if apart.min() < SAME_SPEED else apart.min() + SAME_SPEED / 2
    return [evidence for evidence, far in zip(baseline, apart, strict=True) if far < reach]


def normals(evidence: Evidence, baseline: Sequence[Evidence]) -> list[Normal | None]:
    """What is normal at this speed for each channel; None where the baseline lacks it."""
    found: list[Normal | None] = []
    for name in (c.channel.name for c in evidence.channels):
        having = [e for e in baseline if any(c.channel.name == name for c in e.channels)]
        if not having:
            found.append(None)
            continue
        nearest = nearest_in_speed(having, evidence.rpm)
        healthy = tuple(c for e in nearest for c in e.channels if c.channel.name == name)
        speeds = np.log([evidence.rpm / e.rpm for e in nearest])
        orders = _level([c.orders for c in healthy], speeds, _ORDER_GROWTH)
        whirl = _level([c.whirl for c in healthy], speeds, _ORDER_GROWTH)
        velocity = _level([c.velocity for c in healthy], speeds, _ORDER_GROWTH)
        bands = _level([c.bands for c in healthy], speeds, _BAND_GROWTH)
        bands = Level(bands.usual, np.maximum(bands.factor, _LEAST_BAND_FACTOR))
        found.append(Normal(orders, whirl, velocity, bands, healthy))
    return found


def _level(
    sizes: Sequence[np.ndarray | float], speeds: np.ndarray, growth: tuple[float, float]
) -> Level:
    """The geometric mean and a limit from the scatter, both carried over by the log ``speeds``.

    Over the speed, each level is allowed the growth that would leave it largest.
    """
    logs = np.log(np.array(sizes) + 1e-300).T + np.outer(speeds, growth).max(axis=-1)
    known = np.isfinite(logs)
    count = np.maximum(known.sum(axis=-1), 1)
    mean = np.where(known.any(axis=-1), np.nansum(logs, axis=-1) / count, np.nan)
    squares = np.nansum((logs - mean[..., None]) ** 2, axis=-1)
    scatter = np.sqrt((squares + _ASSUMED_SCATTER**2) / count)
    factor = np.maximum(np.exp(np.minimum(_SIGMAS * scatter, np.log(_MOST_FACTOR))), _LEAST_FACTOR)
    other_speed = np.abs(speeds).min() >= SAME_SPEED
    return Level(np.exp(mean), factor * (_OTHER_SPEED_FACTOR if other_speed else 1))
