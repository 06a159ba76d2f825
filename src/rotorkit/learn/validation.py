"""The three ways to test: on held-out rows, by cross-validation, or someone else's predictions."""

from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.history import plain
from rotorkit.data.leaks import checked_independence
from rotorkit.data.model import Model
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note, track
from rotorkit.learn import catalogue, inputs, metrics
from rotorkit.learn.folds import folds as assign_folds
from rotorkit.learn.interface import Labelled, Scores, Training
from rotorkit.learn.results import NOT_CHECKED, Outcome
from rotorkit.learn.splits import families_by


def held_out(model: Model, rows: Samples, allow_leak: bool) -> Outcome:
    """What ``model`` says of ``rows``, and what it said before it was adapted."""
    independence = checked_independence(rows, model.seen, allow_leak)
    data = inputs.unlabelled(rows)
    scores = catalogue.score(model.fitted, data)
    before = catalogue.score(model.source_only, data) if model.source_only else None
    said = scores.probability.argmax(axis=1)
    return Outcome(rows.meta, model.classes, said, scores, independence, before)


def cross_validated(
    model: Model, rows: Samples, folds: int | None, column: str | None, by_row: bool, seed: int
) -> Outcome:
    """What models like ``model`` say of ``rows``: in ``folds``, or by each value of ``column``."""
    rows = rows.take(lineage.canonical_order(rows.meta))
    real = rows.meta["synthetic"] != "smote"
    # An encoder or a search is not retrained, so whatever it saw stays seen.
    kept = model.seen.take(np.flatnonzero(model.seen["inherited"] == 1))
    independence = checked_independence(rows.take(np.flatnonzero(real)), kept, by_row)
    data, rng = inputs.labelled(rows), np.random.default_rng(seed)
    if column:
        fold = families_by(rows, column)
        if not fold.any():
            raise RotorkitError(f"{rows.where}: has one value of {column}, so none can be left out")
        shared = len(set(zip(data.family, fold, strict=True))) > data.family.max() + 1
        if shared and independence == lineage.OTHER_GROUPS:
            independence = lineage.SAME_GROUPS
    else:
        fold = assign_folds(
            np.arange(len(data)) if by_row else data.family, data.y, folds or 0, rng
        )
        independence = lineage.LEAKY if by_row else independence
    probability, _ = out_of_fold(data, fold, Training(**model.facts["training"]), real)
    said = probability.argmax(axis=1)
    return Outcome(rows.meta.take(real), data.classes, said, Scores(probability), independence)


def external(path: Path, test: AnyRows, allow_leak: bool) -> Outcome:
    """The predictions for ``test`` in the CSV file at ``path``."""
    from rotorkit.ingest.predictions_csv import read_predictions

    leaky = checked_independence(test, Table(), allow_leak) == lineage.LEAKY
    found = read_predictions(path, test.meta)
    classes = [*found.classes, *sorted(set(found.labels) - set(found.classes))]
    said = np.array([classes.index(label) for label in found.labels])
    scores = None if found.probabilities is None else Scores(found.probabilities)
    return Outcome(test.meta, classes, said, scores, lineage.LEAKY if leaky else NOT_CHECKED)


def out_of_fold(
    data: Labelled, fold: np.ndarray, training: Training, tested: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Class probabilities of each ``tested`` row, from a model trained without its fold.

    Also returns the folds' mean validation curves, for a learner that draws them.
    """
    fit = catalogue.learner(catalogue.MODELS[training.model].learner).fit
    watches = "validation" in signature(fit).parameters
    probability, curves = np.zeros((len(data), len(data.classes))), []
    for number in track(np.unique(fold), "folds"):
        train, test = np.flatnonzero(fold != number), np.flatnonzero((fold == number) & tested)
        if missing := set(data.y) - set(data.y[train]):
            raise RotorkitError(
                f"all of class {data.classes[min(missing)]!r} falls in one fold, so that fold "
                "cannot be scored; record it again in another group, or leave it out with `select`"
            )
        held = data.subset(test)
        fitted = fit(data.subset(train), training, **({"validation": held} if watches else {}))
        probability[test] = catalogue.score(fitted, held.inputs).probability
        curves.append(fitted.curves)
    names = [name for name in curves[0] if watches and name.startswith("validation")]
    return probability[tested], {name: np.mean([c[name] for c in curves], axis=0) for name in names}


def validated(
    data: Labelled, folds: int, training: Training, real: np.ndarray
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Scores over grouped folds of the training rows, and the folds' mean validation curves."""
    fold = assign_folds(data.family, data.y, folds, np.random.default_rng(training.seed))
    probability, curves = out_of_fold(data, fold, training, real)
    scores = metrics.summary(data.y[real], probability.argmax(axis=1), probability, data.classes)
    count = len(np.unique(fold))
    note(f"balanced accuracy over {count} grouped folds: {100 * scores['balanced_accuracy']:.1f}%")
    return plain(scores | {"folds": count}), curves
