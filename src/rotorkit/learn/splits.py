"""Rows divided into a training side and a test side that share no sample."""

from dataclasses import replace

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.checks import refuse
from rotorkit.data.conditions import column
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows, SameRows, Samples
from rotorkit.data.table import cell_text, members
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note
from rotorkit.learn.folds import holdout


def families_by(rows: AnyRows, name: str) -> np.ndarray:
    """Number the sets of rows that share a value of column ``name``, or a recording."""
    values = [cell_text(cell) for cell in column(rows.meta, name).tolist()]
    return lineage.families(rows.meta.assign(**{name: values}), name)


def by_column(
    rows: SameRows, fraction: float, name: str, rng: np.random.Generator
) -> tuple[SameRows, SameRows]:
    """Hold out whole values of column ``name``, or single rows if that is ``row``."""
    if name == "row":
        rows, family = replace(rows, meta=rows.meta.assign(leaky=True)), np.arange(len(rows))
    else:
        family = families_by(rows, name)
    labels = rows.meta["label"]
    held = holdout(family, np.zeros(len(rows)) if name == "label" else labels, fraction, rng)
    if not held.any():
        raise RotorkitError(
            f"{rows.where}: no class has two values of {name}, so none can be held out; record "
            "more, or use `by=time`"
        )
    for side, mask in {"test": held, "training": ~held}.items():
        if missing := sorted(set(labels) - set(labels[mask])):
            note(f"the {side} side has no {', '.join(missing)}: too few values of {name}")
    made = held & (rows.meta["synthetic"] == "smote") & (name != "row")
    if made.any():
        note(f"dropped {made.sum()} SMOTE rows made from test recordings")
    return rows.take(np.flatnonzero(~held)), rows.take(np.flatnonzero(held & ~made))


def by_time(rows: SameRows, fraction: float, gap_seconds: float = 0) -> tuple[SameRows, SameRows]:
    """Hold out the end of each recording, and drop ``gap_seconds`` before it."""
    meta = rows.meta
    refuse(rows, meta["synthetic"] == "smote", "has SMOTE rows; split first, then run `smote`")
    start, stop = meta["start"], meta["stop"]
    test_from = np.empty(len(meta), np.int64)
    for own in members(meta.codes("recording")):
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
