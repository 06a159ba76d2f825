"""Turn containers into what learners take."""

from importlib import import_module

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.recordings import Recordings, nominal_rpm
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError
from rotorkit.io.scratch import kept
from rotorkit.learn.interface import Labelled, Unlabelled
from rotorkit.steps.checks import model_channels, refuse
from rotorkit.steps.features import features
from rotorkit.steps.screening import fit_for_training
from rotorkit.steps.segment import lowest_rate, segment

WAVEFORM_SAMPLES = 2000
UNKNOWN_LABEL = "unknown"

_KINDS = {"waveform": "windows", "scalogram": "scalograms"}


def prepare(rows: AnyRows, model_input: str, samples: int = WAVEFORM_SAMPLES) -> Samples:
    """Bring ``rows`` to a kind of model input by the default recipe, ready for training."""
    channels = model_channels(rows)
    rows = fit_for_training(rows.with_channels(channels), channels)
    kind = _KINDS.get(model_input, "features")
    if isinstance(rows, Samples) and rows.kind == kind:
        return rows
    if kind == "windows" and isinstance(rows, Recordings):
        return segment(rows, samples=samples, resample=lowest_rate(rows))
    if rows.kind not in ("recordings", "windows"):
        raise RotorkitError(
            f"{rows.where}: holds {rows.kind}, and this model takes {kind}; give the recordings"
        )
    if kind == "features":
        return features(rows, set=model_input)
    return import_module("rotorkit.steps.scalogram").for_networks(rows)


def canonical_order(meta: Table) -> np.ndarray:
    """Row positions sorted by lineage, so that the order of files cannot change a result."""
    return np.lexsort((meta["start"], np.unique(meta["recording"], return_inverse=True)[1]))


def in_canonical_order(rows: Samples) -> Samples:
    return rows.take(canonical_order(rows.meta))


def unlabelled(rows: Samples) -> Unlabelled:
    """The rows, computed now, without any trace of their labels."""
    return Unlabelled(kept(rows.x), rows.meta["rpm"], lineage.takes(rows.meta), rows.axes)


def need_labels(rows: AnyRows) -> None:
    refuse(
        rows,
        rows.meta["label"] == "",
        "has no label; import it with one, or use `select --set label=...` or `--where 'label!='`",
    )


def class_positions(rows: Samples, classes: tuple[str, ...]) -> np.ndarray:
    """Each row's position in ``classes``, matched by name."""
    need_labels(rows)
    labels, position = rows.meta["label"], {label: i for i, label in enumerate(classes)}
    y = np.array([position.get(label, -1) for label in labels])
    if (y < 0).any():
        known = ", ".join(classes)
        refuse(rows, y < 0, f"is {labels[y < 0][0]!r}, and the model knows only {known}")
    return y


def labelled(rows: Samples, classes: tuple[str, ...] | None = None) -> Labelled:
    """The rows with their labels as positions in ``classes``: by default their own, sorted."""
    refuse(
        rows,
        rows.meta["label"] == UNKNOWN_LABEL,
        f"is labelled {UNKNOWN_LABEL!r}, which is a verdict; use `select --set label=...`",
    )
    classes = classes or tuple(sorted(set(rows.meta["label"])))
    y = class_positions(rows, classes)
    return Labelled(unlabelled(rows), y, classes, lineage.families(rows.meta, "group"))


def speeds(meta: Table) -> tuple[float, ...]:
    """The known speeds among these rows, to three figures, in ascending order."""
    rpm = nominal_rpm(meta)
    return tuple(sorted({float(f"{value:.3g}") for value in np.unique(rpm[rpm > 0])}))
