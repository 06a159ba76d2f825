"""``evaluate``: score a model, or someone else's predictions, on labelled rows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.history import logged, plain
from rotorkit.data.model import Document, Model
from rotorkit.data.samples import AnyRows
from rotorkit.data.table import Table
from rotorkit.errors import LeakError, RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.learn import catalogue, metrics
from rotorkit.learn.folds import folds as assign_folds
from rotorkit.learn.interface import Scores, Training
from rotorkit.steps import inputs, screening
from rotorkit.steps.replay import replay
from rotorkit.steps.split import families_by
from rotorkit.steps.validation import out_of_fold

NOT_CHECKED = "not checked"

_MARKS = {
    lineage.LEAKY: "leaky",
    lineage.TRANSDUCTIVE: "transductive",
    lineage.SAME_RECORDINGS: "same recordings",
    lineage.SAME_GROUPS: "same groups",
    NOT_CHECKED: "external",
}


@dataclass(frozen=True)
class _Outcome:
    """Predictions ``said`` for the rows ``meta``. ``scores`` has a column per class."""

    meta: Table
    classes: Sequence[str]
    said: np.ndarray
    scores: Scores | None
    independence: str
    source_only: Scores | None = None


def evaluate(
    model: Model | str | os.PathLike[str],
    test: AnyRows,
    *,
    folds: int | None = None,
    leave_out: str | None = None,
    allow_leak: bool = False,
    name: str | None = None,
    task: str | None = None,
    tags: Mapping[str, str] | None = None,
    seed: int = 0,
) -> Document:
    """Score ``model`` on each window of ``test``. The scores are in the result's ``content``.

    Rows that the model saw with labels, and SMOTE rows, are refused; ``allow_leak`` scores them
    and marks the result. ``model`` may be the path of a CSV file of predictions for ``test``.

    ``folds`` and ``leave_out`` retrain a model like this one on parts of ``test``: by grouped folds
    (by random rows with ``allow_leak``), or without each value of a column, such as ``rpm``, in
    turn. ``name``, ``task`` and ``tags`` place the result in a report.
    """
    inputs.need_labels(test)
    if folds and leave_out:
        raise UsageError("give --folds or --leave-out, not both")
    if not isinstance(model, Model):
        if folds or leave_out:
            raise UsageError("--folds and --leave-out retrain a model, so they need one")
        outcome = _external(Path(model), test, allow_leak)
    elif folds or leave_out:
        outcome = _cross_validated(model, test, folds, leave_out, allow_leak, seed)
    else:
        outcome = _held_out(model, test, allow_leak)
    content, arrays = _scores(outcome, seed)
    content |= _provenance(model, outcome) | {"tags": dict(tags or {})}
    content |= {key: value for key, value in {"name": name, "task": task}.items() if value}
    used = [model, test] if isinstance(model, Model) else [test]
    history = logged(
        "evaluate", *used, folds=folds, leave_out=leave_out, allow_leak=allow_leak, seed=seed
    )
    return Document(kind="result", content=plain(content), arrays=arrays, history=history)


def _usable(model: Model, test: AnyRows) -> AnyRows:
    rows = screening.usable(screening.as_seen_by(model, test))
    if len(rows) < len(test):
        note(f"left out {len(test) - len(rows)} of {len(test)} rows as unusable; `info` shows why")
    return rows


def _independence(test: AnyRows, seen: Table, allow_leak: bool) -> str:
    meta = test.meta
    leaks = {
        "overlap samples that the model saw with their labels": lineage.seen_labelled(meta, seen),
        "were made by SMOTE": meta["synthetic"] == "smote",
        "come from `split --by row`": meta["leaky"] == 1 if "leaky" in meta else np.zeros(0, bool),
    }
    for cause, leaked in leaks.items():
        if leaked.any() and not allow_leak:
            raise LeakError(
                f"{test.where}: {leaked.sum()} of {len(meta)} rows {cause}, such as "
                f"{meta['source'][leaked][0]}; `split` the recordings first, and train on one side "
                "only (--allow-leak scores them anyway, marked as leaky)"
            )
    leaky = any(leaked.any() for leaked in leaks.values())
    return lineage.LEAKY if leaky else lineage.independence(meta, seen)


def _held_out(model: Model, test: AnyRows, allow_leak: bool) -> _Outcome:
    rows = replay(_usable(model, test), model.recipe, model.channels)
    independence = _independence(rows, model.seen, allow_leak)
    data = inputs.unlabelled(rows)
    scores = catalogue.score(model.fitted, data)
    before = catalogue.score(model.source_only, data) if model.source_only else None
    said = scores.probability.argmax(axis=1)
    return _Outcome(rows.meta, model.classes, said, scores, independence, before)


def _cross_validated(
    model: Model, test: AnyRows, folds: int | None, column: str | None, by_row: bool, seed: int
) -> _Outcome:
    if model.method:
        raise UsageError("--folds and --leave-out retrain from scratch; give the unadapted model")
    rows = inputs.in_canonical_order(replay(_usable(model, test), model.recipe, model.channels))
    real = rows.meta["synthetic"] != "smote"
    # An encoder or a search is not retrained, so whatever it saw stays seen.
    kept = model.seen.take(np.flatnonzero(model.seen["inherited"] == 1))
    independence = _independence(rows.take(np.flatnonzero(real)), kept, by_row)
    data, rng = inputs.labelled(rows), np.random.default_rng(seed)
    if column:
        fold = _left_out(rows, column)
        shared = len(set(zip(data.family, fold, strict=True))) > data.family.max() + 1
        if shared and independence == lineage.OTHER_GROUPS:
            independence = lineage.SAME_GROUPS
    elif by_row:
        fold, independence = (
            assign_folds(np.arange(len(data)), data.y, folds or 0, rng),
            lineage.LEAKY,
        )
    else:
        fold = assign_folds(data.family, data.y, folds or 0, rng)
    probability, _ = out_of_fold(data, fold, Training(**model.facts["training"]), real)
    said = probability.argmax(axis=1)
    return _Outcome(rows.meta.take(real), data.classes, said, Scores(probability), independence)


def _left_out(rows: AnyRows, column: str) -> np.ndarray:
    fold = families_by(rows, column)
    if not fold.any():
        raise RotorkitError(f"{rows.where}: has one value of {column}, so none can be left out")
    return fold


def _external(path: Path, test: AnyRows, allow_leak: bool) -> _Outcome:
    from rotorkit.ingest.predictions_csv import read_predictions

    leaky = _independence(test, Table(), allow_leak) == lineage.LEAKY
    found = read_predictions(path, test.meta)
    classes = [*found.classes, *sorted(set(found.labels) - set(found.classes))]
    said = np.array([classes.index(label) for label in found.labels])
    scores = None if found.probabilities is None else Scores(found.probabilities)
    return _Outcome(test.meta, classes, said, scores, lineage.LEAKY if leaky else NOT_CHECKED)


def _scores(outcome: _Outcome, seed: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    meta = outcome.meta
    foreign = sorted(set(meta["label"]) - set(outcome.classes))
    if foreign:
        note(f"the model does not know {', '.join(foreign)}; those rows count as errors")
    labels = [*outcome.classes, *foreign]
    position = {label: i for i, label in enumerate(labels)}
    truth = np.array([position[label] for label in meta["label"]])
    family = lineage.families(meta, "group")

    def widened(probability: np.ndarray) -> np.ndarray:
        return np.pad(probability, ((0, 0), (0, len(labels) - probability.shape[1])))

    def summary(said: np.ndarray, scores: Scores | None) -> dict[str, Any]:
        found = metrics.summary(
            truth, said, widened(scores.probability) if scores else None, labels
        )
        rng = np.random.default_rng(seed)
        found["interval"] = metrics.intervals(truth, truth == said, family, rng)
        if scores and scores.novelty is not None:
            found["unknown_share"] = np.mean(scores.novelty > 1)
            for k in np.unique(truth):
                found["per_class"][labels[k]]["unknown"] = np.mean(scores.novelty[truth == k] > 1)
        if scores and scores.uncalibrated is not None:
            confidence = scores.uncalibrated[np.arange(len(said)), said]
            found["uncalibrated_error"] = metrics.calibration_error(truth == said, confidence)
        return found

    before = outcome.source_only
    content = summary(outcome.said, outcome.scores) | {
        "source_only": before and summary(before.probability.argmax(axis=1), before),
        "labels": labels,
        "unknown_to_model": foreign,
        "rows": len(meta),
        "recordings": len(set(meta["recording"])),
        "independence": outcome.independence,
    }
    arrays = {"truth": truth, "predicted": outcome.said}
    if outcome.scores:
        arrays["probability"] = widened(outcome.scores.probability)
    return content, arrays


def _provenance(model: Model | str | os.PathLike[str], outcome: _Outcome) -> dict[str, Any]:
    """The result's name, task and marks."""
    marks = {_MARKS.get(outcome.independence)} | {
        "simulated" if outcome.meta["simulated"].any() else None
    }
    target = _speed_range(inputs.speeds(outcome.meta))
    if not isinstance(model, Model):
        return {"name": Path(model).stem, "task": target, "marks": sorted(filter(None, marks))}
    adaptation = model.facts.get("adaptation", {})
    budget = adaptation.get("labelled_recordings", 0)
    marks |= {*model.marks, "target labels" if budget else None}
    source = _speed_range(adaptation.get("source_rpms", model.rpms))
    return {
        "name": model.title,
        "task": f"{source}>{target}",
        "model": model.name,
        "method": model.method,
        "seed": model.facts.get("training", {}).get("seed"),
        "labelled_target_recordings": budget,
        "marks": sorted(filter(None, marks)),
    }


def _speed_range(rpms: Sequence[float]) -> str:
    if len(rpms) > 3:
        return f"{rpms[0]:g}..{rpms[-1]:g}"
    return ",".join(f"{rpm:g}" for rpm in rpms)
