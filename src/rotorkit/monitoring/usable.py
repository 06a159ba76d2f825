"""Whether a take shows the machine running, and whether the monitor can see it."""

from dataclasses import dataclass

from rotorkit.data.machine_history import Trend
from rotorkit.data.quality import flagged
from rotorkit.data.recordings import Recordings
from rotorkit.diagnosis import status
from rotorkit.diagnosis.running import why_only_noise, why_stopped
from rotorkit.monitoring.measurements import DEGREES, OVERALL, SPEED_REVOLUTIONS, Measured
from rotorkit.monitoring.speeds import Learnt

_STOPPED_SHARE, _DEAF_SHARE = 0.2, 0.1  # of the usual level: on every channel, and on one
#: Between these, a level with the shaft's line in it is a loose sensor's. Below, a neighbour's.
_FAINTEST_SHARE, _LOOSE_SHARE = 0.05, 0.25
_SHAKEN_SHARE = 0.5  # its neighbours may shake a stopped machine this much
_PULSES = 4  # in fewer turns, a tachometer that works may still give too few pulses
_SAME_BANDWIDTH = 0.05
_REMEDY = "if that is meant, start a new baseline"


@dataclass(frozen=True)
class Doubt:
    """Why a take cannot be green. If it is ``judged``, what it does show may be a fault."""

    reason: str
    stopped: bool = False
    judged: bool = False


def without_measurements(take: Recordings) -> Doubt:
    """Why nothing in ``take`` could be measured."""
    meta = take.meta.row(0)
    reason = str(status.without_evidence(meta).reason)
    if flagged(take.meta, "nan", "dead")[0]:
        return Doubt(reason)
    if flagged(take.meta, "stopped", "no_pulses")[0] and not meta["rpm"] > 0:
        return Doubt("the tachometer is silent, and no speed is stated", stopped=True)
    remedy = "" if meta["rpm"] > 0 else "; state it, or add a tachometer"
    return Doubt(reason + remedy, stopped=bool(flagged(take.meta, "stopped")[0]))


def doubt_about(take: Measured, learnt: Learnt | None) -> Doubt | None:
    """What is amiss with ``take``, beside the takes that were ``learnt`` at its speed."""
    broken = take.flags.only("nan", "dead", "clipped", "incomplete")
    usual = {t: learnt.limits[t].usual for t in learnt.limits if _is_overall(t)} if learnt else {}
    levels = {trend: size.value for trend, size in take.sizes.items() if _is_overall(trend)}
    shares = {trend: levels[trend] / (usual[trend] + 1e-300) for trend in usual if trend in levels}
    share = max(shares.values(), default=None)
    if share and _FAINTEST_SHARE < share < _LOOSE_SHARE and _shows_its_speed(take) and not broken:
        return Doubt(
            f"the shaft turns, but the level is only {share:.0%} of the baseline's; check that the "
            f"sensors are firm, and {_REMEDY}",
            judged=True,
        )
    if stopped := _why_stopped(take, share):
        return Doubt(broken.meaning) if broken else Doubt(stopped, stopped=True)
    if _may_stand_still(take, share) and (noise := why_only_noise(take.evidence)):
        return Doubt(broken.meaning or noise)
    if learnt:
        was, now = learnt.takes[0].meta["bandwidth_hz"], take.meta["bandwidth_hz"]
        if abs(now / was - 1) > _SAME_BANDWIDTH:
            return Doubt(f"it reaches {now:g} Hz, and the baseline {was:g} Hz; {_REMEDY}")
        if not broken and _has_left_its_speed(take, learnt):
            return Doubt(
                f"it vibrates, but nothing turns at {take.rpm:.0f} rpm any more; state each take's "
                "speed, or add a tachometer"
            )
    reasons = [broken.meaning] if broken else []
    for trend in usual:
        if trend not in levels and trend.channel not in {flag.channel for flag in broken}:
            reasons += [f"channel {trend.channel} is missing, or in another unit; {_REMEDY}"]
        elif shares.get(trend, 1) < _DEAF_SHARE:
            reasons += [
                f"channel {trend.channel} has {shares[trend]:.0%} of its usual level while the "
                "machine runs; check the sensor and its cable"
            ]
    if learnt and _has_phase(learnt.limits) and not _has_phase(take.sizes) and not broken:
        reasons += ["the keyphasor gives no pulses while the machine runs; check the pickup"]
    return Doubt("; ".join(reasons), judged=True) if reasons else None


def _may_stand_still(take: Measured, share: float | None) -> bool:
    """``share`` is the loudest channel's level over its usual one, if there is a baseline."""
    return take.meta["rpm_source"] != "tachometer" and (share or 0) < _SHAKEN_SHARE


def _why_stopped(take: Measured, share: float | None) -> str | None:
    if not _may_stand_still(take, share):
        return None
    if share is not None and share < _STOPPED_SHARE:
        return f"the level has fallen to {100 * share:.2g}% of the baseline's"
    could_pulse = take.evidence.revolutions >= _PULSES or not take.flags.only("no_pulses")
    return (could_pulse and take.flags.only("stopped").meaning) or why_stopped(take.evidence)


def _shows_its_speed(take: Measured) -> bool:
    return take.evidence.speed_found and take.evidence.revolutions >= SPEED_REVOLUTIONS


def _has_left_its_speed(take: Measured, learnt: Learnt) -> bool:
    """Whether the line that showed the speed in every learnt take is gone."""
    if take.evidence.speed_found or not all(t.evidence.speed_found for t in learnt.takes):
        return False
    once = [trend for trend in take.sizes if trend.measurement == "1X" and trend in learnt.limits]
    shares = [take.sizes[trend].value / learnt.limits[trend].usual for trend in once]
    return max(shares, default=1) < _STOPPED_SHARE


def _is_overall(trend: Trend) -> bool:
    return trend.measurement == OVERALL


def _has_phase(trends: dict) -> bool:
    return any(trend.unit == DEGREES for trend in trends)
