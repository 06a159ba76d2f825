"""``predict``: one verdict for each recording."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.history import Stored, logged, plain
from rotorkit.data.model import Document, Model
from rotorkit.data.quality import UNUSABLE, Quality, unusable
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import members
from rotorkit.dsp.integration import QUANTITIES
from rotorkit.dsp.velocity import velocity_band_hz, velocity_mean_square
from rotorkit.feedback import note
from rotorkit.learn import catalogue
from rotorkit.steps import inputs, screening
from rotorkit.steps.checks import SWEEPING, sweeping
from rotorkit.steps.replay import replay
from rotorkit.steps.windows import TooShortError

_FAR_SPEED = 1.1
_VELOCITY_SECONDS = 4


def predict(model: Model, rows: AnyRows | Iterable[AnyRows]) -> Document:
    """Diagnose each recording. The result's ``content["verdicts"]`` has one entry for each.

    ``closest`` is the most probable label over the recording's windows, and ``prediction`` the
    same, or ``unknown`` if the recording is like nothing that the model has seen. ``evidence``
    lists the measurements behind it. An unusable signal has no ``closest``; ``reason`` says why.
    ``rows`` may also be a series of containers, which are judged one after another.
    """
    verdicts, marks, used = [], set(model.marks), []
    for part in [rows] if isinstance(rows, Recordings | Samples) else rows:
        verdicts += _verdicts(model, part)
        marks |= {"simulated"} if part.meta["simulated"].any() else set()
        used.append(Stored(history=part.history, path=part.path))
    _note_far_speeds(model, np.array([v["rpm"] for v in verdicts if v["closest"]]))
    content = {"verdicts": verdicts, "model": model.title, "marks": sorted(marks)}
    history = logged("predict", model, *used)
    return Document(kind="predictions", content=plain(content), history=history)


def _verdicts(model: Model, rows: AnyRows) -> list[dict[str, Any]]:
    rows = screening.as_seen_by(model, rows)
    take = lineage.takes(rows.meta)
    verdicts = [_blank(rows.meta.row(own[0])) for own in members(take)]
    sound = ~unusable(rows.meta)
    smeared = sound & sweeping(rows.meta) & _takes_orders_in_time(model)
    for number in take[smeared]:
        verdicts[number]["reason"] = f"it {SWEEPING}, in training too"
    good = np.flatnonzero(sound & ~smeared)
    if not len(good):
        return verdicts
    with suppress(TooShortError):  # their verdicts say so
        samples = replay(rows.take(good), model.recipe, model.channels)
        owner = take[good][samples.meta["take"] if isinstance(rows, Recordings) else slice(None)]
        for number, verdict in _judge(model, samples, owner).items():
            verdicts[number] |= verdict
    if isinstance(rows, Recordings):
        sensors = rows.with_channels(model.channels)
        for row in (row for row in good.tolist() if verdicts[take[row]]["closest"]):
            verdicts[take[row]]["velocity_rms_mm_s"] = _velocity_rms_mm_s(sensors, row)
    return verdicts


def _takes_orders_in_time(model: Model) -> bool:
    """Whether the model reads orders from windows that do not follow the shaft's angle."""
    reads_orders = any(
        s.name == "features" or s.parameters.get("axis") == "order" for s in model.recipe
    )
    return reads_orders and "samples_per_rev" not in model.recipe[0].parameters


def _blank(meta: dict[str, Any]) -> dict[str, Any]:
    """The verdict on a recording that cannot be judged."""
    flags = Quality.parse(meta["quality"]).only(*UNUSABLE)
    return {
        "source": meta["source"],
        "prediction": inputs.UNKNOWN_LABEL,
        "closest": None,
        "probability": None,
        "rpm": meta["rpm"],
        "label": meta["label"] or None,
        "reason": flags.meaning or "shorter than one window",
        "evidence": [],
        "novelty": None,
        "velocity_rms_mm_s": None,
        "time": meta.get("time"),
    }


def _judge(model: Model, samples: Samples, owner: np.ndarray) -> dict[int, dict[str, Any]]:
    """The verdict on each recording, from its windows."""
    data = inputs.unlabelled(samples)
    scores = catalogue.score(model.fitted, data)
    explain = getattr(catalogue.learner(model.fitted.learner), "explain", None)
    is_motion = all(channel.quantity in QUANTITIES for channel in model.channels)
    verdicts = {}
    for own in members(owner):
        probability = scores.probability[own].mean(axis=0)
        best = int(probability.argmax())
        novelty = None if scores.novelty is None else float(np.median(scores.novelty[own]))
        is_new = novelty is not None and novelty > 1
        verdicts[int(owner[own[0]])] = {
            "prediction": inputs.UNKNOWN_LABEL if is_new else model.classes[best],
            "closest": model.classes[best],
            "probability": round(float(probability[best]), 6),
            "reason": None,
            "novelty": novelty and round(novelty, 4),
            "evidence": (
                explain(model.fitted, data.subset(own), model.classes, best, is_motion=is_motion)
                if explain
                else []
            ),
        }
    return verdicts


def _note_far_speeds(model: Model, rpm: np.ndarray) -> None:
    if not model.rpms:
        return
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
