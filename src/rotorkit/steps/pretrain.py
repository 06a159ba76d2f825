"""``pretrain``: labelled rows to a model."""

from dataclasses import replace
from typing import Any

import numpy as np

from rotorkit.data import leaks
from rotorkit.data.checks import need_labels
from rotorkit.data.history import logged
from rotorkit.data.model import Document, Model
from rotorkit.data.samples import AnyRows
from rotorkit.data.table import Table
from rotorkit.errors import UsageError, choose
from rotorkit.learn import catalogue
from rotorkit.learn.inputs import labelled, need_classes
from rotorkit.learn.interface import Training
from rotorkit.learn.operating_points import speeds
from rotorkit.learn.validation import validated
from rotorkit.recipe import bearing_evidence, true_speeds
from rotorkit.recipe.bring import to_new_model
from rotorkit.recipe.defaults import WAVEFORM_SAMPLES


def pretrain(
    rows: AnyRows,
    *,
    model: str | None = None,
    search: Document | None = None,
    epochs: int | None = None,
    folds: int | None = None,
    device: str = Training.device,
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
        raise UsageError(f"`search=` gives a 1D network, so it cannot go with `model={name}`")
    if epochs and kind.learner not in catalogue.NETWORKS:
        raise UsageError(f"`epochs=` is for networks, and {name} is not one")
    need_labels(rows)
    length = search.content["samples"] if search else WAVEFORM_SAMPLES
    samples = to_new_model(rows, kind.input, length)
    need_classes(rows, set(samples.meta["label"]), name)
    data = labelled(samples)
    training = Training(name, seed, epochs, device, search.content["best"] if search else None)
    facts: dict[str, Any] = {
        "training": vars(training),
        "class_rows": dict(zip(data.classes, np.bincount(data.y).tolist(), strict=True)),
        true_speeds.FACT: true_speeds.learnt(rows),
        bearing_evidence.FACT: bearing_evidence.common_bearing(rows),
    }
    encoders = [step.encoder for step in samples.recipe if step.encoder]
    earlier: list[Document | Model] = [*([search] if search else []), *encoders]
    inherited = Table.concat(item.seen.assign(inherited=True) for item in earlier)
    curves: dict[str, np.ndarray] = {}
    if folds:
        facts["validation"], curves = validated(samples, data, folds, training, inherited)
    fitted = catalogue.learner(kind.learner).fit(data, training)
    return Model(
        name=name,
        classes=data.classes,
        channels=samples.channels,
        recipe=samples.recipe,
        fitted=replace(fitted, curves=curves | fitted.curves),
        seen=Table.concat([leaks.seen(samples, labelled=True).assign(inherited=False), inherited]),
        rpms=speeds(samples.meta),
        marks=tuple(sorted({mark for encoder in encoders for mark in encoder.marks})),
        facts=facts,
        history=logged("pretrain", *earlier, samples, **vars(training), folds=folds),
    )
