"""From evidence to findings: which faults, how clearly, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

from rotorkit.diagnosis.evidence import Evidence
from rotorkit.diagnosis.impacts import DEFECTS, UNEXPLAINED


@dataclass(frozen=True)
class Finding:
    """A fault, and the measurement that points to it."""

    fault: str
    strength: float
    """From 1 up it is enough to act on. Below, it is only worth watching."""
    channel: str
    order: float
    evidence: str
    """One sentence: the channel, the true order, the size, and what is normal."""
    alternatives: tuple[str, ...] = ()
    """Faults that this signal cannot part from it."""
    check: str = ""
    """What to measure or inspect next."""


def find_faults(evidence: Evidence, baseline: Sequence[Evidence] = ()) -> list[Finding]:
    """Findings of strength 0.5 or more, likeliest first.

    ``baseline`` is the same machine and sensors in health, at any speeds.
    """
    found = []
    for fault in evidence.channels[0].impacts:
        best = max(evidence.channels, key=lambda c: c.impacts[fault].strength)
        impacts = best.impacts[fault]
        text = f"{best.channel.name}: impacts at {impacts.order:.2f}X"
        found.append(Finding(fault, impacts.strength, best.channel.name, impacts.order, text))
    return sorted((f for f in found if f.strength >= 0.5), key=lambda f: -f.strength)
