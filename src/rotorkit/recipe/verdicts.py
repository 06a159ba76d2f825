"""From rows to one verdict for each recording."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from rotorkit.data.checks import SWEEPING, sweeping
from rotorkit.data.labels import healthy_label, is_healthy
from rotorkit.data.lineage import recording_numbers
from rotorkit.data.model import Model
from rotorkit.data.quality import UNUSABLE, Quality, unusable
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows
from rotorkit.data.table import Table, members
from rotorkit.data.verdicts import UNKNOWN_LABEL, Verdict
from rotorkit.dsp.integration import QUANTITIES
from rotorkit.dsp.velocity import velocity_band_hz, velocity_mean_square
from rotorkit.feedback import note
from rotorkit.learn import catalogue, inputs
from rotorkit.learn.interface import Explanation, Unlabelled
from rotorkit.recipe.bring import as_seen_by, to_model
from rotorkit.recipe.conclusions import Conclusion, conclusions
from rotorkit.recipe.cutting import TooShortError
from rotorkit.recipe.replay import needs_steady_speed

_FAR_SPEED = 1.1
_VELOCITY_SECONDS = 4


def judge(model: Model, rows: AnyRows) -> list[Verdict]:
    """A verdict on each recording behind ``rows``, in their order."""
    rows = as_seen_by(rows, model)
    recording = recording_numbers(rows.meta)
    verdicts = [_undecided(rows.meta.row(own[0])) for own in members(recording)]
    sound = ~unusable(rows.meta)
    smeared = sound & sweeping(rows.meta) & needs_steady_speed(model.recipe)
    for number in recording[smeared]:
        verdicts[number] = replace(verdicts[number], reason=f"it {SWEEPING}, in training too")
    good = np.flatnonzero(sound & ~smeared)
    if not len(good):
        return verdicts
    sensors = rows.with_channels(model.channels) if isinstance(rows, Recordings) else None
    with suppress(TooShortError):  # their verdicts say so
        samples = to_model(rows.take(good), model)
        origin = good[samples.meta["take"]] if sensors else good  # of each window, among the rows
        data = inputs.unlabelled(samples)
        explainer = getattr(catalogue.learner(model.fitted.learner), "Explainer", None)
        explain = explainer(model) if explainer else lambda *_: Explanation()
        for said in conclusions(model, samples.meta, data):
            row = origin[said.rows[0]]
            number = recording[row]
            why = explain(data.subset(said.rows), said.y, said.prediction == UNKNOWN_LABEL)
            verdict = _decided(verdicts[number], model, said, why, samples.meta)
            if sensors and is_healthy(said.prediction):
                verdict = _if_speed_holds(_if_confirmed(verdict, why, sensors, row), sensors, row)
            if sensors and verdict.prediction == UNKNOWN_LABEL:
                verdict = _with_findings(verdict, sensors, row)
            velocity = _velocity_rms_mm_s(sensors, row) if sensors else None
            verdicts[number] = replace(verdict, velocity_rms_mm_s=velocity)
    return verdicts


def _undecided(meta: dict[str, Any]) -> Verdict:
    reason = Quality.parse(meta["quality"]).only(*UNUSABLE).meaning or "shorter than one window"
    known = {"rpm": meta["rpm"], "label": meta["label"] or None, "time": meta.get("time")}
    return Verdict(source=meta["source"], reason=reason, **known)


def _decided(
    verdict: Verdict, model: Model, said: Conclusion, why: Explanation, meta: Table
) -> Verdict:
    """``verdict``, with the conclusion from its windows, whose metadata is ``meta``."""
    lines, first = [said.where] if said.where else [], meta.row(said.rows[0])
    if first.get("defect_strength", 0) >= 1:
        lines.append(f"{first['defect']}: {first['defect_evidence']}")
    names_fault = not is_healthy(said.prediction) if healthy_label(model.classes) else None
    probability = said.probability / (1 + bool(why.alternatives))
    return replace(
        verdict,
        prediction=said.prediction,
        closest=model.classes[said.y],
        probability=round(probability, 6) if len(model.classes) > 1 else None,
        reason=None,
        novelty=said.novelty and round(said.novelty, 4),
        evidence=lines + why.evidence,
        basis=why.basis,
        alternatives=why.alternatives,
        abnormal=why.abnormal if said.prediction == UNKNOWN_LABEL else names_fault,
    )


def _if_confirmed(verdict: Verdict, why: Explanation, recordings: Recordings, row: int) -> Verdict:
    """A healthy ``verdict``, unless ``diagnose`` finds a fault at an order that was excused."""
    if not why.excused:
        return verdict
    from rotorkit.diagnosis.for_models import findings_in

    orders = [f.order for f in findings_in(recordings, row) if f.strength >= 1 and f.order]
    is_fault = any(abs(order - excused) <= 1 / 8 for order in orders for excused in why.excused)
    return replace(verdict, prediction=UNKNOWN_LABEL) if is_fault else verdict


def _if_speed_holds(verdict: Verdict, recordings: Recordings, row: int) -> Verdict:
    """A healthy ``verdict``, unless its speed is only stated and the shaft plainly has another.

    Orders read in the wrong places show nothing, which would pass for health.
    """
    if np.isfinite(recordings.meta.row(row).get("rpm_spread", 0)):
        return verdict
    from rotorkit.diagnosis.for_models import rpm_shown

    rpm = rpm_shown(recordings, row)
    if not (rpm and verdict.rpm and abs(np.log(rpm / verdict.rpm)) > np.log(_FAR_SPEED)):
        return verdict
    line = f"the vibration shows {rpm:.0f} rpm; is the speed right?"
    return replace(verdict, prediction=UNKNOWN_LABEL, evidence=[line], abnormal=False)


def _with_findings(verdict: Verdict, recordings: Recordings, row: int) -> Verdict:
    """An unknown ``verdict``, with what ``diagnose`` sees that its evidence does not say yet."""
    from rotorkit.diagnosis.for_models import findings_in

    found = [finding for finding in findings_in(recordings, row) if finding.strength >= 1]
    findings = [{"fault": " or ".join(f.faults), "evidence": f.evidence} for f in found]
    evidence = [line for line in verdict.evidence if not any(f.evidence in line for f in found)]
    abnormal = bool(found) or verdict.abnormal
    return replace(verdict, findings=findings, evidence=evidence, abnormal=abnormal)


def note_unknown(model: Model, meta: Table, pool: Unlabelled) -> None:
    """Say which recordings of a pool the adapted ``model`` calls unknown."""
    said = list(conclusions(model, meta, pool))
    if sources := [meta["source"][s.rows[0]] for s in said if s.prediction == UNKNOWN_LABEL]:
        note(
            f"the adapted model calls {len(sources)} of the {len(said)} target recordings unknown, "
            f"such as {min(sources)}; `predict` shows why, and if you know their class, give them "
            "as `labelled=`"
        )


def note_far_speeds(model: Model, verdicts: Sequence[Verdict]) -> None:
    """Point out a verdict given far from the speeds that the model has seen."""
    if not model.rpms:
        return
    rpm = np.array([verdict.rpm for verdict in verdicts if verdict.closest], float)
    low, high = min(model.rpms), max(model.rpms)
    far = rpm[(rpm < low / _FAR_SPEED) | (rpm > high * _FAR_SPEED)]
    if len(far):
        seen = f"{low:g}" if low == high else f"{low:g} to {high:g}"
        note(
            f"{far[0]:.0f} rpm is far from the {seen} rpm that the model has seen; "
            "`adapt` it to recordings at this speed"
        )


def _velocity_rms_mm_s(recordings: Recordings, row: int) -> float | None:
    """The largest broadband velocity among the channels whose unit is known."""
    meta = recordings.meta.row(row)
    known = [(i, c.quantity) for i, c in enumerate(recordings.channels) if c.quantity in QUANTITIES]
    if not known:
        return None
    rate_hz, band_hz = meta["rate_hz"], velocity_band_hz(meta["rpm"])
    pieces = max(1, round(meta["samples"] / (_VELOCITY_SECONDS * rate_hz)))
    size = meta["samples"] // pieces
    signals = (recordings.signal(row, k * size, (k + 1) * size) for k in range(pieces))
    squares = [[velocity_mean_square(s[i], rate_hz, q, band_hz) for i, q in known] for s in signals]
    return round(1000 * float(np.mean(squares, axis=0).max()) ** 0.5, 6)
