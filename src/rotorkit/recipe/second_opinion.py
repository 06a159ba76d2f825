"""Where a model's verdict is in doubt, ``diagnose`` looks at the whole recording too."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rotorkit.data.recordings import Recordings
from rotorkit.data.verdicts import UNKNOWN_LABEL, Verdict

_SAME_ORDER = 1 / 8  # the model knows orders to the nearest quarter
_WRONG_SPEED = 1.1


def of_health(
    verdict: Verdict, excused: Sequence[float], recordings: Recordings, row: int
) -> Verdict:
    """A healthy ``verdict``, or else an unknown one.

    It falls if there is a finding at an order that the model ``excused``, or if the speed is only
    stated and the shaft plainly has another: orders read in the wrong places show nothing.
    """
    is_stated = np.isnan(recordings.meta.row(row).get("rpm_spread", 0))
    if not (excused or is_stated):
        return verdict
    from rotorkit.diagnosis.for_models import findings_in, rpm_shown

    rpm = rpm_shown(recordings, row) if is_stated else None
    if rpm and verdict.rpm and abs(np.log(rpm / verdict.rpm)) > np.log(_WRONG_SPEED):
        line = f"the vibration shows {rpm:.0f} rpm; is the speed right?"
        return replace(verdict, prediction=UNKNOWN_LABEL, evidence=[line])
    found = [f for f in findings_in(recordings, row) if f.strength >= 1] if excused else []
    is_fault = any(abs((f.order or 0) - order) <= _SAME_ORDER for f in found for order in excused)
    return replace(verdict, prediction=UNKNOWN_LABEL) if is_fault else verdict


def with_findings(verdict: Verdict, recordings: Recordings, row: int) -> Verdict:
    """An unknown ``verdict``, with what ``diagnose`` sees that its evidence does not say yet."""
    from rotorkit.diagnosis.for_models import findings_in

    found = [finding for finding in findings_in(recordings, row) if finding.strength >= 1]
    findings = [{"fault": " or ".join(f.faults), "evidence": f.evidence} for f in found]
    evidence = [line for line in verdict.evidence if not any(f.evidence in line for f in found)]
    abnormal = bool(found) or verdict.abnormal
    return replace(verdict, findings=findings, evidence=evidence, abnormal=abnormal)
