"""New rows interpolated between neighbours, with the lineage of both."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rotorkit.data import lineage
from rotorkit.data.channels import TACHOMETER
from rotorkit.data.quality import Quality
from rotorkit.data.recordings import nominal_rpm
from rotorkit.data.rows import LazyRows, Rows, blocks, concat_rows, row_bytes, take_rows
from rotorkit.data.samples import Samples
from rotorkit.data.table import Table, members
from rotorkit.feedback import note
from rotorkit.io.scratch import kept
from rotorkit.learn.mix_windows import band_levels, components, mix_windows
from rotorkit.learn.operating_points import operating_points
from rotorkit.learn.oversample import Mixtures, plan_mixtures, shortfalls


def balanced(rows: Samples, method: str, neighbours: int, seed: int) -> Samples:
    """``rows``, and then new ones that make every class as large as the largest."""
    if rows.kind != "windows":  # which are large, and cheap to read again
        rows = replace(rows, x=kept(rows.x))
    ordered = rows.take(lineage.canonical_order(rows.meta))
    strata, wanted = _strata(ordered)
    mixtures = plan_mixtures(
        _descriptors(ordered),
        strata,
        np.random.default_rng(seed),
        method=method,
        neighbours=neighbours,
        wanted=wanted,
    )
    if not len(mixtures):
        note("no class is smaller than another, so no rows are added")
        return rows
    new = _new_meta(ordered.meta, mixtures)
    _report(rows.meta, new)
    mix = _window_mixer(ordered, mixtures, strata) if rows.kind == "windows" else Mixtures.blend
    x = _new_rows(ordered.x, mixtures, mix)
    return replace(rows, x=concat_rows([rows.x, x]), meta=Table.concat([rows.meta, new]))


def _strata(rows: Samples) -> tuple[np.ndarray, dict[str, int]]:
    """The set that each row may be mixed within, and how many new rows each set gets.

    The sets are the classes. For windows a class is divided by speed, keeping each speed's share,
    unless that would leave a window without a partner.
    """
    labels, rpm = rows.meta["label"], nominal_rpm(rows.meta)
    strata, wanted = labels.copy(), {}
    for label, count in shortfalls(labels).items():
        own = np.flatnonzero(labels == label)
        speeds = [own[at] for at in members(operating_points(rpm[own]))]
        if rows.kind != "windows" or len(speeds) == 1 or min(map(len, speeds)) < 2:
            wanted[label] = count
            continue
        ends = np.round(count * np.cumsum([len(at) for at in speeds]) / len(own)).astype(int)
        for at, share in zip(speeds, np.diff(ends, prepend=0).tolist(), strict=True):
            strata[at] = name = f"{label} at {np.median(rpm[at]):.4g} rpm"
            wanted[name] = share
    return strata, wanted


def _descriptors(rows: Samples) -> np.ndarray:
    """The values (rows, n) by which rows are neighbours; none depends on a window's phase."""
    if rows.kind == "features":
        return np.asarray(rows.x)
    if rows.kind == "scalograms":
        return np.concatenate([b.mean(axis=-1).reshape(len(b), -1) for b in blocks(rows.x)])
    vibration = [channel.role != TACHOMETER for channel in rows.channels]
    return np.concatenate([band_levels(block[:, vibration]) for block in blocks(rows.x)])


Mixer = Callable[[Mixtures, np.ndarray, np.ndarray], np.ndarray]


def _new_rows(x: Rows, mixtures: Mixtures, mix: Mixer) -> LazyRows:
    def compute(positions: np.ndarray) -> np.ndarray:
        part = mixtures[positions]
        return mix(part, x[part.first], x[part.second]).astype(x.dtype)

    work_bytes = 8 * row_bytes(x)
    return LazyRows((len(mixtures), *x.shape[1:]), x.dtype, compute, work_bytes)


def _window_mixer(rows: Samples, mixtures: Mixtures, strata: np.ndarray) -> Mixer:
    speed = rows.meta["rpm"] / 60 / rows.meta["rate_hz"]
    tachometer = [channel.role == TACHOMETER for channel in rows.channels]
    uses = np.bincount(mixtures.first, 1 - mixtures.share, len(rows))
    uses += np.bincount(mixtures.second, mixtures.share, len(rows))
    gains = {
        name: _gain(rows.x, speed, uses, np.flatnonzero(strata == name))
        for name in set(strata[mixtures.first])
    }

    def mix(part: Mixtures, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        parents = components(first, speed[part.first]), components(second, speed[part.second])
        gain = np.stack([gains[name] for name in strata[part.first]])
        mixed = mix_windows(part, *parents, gain, speed[part.first], first.shape[-1])
        mixed[:, tachometer] = first[:, tachometer]  # its pulses go with the phases
        return mixed

    return mix


def _gain(x: Rows, speed: np.ndarray, uses: np.ndarray, own: np.ndarray) -> np.ndarray:
    """What gives the new windows of one set the same mean magnitudes as its real rows ``own``.

    Without it, the rows that happen to be chosen most would pull the mean towards themselves.
    """
    real, mixed, done = 0.0, 0.0, 0
    for block in blocks(take_rows(x, own)):
        at = own[done : done + len(block)]
        magnitudes = np.abs(components(block, speed[at]))
        real += magnitudes.sum(axis=0) / len(own)
        mixed += np.tensordot(uses[at], magnitudes, 1) / uses[own].sum()
        done += len(block)
    return np.divide(real, mixed, out=np.ones_like(real), where=np.asarray(mixed) > 0)


def _new_meta(meta: Table, mixtures: Mixtures) -> Table:
    """The nearer parent's metadata, with the spans, flags and origin of both."""
    first, second = meta.take(mixtures.first), meta.take(mixtures.second)
    pairs = zip(mixtures.first.tolist(), mixtures.second.tolist(), strict=True)
    mixed_before = meta["synthetic"] == "smote"
    parents = [lineage.parents_cell(meta, [a, b] if mixed_before[a] else [b]) for a, b in pairs]
    cells = zip(first["quality"], second["quality"], strict=True)
    return first.assign(
        synthetic="smote",
        parents=np.array(parents, object),
        quality=np.array([str(Quality.parse(a) | Quality.parse(b)) for a, b in cells], object),
        simulated=first["simulated"] | second["simulated"],
    )


def _report(meta: Table, new: Table) -> None:
    grown = sorted(set(new["label"]))
    note(f"added {len(new):,} rows to {len(meta):,}, in {len(grown)} classes")
    alone = [label for label in grown if len(set(meta["recording"][meta["label"] == label])) == 1]
    if alone:
        note(f"one recording is all there is of {', '.join(alone)}, so its new rows add no variety")
