"""Keep faults out of the default model's healthy reference, and say what stays unknown."""

from dataclasses import replace
from typing import cast

import numpy as np

from rotorkit.data.labels import is_healthy
from rotorkit.data.model import Fitted, Model
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.verdicts import UNKNOWN_LABEL
from rotorkit.feedback import note
from rotorkit.learn import catalogue
from rotorkit.learn.interface import Adaptation, Unlabelled
from rotorkit.recipe.bring import as_seen_by
from rotorkit.recipe.conclusions import conclusions
from rotorkit.recipe.verdicts import judged


def aligned(
    model: Model, target: AnyRows, pool: Samples, data: Unlabelled, options: Adaptation
) -> Fitted:
    """``model`` after ``align`` on ``data``, the unlabelled form of ``target``'s rows ``pool``."""
    left_out, fitted = _overruled(model, target, pool, data), model.fitted
    if options.labelled or not left_out.all():
        kept = data.subset(np.flatnonzero(~left_out)) if 0 < left_out.mean() < 1 else data
        fitted = catalogue.method("align").adapt(fitted, kept, options)
    adapted = replace(model, fitted=fitted)
    left_out = _overruled(adapted, target, pool, data) if left_out.any() else left_out
    said = list(conclusions(adapted, pool.meta, data))
    if first := [s.rows[0] for s in said if s.prediction == UNKNOWN_LABEL or left_out[s.rows[0]]]:
        note(
            f"the adapted model calls {len(first)} of the {len(said)} target recordings unknown, "
            f"such as {min(pool.meta['source'][first])}; `predict` shows why, and if you know "
            "their class, give them as `labelled=`"
        )
    return fitted


def _overruled(model: Model, target: AnyRows, pool: Samples, data: Unlabelled) -> np.ndarray:
    """Which rows are of a recording that only ``diagnose`` keeps from being called healthy."""
    if not isinstance(target, Recordings):
        return np.zeros(len(pool), bool)
    sensors = cast(Recordings, as_seen_by(target, model)).with_channels(model.channels)
    row_of = {name: row for row, name in enumerate(target.meta["recording"])}
    origin = np.array([row_of[name] for name in pool.meta["recording"]])
    healthy = (said for said in conclusions(model, pool.meta, data) if is_healthy(said.prediction))
    pairs = judged(model, pool, data, sensors, origin, healthy)
    first = [said.rows[0] for said, verdict in pairs if said.prediction != verdict.prediction]
    return np.isin(data.recording, data.recording[first])
