"""``smote``: even out the classes with rows interpolated between neighbours."""

from dataclasses import replace

from rotorkit.data.checks import model_channels, need_labels
from rotorkit.data.history import logged
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.learn.balancing import balanced
from rotorkit.recipe.defaults import default_windows
from rotorkit.recipe.screening import fit_for_training


def smote(rows: AnyRows, *, method: str = "smote", neighbours: int = 5, seed: int = 0) -> Samples:
    """Add rows until every class is as large as the largest. Use it on training rows only.

    ``method`` is ``smote``, ``borderline`` or ``adasyn``. Recordings are cut into the default
    windows first. Windows are mixed in magnitude, within one speed, so that each class keeps its
    mean 1X and 2X. New rows come last, marked ``smote``, and carry the lineage of both parents.
    """
    need_labels(rows)
    rows = fit_for_training(rows, model_channels(rows))
    if isinstance(rows, Recordings):
        rows = default_windows(rows).apply(rows)
    history = logged("smote", rows, method=method, neighbours=neighbours, seed=seed)
    return replace(balanced(rows, method, neighbours, seed), history=history)
