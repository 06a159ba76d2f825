"""From rows to one verdict for each recording."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from rotorkit.data.checks import SWEEPING, sweeping
from rotorkit.data.lineage import recording_numbers
from rotorkit.data.model import Model
from rotorkit.data.quality import UNUSABLE, Quality, unusable
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows
from rotorkit.data.table import members
from rotorkit.data.verdicts import UNKNOWN_LABEL, Verdict
from rotorkit.dsp.integration import QUANTITIES
from rotorkit.dsp.velocity import velocity_band_hz, velocity_mean_square
from rotorkit.feedback import note
from rotorkit.learn import catalogue, inputs
from rotorkit.learn.interface import Scores, Unlabelled
from rotorkit.recipe.bring import as_seen_by, to_model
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
        scores = catalogue.score(model.fitted, data)
        for own in members(recording[origin]):
            row = origin[own[0]]
            number = recording[row]
            verdict = _decided(verdicts[number], model, data, scores, own)
            velocity = _velocity_rms_mm_s(sensors, row) if sensors else None
            verdicts[number] = replace(verdict, velocity_rms_mm_s=velocity)
    return verdicts


def _undecided(meta: dict[str, Any]) -> Verdict:
    reason = Quality.parse(meta["quality"]).only(*UNUSABLE).meaning or "shorter than one window"
    known = {"rpm": meta["rpm"], "label": meta["label"] or None, "time": meta.get("time")}
    return Verdict(source=meta["source"], reason=reason, **known)


def _decided(
    verdict: Verdict, model: Model, data: Unlabelled, scores: Scores, own: np.ndarray
) -> Verdict:
    """``verdict``, with what the windows at the positions ``own`` say."""
    probability = scores.probability[own].mean(axis=0)
    best = int(probability.argmax())
    novelty = None if scores.novelty is None else float(np.median(scores.novelty[own]))
    evidence = []
    if explain := getattr(catalogue.learner(model.fitted.learner), "explain", None):
        is_motion = all(channel.quantity in QUANTITIES for channel in model.channels)
        evidence = explain(model.fitted, data.subset(own), model.classes, best, is_motion=is_motion)
    return replace(
        verdict,
        prediction=UNKNOWN_LABEL if (novelty or 0) > 1 else model.classes[best],
        closest=model.classes[best],
        probability=round(float(probability[best]), 6),
        reason=None,
        novelty=novelty and round(novelty, 4),
        evidence=evidence,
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
