"""Turn containers into what learners take."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.channels import TACHOMETER, Channels, match
from rotorkit.data.recordings import Recordings, flagged, keep_flags, nominal_rpm, unusable
from rotorkit.data.samples import Samples
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError
from rotorkit.feedback import note
from rotorkit.io.scratch import kept
from rotorkit.learn.interface import Labelled, Unlabelled
from rotorkit.steps.checks import AnyRows, model_channels, need_finite, refuse
from rotorkit.steps.features import features
from rotorkit.steps.segment import lowest_rate, segment

WAVEFORM_SAMPLES = 2000
UNKNOWN_LABEL = "unknown"

_ODD_SCALE = 100
_KINDS = {"waveform": "windows", "scalogram": "scalograms"}


def with_flags_of(rows: AnyRows, channels: Channels) -> AnyRows:
    """``rows`` with only the quality flags that concern ``channels`` or the speed."""
    used = [rows.channels[i] for i in match(rows.channels, channels, rows.where)[0]]
    tachometers = [channel for channel in rows.channels if channel.role == TACHOMETER]
    return replace(rows, meta=keep_flags(rows.meta, used + tachometers))


def fit_for_training(rows: AnyRows, channels: Channels) -> AnyRows:
    """Refuse NaN, leave out dead sensors and stopped machines, and say if any row is clipped."""
    rows = with_flags_of(rows, channels)
    need_finite(rows)
    if isinstance(rows, Recordings):
        _note_odd_scales(rows.with_channels(channels))
    clipped = flagged(rows.meta, "clipped")
    if clipped.any():
        note(f"{rows.meta['source'][clipped][0]} is clipped ({clipped.sum()} rows in all)")
    bad = flagged(rows.meta, "dead", "stopped")
    if not bad.any():
        return rows
    lost = ~np.isin(rows.meta["label"], rows.meta["label"][~bad])
    refuse(
        rows, lost, "is unusable, and its class has no other (`info` shows why); record it again"
    )
    note(f"left out {bad.sum()} unusable rows, such as {rows.meta['source'][bad][0]}")
    return rows.take(np.flatnonzero(~bad))


def _note_odd_scales(recordings: Recordings) -> None:
    """Point out a measured recording so much louder or quieter that its unit is suspect."""
    rows = np.flatnonzero((recordings.meta["simulated"] != 1) & ~unusable(recordings.meta))
    level = np.array([recordings.signal(row, 0, 2048).std(axis=1).max() for row in rows])
    if len(rows) < 2 or not level.all():
        return
    ratio = level / np.quantile(level, 0.5, method="lower")
    odd = np.abs(np.log(ratio)).argmax()
    if not 1 / _ODD_SCALE < ratio[odd] < _ODD_SCALE:
        note(
            f"{recordings.meta['source'][rows[odd]]} has {ratio[odd]:.3g} times the usual level; "
            "check its unit and sensitivity"
        )


def usable(rows: AnyRows) -> AnyRows:
    """The rows without a fatal quality flag."""
    good = ~unusable(rows.meta)
    if not good.any():
        refuse(rows, ~good, "is unusable (`info` shows why), and no usable row is left")
    return rows if good.all() else rows.take(np.flatnonzero(good))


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
    meta = rows.meta
    return Unlabelled(
        x=kept(rows.x),
        rpm=meta["rpm"],
        take=lineage.takes(meta),
        family=lineage.families(meta, "group"),
        axes=rows.axes,
    )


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
    return Labelled(unlabelled(rows), y, classes)


def speeds(meta: Table) -> tuple[float, ...]:
    """The known speeds among these rows, to three figures, in ascending order."""
    rpm = nominal_rpm(meta)
    return tuple(sorted({float(f"{value:.3g}") for value in np.unique(rpm[rpm > 0])}))
