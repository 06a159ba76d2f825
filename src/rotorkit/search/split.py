"""The source rows on which a search trains, and those on which it measures fitness."""

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.recordings import nominal_rpm
from rotorkit.data.rows import most_in_memory
from rotorkit.data.samples import Samples
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note
from rotorkit.learn.folds import holdout
from rotorkit.learn.operating_points import operating_points
from rotorkit.learn.splits import by_time
from rotorkit.learn.thinning import thin

HELD_SHARE = 0.25


def search_split(rows: Samples, rng: np.random.Generator) -> tuple[Samples, Samples, str]:
    """Training rows, validation rows, and how they were parted, in words.

    The first that keeps every class in training is taken: the highest speed with every class,
    whole groups, whole recordings, or the end of each recording. SMOTE rows never validate, and
    those made from a validation row do not train.
    """
    real = rows.take(np.flatnonzero(rows.meta["synthetic"] != "smote"))
    classes = set(rows.meta["label"])
    if len(classes) < 2:
        raise RotorkitError(
            f"{rows.where}: holds only {min(classes)!r}; a search needs two classes"
        )
    if set(real.meta["label"]) != classes:
        raise RotorkitError(f"{rows.where}: a class has only SMOTE rows; give the real rows too")
    for held, how in _choices(real, rng):
        validation = real.take(np.flatnonzero(held))
        if set(validation.meta["label"]) == classes:
            training = _apart(rows, validation)
            if set(training.meta["label"]) == classes:
                return training, validation, how
    _, validation = by_time(real, HELD_SHARE)
    training = _apart(rows, validation)
    if lacking := classes - (set(training.meta["label"]) & set(validation.meta["label"])):
        raise RotorkitError(
            f"{rows.where}: class {min(lacking)!r} has too few windows to train on some and "
            "validate on others; record more of it, or leave it out with `select`"
        )
    note("a class has one recording, so fitness comes from the ends of recordings, and flatters")
    return training, validation, "the ends of the recordings"


def thinned(rows: Samples, side: str) -> Samples:
    """As many of the rows as every worker can hold in memory."""
    most = most_in_memory(rows.x)
    chosen = thin(np.arange(len(rows)), rows.meta.codes("label"), most, f"{side} windows")
    return rows.take(np.sort(chosen)).in_memory()


def _choices(rows: Samples, rng: np.random.Generator) -> list[tuple[np.ndarray, str]]:
    rpm, labels = nominal_rpm(rows.meta), rows.meta["label"]
    point = operating_points(rpm)
    speeds = [point == number for number in np.unique(point[rpm > 0])[::-1]]
    choices = [(held, f"held-out speed {np.median(rpm[held]):.4g} rpm") for held in speeds]
    for name in ("group", "recording"):
        held = holdout(lineage.families(rows.meta, name), labels, HELD_SHARE, rng)
        choices.append((held, f"held-out {name}s"))
    return choices


def _apart(rows: Samples, validation: Samples) -> Samples:
    """The rows that share no sample with ``validation``, themselves or through a parent."""
    spans = lineage.spans(rows.meta)
    shared = lineage.overlaps(spans, lineage.seen(validation.meta, labelled=True))
    return rows.take(np.setdiff1d(np.arange(len(rows)), spans["row"][shared]))
