"""Whether the machine turns at all. A stopped one shows no fault, and must not pass for sound."""

from collections.abc import Sequence

import numpy as np

from rotorkit.diagnosis.baseline import nearest_in_speed
from rotorkit.diagnosis.evidence import ChannelEvidence, Evidence
from rotorkit.diagnosis.impacts import DEFECTS, UNEXPLAINED

_PLAIN = 2  # the strength of a train that the noise of an idle cable does not reach
_RESONANCE = 1.25
_QUIET_M_S2 = 0.02  # RMS; the quietest running machines have several times this
_LOUD_M_S2 = 2  # RMS; far more than a sensor's own noise, or what neighbours pass on
_QUIET_SHARE = 0.2  # of the baseline's level
_FEWEST_REVOLUTIONS = 5  # in fewer, a running machine may show neither its speed nor a resonance


def why_stopped(evidence: Evidence, baseline: Sequence[Evidence] = ()) -> str | None:
    """The sign that the machine stands still, or None if it seems to run."""
    levels = {c.channel.name: _level(c) for c in evidence.channels}
    if baseline:
        usual = (c for e in nearest_in_speed(baseline, evidence.rpm) for c in e.channels)
        shares = [levels[c.channel.name] / _level(c) for c in usual if c.channel.name in levels]
        if shares and max(shares) < _QUIET_SHARE and not evidence.speed_found:
            return f"no shaft speed shows, and the level is {max(shares):.0%} of the baseline's"
    sign = f"nothing turns near {evidence.rpm:.0f} rpm, and"
    if (
        not _shows_turning(evidence)
        and all(c.channel.quantity == "acceleration" for c in evidence.channels)
        and max(levels.values()) < _QUIET_M_S2
    ):
        return f"{sign} the level is only {max(levels.values()):.2g} m/s2 RMS"
    if _is_plain_noise(evidence) and not why_only_noise(evidence):
        return f"{sign} the spectrum is plain noise, with no resonance"
    return None


def why_only_noise(evidence: Evidence) -> str | None:
    """The sign of noise that shows nothing turning, but is too loud for a standstill."""
    levels = [_level(c) for c in evidence.channels if c.channel.quantity == "acceleration"]
    if max(levels, default=0) > _LOUD_M_S2 and _is_plain_noise(evidence):
        return (
            f"it is plain noise of {max(levels):.0f} m/s2 RMS, in which nothing turns near "
            f"{evidence.rpm:.0f} rpm; check the sensor, its cable and the unit"
        )
    return None


def _shows_turning(evidence: Evidence) -> bool:
    damaged = max(map(evidence.strength, DEFECTS)) >= 1 or evidence.strength(UNEXPLAINED) >= _PLAIN
    return evidence.speed_found or damaged


def _is_plain_noise(evidence: Evidence) -> bool:
    return (
        evidence.revolutions >= _FEWEST_REVOLUTIONS
        and all(c.resonance < _RESONANCE for c in evidence.channels)
        and not _shows_turning(evidence)
    )


def _level(seen: ChannelEvidence) -> float:
    return float(np.sqrt(np.nansum(seen.bands**2))) + 1e-300
