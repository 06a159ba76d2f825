"""From evidence to findings: which faults, how clearly, and why."""

from collections.abc import Sequence

from rotorkit.diagnosis.baseline import normals
from rotorkit.diagnosis.bearing_rules import bearing_findings
from rotorkit.diagnosis.evidence import Evidence
from rotorkit.diagnosis.finding import FAINT, ROTOR_FAULTS, Finding
from rotorkit.diagnosis.impacts import DEFECTS, UNEXPLAINED
from rotorkit.diagnosis.rotor_rules import rotor_findings

FAULTS = (*ROTOR_FAULTS, *DEFECTS, UNEXPLAINED)


def find_faults(evidence: Evidence, baseline: Sequence[Evidence] = ()) -> list[Finding]:
    """The findings, likeliest first. Those of strength under 1 are too faint to act on.

    ``baseline`` is the same machine and sensors in health, best at the same speed and load.
    """
    normal = normals(evidence, baseline)
    bearings = bearing_findings(evidence, normal)
    damaged = [finding for finding in bearings if finding.strength >= 1]
    found = [*bearings, *rotor_findings(evidence, normal, damaged)]
    return strongest([finding for finding in found if finding.strength >= FAINT])


def strongest(findings: Sequence[Finding]) -> list[Finding]:
    """One finding for each set of causes, likeliest first."""
    kept: dict[frozenset[str], Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.strength):
        kept.setdefault(frozenset(finding.faults), finding)
    return list(kept.values())
