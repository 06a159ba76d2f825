"""Each measurement's limits: from the baseline's own scatter, and from standards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rotorkit.data.machine_history import Trend
from rotorkit.diagnosis import zones
from rotorkit.diagnosis.finding import FAINT
from rotorkit.diagnosis.impacts import DEFECTS
from rotorkit.monitoring.measurements import (
    DEGREES,
    MM_S,
    NUMBER,
    STRENGTH,
    VELOCITY,
    Measured,
    Size,
)

#: A level must rise by 8 dB, which is one class of severity in the vibration standards, and by so
#: many of the baseline's standard deviations. Danger lies 12 dB further, so 20 dB up at the least.
RISE, SIGMAS, DANGER_RISE = 2.5, 5, 4
TURN_DEG = 30  # the least change of phase, either way
_DEG_PER_PERCENT = 5  # and more at a speed beside the baseline's, in case a resonance is near
_MARGIN = 2  # over the noise beside a line or a tone beside a band, and of a knock over a limit
_DEFECT_GAIN = 0.5  # of strength; its scale already allows for chance
_FEWEST_FOR_OUTLIER = 5


@dataclass(frozen=True)
class Limits:
    """A phase is over its limit when it is as far from ``usual`` as ``alert`` is, either way."""

    usual: float
    alert: float
    danger: float = np.inf


@dataclass(frozen=True)
class Reading:
    """A measurement beside its limits. ``absolute`` ones hold at every speed."""

    trend: Trend
    size: float
    limits: Limits
    absolute: bool = False

    def excess(self, limit: float) -> float:
        """0 at the usual size, and 1 at ``limit``."""
        usual = self.limits.usual
        if self.trend.unit == DEGREES:
            return abs(_turned_deg(self.size, usual)) / (limit - usual)
        usual = min(usual, limit / RISE)  # a standard's limit may lie below the baseline
        return (self.size - usual) / max(limit - usual, 1e-300)


def learn_limits(baseline: Sequence[Measured]) -> dict[Trend, Limits]:
    """The limits of each measurement that at least half of the ``baseline`` has."""
    found: dict[Trend, list[Size]] = {}
    for take in baseline:
        for trend, size in take.sizes.items():
            if np.isfinite(size.least):
                found.setdefault(trend, []).append(size)
    return {
        trend: _of_phase(sizes) if trend.unit == DEGREES else _of_level(trend, sizes)
        for trend, sizes in found.items()
        if 2 * len(sizes) >= len(baseline)
    }


def _of_level(trend: Trend, sizes: Sequence[Size]) -> Limits:
    usual = float(np.median([size.value for size in sizes]))
    allowed = np.array([size.allowed for size in sizes])
    if trend.measurement in DEFECTS:  # a damaged bearing, of strength 1, is never learnt as normal
        return Limits(usual, min(max(usual + _DEFECT_GAIN, FAINT), 1))
    if trend.unit == STRENGTH:
        return Limits(usual, _reach(allowed, 1))
    alert = _reach(allowed, max(RISE * usual, _MARGIN * float(np.median(allowed))))
    alert = max(alert, usual + float(np.median([size.least for size in sizes])))
    return Limits(usual, alert, np.inf if trend.unit == NUMBER else DANGER_RISE * alert)


def _of_phase(sizes: Sequence[Size]) -> Limits:
    lags = np.array([size.value for size in sizes])
    usual = float(np.angle(np.exp(1j * np.radians(lags)).sum(), deg=True) % 360)
    return Limits(usual, usual + _reach(np.abs(_turned_deg(lags, usual)), TURN_DEG))


def _turned_deg(lag: Any, usual: float) -> Any:
    return (lag - usual + 180) % 360 - 180


def _reach(values: np.ndarray, floor: float) -> float:
    """How high scatter goes, or else ``floor``. One value far above the others was a knock."""

    def reach(kept: np.ndarray) -> float:
        return max(floor, float(kept.mean() + SIGMAS * kept.std(ddof=int(len(kept) > 1))))

    others = np.sort(values)[:-1]
    knocked = len(values) >= _FEWEST_FOR_OUTLIER and values.max() > _MARGIN * reach(others)
    return reach(others if knocked else values)


def excessive(take: Measured, learnt: dict[Trend, Limits], learnt_rpm: float) -> list[Reading]:
    """The velocities of a take at a new speed, beside limits that no sound machine passes there.

    A resonance can outrun the cube of the speed, so they also lie in zone D of every class.
    """
    growth, zone_d = max(take.rpm / learnt_rpm, 1) ** 3, zones.ALWAYS_TOO_MUCH_MM_S
    return [
        Reading(trend, size.value, Limits(0, max(growth * learnt[trend].alert, zone_d)), True)
        for trend, size in take.sizes.items()
        if trend[1:] == (VELOCITY, MM_S) and trend in learnt
    ]


def readings(
    take: Measured,
    learnt: dict[Trend, Limits],
    machine: str | None,
    *,
    off_speed: float = 0,
    defects: bool = True,
) -> list[Reading]:
    """Each measurement of ``take`` that has a limit, whether ``learnt`` or absolute.

    ``off_speed`` is the share by which its speed lies outside those of the baseline. The absolute
    limits are the ISO zones of the class ``machine`` and, if ``defects``, a bearing's clear defect.
    """
    found = []
    for trend, size in take.sizes.items():
        limits, absolute = learnt.get(trend), False
        if limits and trend.unit == DEGREES:
            room = limits.alert + 100 * _DEG_PER_PERCENT * off_speed
            limits = Limits(limits.usual, room) if np.isfinite(size.least) else None
        elif trend.measurement in DEFECTS and defects:
            limits, absolute = limits or Limits(0, 1), True
        elif trend[1:] == (VELOCITY, MM_S) and zones.zone(size.value, take.rpm, machine):
            _, alert, danger = zones.BOUNDARIES_MM_S[str(machine)]
            own = limits or Limits(0, np.inf)
            limits = Limits(own.usual, min(own.alert, alert), min(own.danger, danger))
            absolute = alert <= own.alert
        if limits:
            found.append(Reading(trend, size.value, limits, absolute))
    return found
