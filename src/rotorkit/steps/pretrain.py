"""``pretrain``: labelled rows to a model."""

from dataclasses import replace
from typing import Any

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.history import logged, plain
from rotorkit.data.labels import is_healthy
from rotorkit.data.model import Document, Model
from rotorkit.data.samples import AnyRows
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError, UsageError, choose
from rotorkit.feedback import note
from rotorkit.learn import catalogue, metrics
from rotorkit.learn.folds import folds as assign_folds
from rotorkit.learn.interface import Labelled, Training
from rotorkit.steps import true_speeds
from rotorkit.steps.inputs import (
    WAVEFORM_SAMPLES,
    in_canonical_order,
    labelled,
    need_labels,
    prepare,
    speeds,
)
from rotorkit.steps.validation import out_of_fold


def pretrain(
    rows: AnyRows,
    *,
    model: str | None = None,
    search: Document | None = None,
    epochs: int | None = None,
    folds: int | None = None,
    device: str = "auto",
    seed: int = 0,
) -> Model:
    """Train a classifier on labelled rows. Recordings go through the model's default recipe.

    ``model`` is ``linear`` (the default), a network (``cnn1d``, ``go-cnn1d``, ``cnn2d``) or a
    classical model (``lr``, ``knn``, ``cart``, ``svm``, ``cubic-svm``, ``rf``, ``ann``, ``nb``).
    ``search`` takes the best network of a ``ga_search``. ``folds`` also cross-validates by group,
    into ``facts["validation"]``. The default model trained on healthy rows alone detects anomalies.
    """
    name = model or ("cnn1d" if search else "linear")
    kind = choose(catalogue.MODELS, name, "model")
    if search and kind.learner != "cnn1d":
        raise UsageError(f"--search gives a 1D network, so it cannot go with --model {name}")
    if epochs and kind.input not in ("waveform", "scalogram"):
        raise UsageError(f"--epochs is for networks, and {name} is not one")
    need_labels(rows)
    length = search.content["samples"] if search else WAVEFORM_SAMPLES
    true = true_speeds.learnt(rows)
    samples = in_canonical_order(prepare(true_speeds.corrected(rows, true), kind.input, length))
    _check_classes(rows, set(samples.meta["label"]), name)
    data = labelled(samples)
    training = Training(name, seed, epochs, device, search.content["best"] if search else None)
    facts: dict[str, Any] = {
        "training": vars(training),
        "class_rows": dict(zip(data.classes, np.bincount(data.y).tolist(), strict=True)),
        true_speeds.FACT: true,
    }
    curves: dict[str, np.ndarray] = {}
    if folds:
        facts["validation"], curves = _validate(
            data, folds, training, samples.meta["synthetic"] != "smote"
        )
    fitted = catalogue.learner(kind.learner).fit(data, training)
    encoders = [step.encoder for step in samples.recipe if step.encoder]
    earlier: list[Document | Model] = [*([search] if search else []), *encoders]
    seen = [lineage.seen(samples.meta, labelled=True).assign(inherited=False)]
    seen += [item.seen.assign(inherited=True) for item in earlier]
    return Model(
        name=name,
        classes=data.classes,
        channels=samples.channels,
        recipe=samples.recipe,
        fitted=replace(fitted, curves=curves | fitted.curves),
        seen=Table.concat(seen),
        rpms=speeds(samples.meta),
        marks=tuple(sorted({mark for encoder in encoders for mark in encoder.marks})),
        facts=facts,
        history=logged("pretrain", *earlier, samples, **vars(training), folds=folds),
    )


def _check_classes(rows: AnyRows, classes: set[str], model: str) -> None:
    if lost := set(rows.meta["label"]) - classes:
        raise RotorkitError(
            f"{rows.where}: every recording of class {min(lost)!r} is shorter than one window; "
            "record it for longer, or leave it out with `select`"
        )
    if len(classes) == 1 and not (model == "linear" and is_healthy(*classes)):
        raise RotorkitError(
            f"{rows.where}: holds only the class {min(classes)!r}; a classifier needs two or more "
            "(the default model also takes `healthy` alone, as an anomaly detector)"
        )


def _validate(
    data: Labelled, folds: int, training: Training, real: np.ndarray
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    fold = assign_folds(data.family, data.y, folds, np.random.default_rng(training.seed))
    probability, curves = out_of_fold(data, fold, training, real)
    scores = metrics.summary(data.y[real], probability.argmax(axis=1), probability, data.classes)
    count = len(np.unique(fold))
    note(f"balanced accuracy over {count} grouped folds: {100 * scores['balanced_accuracy']:.1f}%")
    return plain(scores | {"folds": count}), curves
