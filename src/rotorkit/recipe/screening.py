"""Which rows are sound enough to train on or to score, by their quality flags."""

from dataclasses import replace

import numpy as np

from rotorkit.data.channels import TACHOMETER, Channels, match
from rotorkit.data.checks import need_finite, refuse
from rotorkit.data.quality import flagged, keep_flags, unusable
from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import AnyRows
from rotorkit.feedback import note

_ODD_SCALE = 100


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
