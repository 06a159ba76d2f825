"""Rows divided into a training side and a test side that share no sample."""

from dataclasses import replace

import numpy as np

from rotorkit.data import leaks, lineage
from rotorkit.data.checks import refuse
from rotorkit.data.conditions import column
from rotorkit.data.recordings import Recordings, nominal_rpm
from rotorkit.data.samples import AnyRows, SameRows, Samples
from rotorkit.data.table import cell_text, members
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note
from rotorkit.learn.folds import holdout
from rotorkit.learn.operating_points import operating_points


def families_by(rows: AnyRows, name: str) -> np.ndarray:
    """Number the sets of rows that share a value of column ``name``, a recording or samples."""
    values = [cell_text(cell) for cell in column(rows.meta, name).tolist()]
    meta = rows.meta.assign(**{name: values}, _origin=leaks.on_one_timeline(rows)["origin"])
    if (runs := len(set(meta["_origin"]))) < (recordings := len(set(meta["recording"]))):
        note(f"the {recordings} recordings share samples and make up {runs} runs, each kept whole")
    return lineage.families(meta, name, "_origin")


def by_column(
    rows: SameRows, fraction: float, name: str, rng: np.random.Generator
) -> tuple[SameRows, SameRows]:
    """Hold out whole values of column ``name``, or single rows if that is ``row``."""
    if name == "row":
        rows, family = replace(rows, meta=rows.meta.assign(leaky=True)), np.arange(len(rows))
    else:
        family = families_by(rows, name)
    labels = rows.meta["label"]
    speed = operating_points(nominal_rpm(rows.meta))
    strata = np.zeros(len(rows)) if name == "label" else labels
    held = holdout(family, strata, fraction, rng, None if name in ("rpm", "row") else speed)
    if not held.any():
        raise RotorkitError(
            f"{rows.where}: no class has two values of {name}, so none can be held out; record "
            "more, or use `by=time`"
        )
    for side, mask in {"test": held, "training": ~held}.items():
        if missing := sorted(set(labels) - set(labels[mask])):
            note(f"the {side} side has no {', '.join(missing)}: too few values of {name}")
    if name not in ("rpm", "label"):
        _note_speeds(rows, speed, held)
    made = held & (rows.meta["synthetic"] == "smote") & (name != "row")
    if made.any():
        note(f"dropped {made.sum()} SMOTE rows made from test recordings")
    return rows.take(np.flatnonzero(~held)), rows.take(np.flatnonzero(held & ~made))


def _note_speeds(rows: AnyRows, speed: np.ndarray, held: np.ndarray) -> None:
    """Say where the test holds classes at a speed that training has them at no more."""
    labels, rpm = rows.meta["label"], nominal_rpm(rows.meta)
    whole, partial = [], []
    for own in members(speed):
        lost = sorted(set(labels[own]) - set(labels[own[~held[own]]]))
        if lost and len(set(labels[own])) > 1:
            name = f"{np.median(rpm[own]):.4g}"
            if held[own].all():
                whole.append(name)
            else:
                partial.append(f"{', '.join(lost)} at {name} rpm")
    remedy = "record more groups, or use `by=time`"
    if whole:
        note(
            f"all of {', '.join(whole)} rpm is in the test side, since a class has one group at "
            f"each speed, so the test is of a new speed; for one at known speeds, {remedy}"
        )
    if partial:
        note(
            f"the training side has no {'; '.join(partial[:3])}, so speed hints at class; {remedy}"
        )


def by_time(rows: SameRows, fraction: float, gap_seconds: float = 0) -> tuple[SameRows, SameRows]:
    """Hold out the end of each recording, and drop ``gap_seconds`` before it.

    Recordings that overlap are cut as the one signal that they came from.
    """
    meta = rows.meta
    refuse(rows, meta["synthetic"] == "smote", "has SMOTE rows; split first, then run `smote`")
    timeline = leaks.on_one_timeline(rows)
    start, stop = timeline["start"], timeline["stop"]
    test_from = np.empty(len(meta), np.int64)
    for own in members(timeline.codes("origin")):
        first, last = start[own].min(), stop[own].max()
        test_from[own] = last - round(fraction * (last - first))
        if isinstance(rows, Samples):  # cut where a window starts, so that fewer are lost
            later = start[own][start[own] > first]
            test_from[own] = (
                later[np.abs(later - test_from[own[0]]).argmin()] if len(later) else last
            )
    original_rate = meta["rate_hz"] * (stop - start) / meta["samples"]
    train_to = test_from - np.ceil(gap_seconds * original_rate).astype(np.int64)
    if isinstance(rows, Recordings):
        zero, length = np.zeros_like(start), meta["samples"]
        early = rows.crop(zero, np.clip(train_to - start, 0, length))
        late = rows.crop(np.clip(test_from - start, 0, length), length)
        sides = [(early, early.meta["samples"] > 0), (late, late.meta["samples"] > 0)]
    else:
        sides = [(rows, stop <= train_to), (rows, start >= test_from)]
    if not all(keep.any() for _, keep in sides):
        raise RotorkitError(f"{rows.where}: the recordings are too short to split in time")
    if dropped := np.sum(~sides[0][1] & ~sides[1][1]):
        note(f"dropped {dropped} rows that cross the cut")
    train, test = (side.take(np.flatnonzero(keep)) for side, keep in sides)
    return train, test
