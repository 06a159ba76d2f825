"""``split``: rows to a training side and a test side that share no sample."""

from dataclasses import replace

import numpy as np

from rotorkit.data.history import logged
from rotorkit.data.samples import SameRows
from rotorkit.errors import UsageError
from rotorkit.learn.splits import by_column, by_time


def split(
    rows: SameRows,
    *,
    fraction: float = 0.2,
    by: str = "group",
    gap_seconds: float = 0.0,
    seed: int = 0,
) -> tuple[SameRows, SameRows]:
    """Return the training rows and the test rows, with about ``fraction`` of each class in test.

    ``by`` names a column whose values stay whole: ``group``, ``rpm``, or any other. Copies and
    windows of one recording always stay together. ``time`` tests on the end of each recording,
    with ``gap_seconds`` left out before it. ``row`` deals rows at random, as many papers do: that
    leaks, so ``evaluate`` refuses the result unless told otherwise, and marks it.
    """
    if not 0 < fraction < 1:
        raise UsageError(f"`fraction=` is the share in test, between 0 and 1, not {fraction}")
    if not 0 <= gap_seconds < np.inf or (gap_seconds and by != "time"):
        raise UsageError("`gap_seconds=` takes a number of seconds, and goes with `by=time`")
    if by == "time":
        train, test = by_time(rows, fraction, gap_seconds)
    else:
        train, test = by_column(rows, fraction, by, np.random.default_rng(seed))
    options = {"fraction": fraction, "by": by, "gap_seconds": gap_seconds, "seed": seed}
    return (
        replace(train, history=logged("split", rows, side="train", **options)),
        replace(test, history=logged("split", rows, side="test", **options)),
    )
