"""What a stated speed really is on this machine, for recordings that cannot show it themselves.

A drive set to 650 rpm may turn the shaft at 600 every time. Most recordings show that, but a short
or quiet one does not, and would have its orders read in the wrong places.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rotorkit.data.model import Model
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows
from rotorkit.data.table import members
from rotorkit.feedback import note

#: Pairs of a stated speed and the speed measured at it, in rpm.
TrueSpeeds = Sequence[tuple[float, float]]
FACT = "true_speeds"

_FEWEST_RECORDINGS = 3
_NEAR = 0.02  # orders are found despite an error this small
_AGREEING = 0.75


def of_model(model: Model) -> TrueSpeeds:
    return model.facts.get(FACT, [])


def learnt(rows: AnyRows, earlier: TrueSpeeds = ()) -> TrueSpeeds:
    """Each stated speed at which most of ``rows`` agree on another. They overrule ``earlier``."""
    found = dict(earlier)
    measured = rows.meta.take(np.flatnonzero(_stated(rows, measured=True)))
    for own in members(measured["rpm_nominal"]):
        stated, rpm = float(measured["rpm_nominal"][own[0]]), measured["rpm"][own]
        if len(own) < _FEWEST_RECORDINGS:
            continue
        true = float(np.sort(rpm)[len(rpm) // 2])
        found.pop(stated, None)
        if abs(true / stated - 1) > _NEAR and np.mean(np.abs(rpm / true - 1) < _NEAR) >= _AGREEING:
            found[stated] = true
    return sorted(found.items())


def corrected(rows: AnyRows, speeds: TrueSpeeds) -> AnyRows:
    """``rows``, with the true speed in each recording that has only a stated one."""
    for stated, true in speeds:
        wrong = _stated(rows, measured=False) & (rows.meta["rpm_nominal"] == stated)
        wrong &= rows.meta["rpm"] != true
        if wrong.any():
            note(
                f"{rows.meta['source'][wrong][0]} does not show its speed; using the {true:.0f} "
                f"rpm that others stated as {stated:g} do ({wrong.sum()} in all)"
            )
            rows = replace(rows, meta=rows.meta.assign(rpm=np.where(wrong, true, rows.meta["rpm"])))
    return rows


def _stated(rows: AnyRows, *, measured: bool) -> np.ndarray:
    """Recordings with a stated speed, which was ``measured`` too or not. Later rows are fixed."""
    meta = rows.meta
    if not isinstance(rows, Recordings) or "rpm_spread" not in meta:
        return np.zeros(len(meta), bool)
    return (meta["rpm_nominal"] > 0) & (np.isfinite(meta["rpm_spread"]) == measured)
