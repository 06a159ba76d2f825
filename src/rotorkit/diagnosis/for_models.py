"""What a trained model asks of ``diagnose`` about one recording, which has no baseline."""

from typing import Any

import numpy as np

from rotorkit.data.recordings import Recordings
from rotorkit.diagnosis.finding import Finding
from rotorkit.diagnosis.findings import find_faults, strongest
from rotorkit.diagnosis.impacts import DEFECTS
from rotorkit.diagnosis.recordings import measure_recording, stated_bearing


def findings_in(recordings: Recordings, row: int) -> list[Finding]:
    """The findings of every stretch, faint ones included, likeliest first."""
    stretches = measure_recording(recordings, row, stated_bearing(recordings.meta.row(row)))
    return strongest([finding for evidence in stretches for finding in find_faults(evidence)])


def defect_columns(recordings: Recordings, row: int) -> dict[str, Any]:
    """The likeliest defect. Its strength is 0 if there is none, and NaN for an unknown bearing."""
    is_known = stated_bearing(recordings.meta.row(row)) is not None
    for found in findings_in(recordings, row) if is_known else ():
        if found.fault in DEFECTS:
            return _columns(found.fault, found.strength, found.evidence)
    return _columns("", 0.0 if is_known else np.nan, "")


def _columns(fault: str, strength: float, evidence: str) -> dict[str, Any]:
    return {"defect": fault, "defect_strength": strength, "defect_evidence": evidence}


def rpm_shown(recordings: Recordings, row: int) -> float | None:
    """The speed that the vibration plainly shows, however far that is from the stated one."""
    evidence = next(measure_recording(recordings, row, None), None)
    return evidence.rpm if evidence and evidence.speed_found else None
