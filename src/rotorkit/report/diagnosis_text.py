"""A diagnosis in words."""

from collections.abc import Sequence

from rotorkit.diagnosis.diagnosis import NO_BASELINE, Diagnosis
from rotorkit.diagnosis.finding import Finding, figure
from rotorkit.report.grid import printable


def causes(finding: Finding) -> str:
    return " or ".join(finding.faults)


def headline(diagnosis: Diagnosis) -> str:
    """Such as ``abnormal at 1480 rpm, 5.2 mm/s RMS, zone C``."""
    velocity = diagnosis.velocity_rms_mm_s
    speed = ""
    if diagnosis.rpm_range:
        speed = " between {:.0f} and {:.0f} rpm".format(*diagnosis.rpm_range)
    elif diagnosis.rpm and diagnosis.status != "stopped":
        speed = f" at {diagnosis.rpm:.0f} rpm"
    parts = [
        diagnosis.status + speed,
        velocity is not None and f"{figure(velocity)} mm/s RMS",
        diagnosis.zone and f"zone {diagnosis.zone}",
    ]
    return ", ".join(part for part in parts if part)


def diagnoses_text(diagnoses: Sequence[Diagnosis], remedy: str) -> str:
    """Each diagnosis. The lack of a baseline is noted once, with its ``remedy``."""
    lacking = any(NO_BASELINE in diagnosis.notes for diagnosis in diagnoses)
    return "\n".join([*map(_text, diagnoses), *[f"note: {NO_BASELINE}; {remedy}"] * lacking])


def _text(diagnosis: Diagnosis) -> str:
    """The headline, and indented below it each finding with its evidence and what to check."""
    lines = [f"{diagnosis.source}: {headline(diagnosis)}"]
    for finding in diagnosis.findings:
        lines += [f"  {causes(finding)}", f"    {finding.evidence}", f"    Next: {finding.check}"]
    lines += [f"  {diagnosis.reason}"] if diagnosis.reason else []
    lines += [f"  too faint to act on: {causes(f)} ({f.evidence})" for f in diagnosis.faint]
    lines += [f"  note: {note}" for note in diagnosis.notes if note != NO_BASELINE]
    return "\n".join(map(printable, lines))
