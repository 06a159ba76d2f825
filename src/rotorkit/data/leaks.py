"""The check that a test must pass before it is scored."""

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.samples import AnyRows
from rotorkit.data.table import Table
from rotorkit.errors import LeakError


def checked_independence(test: AnyRows, seen: Table, allow_leak: bool) -> str:
    """How independent ``test`` is of the spans ``seen``. A leak is refused unless it is allowed."""
    meta = test.meta
    leaks = {
        "overlap samples that the model saw with their labels": lineage.seen_labelled(meta, seen),
        "were made by SMOTE": meta["synthetic"] == "smote",
        "come from a `split` with `by=row`": meta["leaky"] == 1
        if "leaky" in meta
        else np.zeros(0, bool),
    }
    for cause, leaked in leaks.items():
        if leaked.any() and not allow_leak:
            raise LeakError(
                f"{test.where}: {leaked.sum()} of {len(meta)} rows {cause}, such as "
                f"{meta['source'][leaked][0]}; `split` the recordings first, and train on one side "
                "only (`allow_leak=True` scores them anyway, marked as leaky)"
            )
    leaky = any(leaked.any() for leaked in leaks.values())
    return lineage.LEAKY if leaky else lineage.independence(meta, seen)
