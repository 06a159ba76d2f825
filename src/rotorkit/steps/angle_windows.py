"""Windows of a fixed number of revolutions, resampled by shaft angle."""

import numpy as np

from rotorkit.data.channels import tachometer
from rotorkit.data.quality import change_flags, flagged
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import LazyRows
from rotorkit.data.table import Table
from rotorkit.dsp.angle import resample_by_angle
from rotorkit.dsp.tachometer import shaft_angle
from rotorkit.errors import RotorkitError
from rotorkit.steps.checks import SWEEPING, need_finite, need_speed, refuse, sweeping
from rotorkit.steps.windows import place_windows, window_meta

_MARGIN = 40  # output samples beyond each end of a window, where the filter settles
_KNOTS_PER_REV = 16
_MOST_SAMPLES_PER_REV = 512


def default_samples_per_rev(recordings: Recordings) -> int:
    """The largest power of two that every recording has the samples for."""
    need_speed(recordings)
    least = (60 * recordings.meta["rate_hz"] / recordings.meta["rpm"]).min()
    return int(min(2 ** np.floor(np.log2(max(least, 4))), _MOST_SAMPLES_PER_REV))


def _has_pulses(recordings: Recordings, rows: slice = slice(None)) -> np.ndarray:
    wired = tachometer(recordings.channels) is not None
    return wired & ~flagged(recordings.meta.take(rows), "no_pulses")


def _angle_knots(recordings: Recordings, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Sample positions, and the revolutions turned by each, to interpolate between."""
    meta = recordings.meta.row(row)
    length = meta["samples"]
    if not _has_pulses(recordings, slice(row, row + 1))[0]:
        return np.array([0, length]), np.array([0, length * meta["rpm"] / 60 / meta["rate_hz"]])
    tach = recordings.signal(row)[tachometer(recordings.channels)]
    try:
        turned = shaft_angle(tach, meta["rate_hz"], meta.get("pulses_per_rev", 1))
    except RotorkitError as error:
        raise RotorkitError(f"{recordings.where}: {meta['source']}: {error}") from error
    count = int(_KNOTS_PER_REV * (turned[-1] - turned[0])) + 2
    at = np.unique(np.linspace(0, length - 1, count).astype(int))
    return at, turned[at] - turned[0]


def cut_by_angle(
    recordings: Recordings, revs: float, samples_per_rev: int, overlap: float
) -> tuple[LazyRows, Table]:
    """Windows (rows, channels, angle), each with its own mean speed and equivalent rate."""
    need_speed(recordings)
    need_finite(recordings)
    refuse(recordings, sweeping(recordings.meta) & ~_has_pulses(recordings), SWEEPING)
    length = round(revs * samples_per_rev)
    knots = [_angle_knots(recordings, row) for row in range(len(recordings))]
    total = np.array([turned[-1] for _, turned in knots])
    row, first = place_windows(
        recordings, total, np.full(len(total), revs), np.full(len(total), revs * (1 - overlap))
    )

    def sample_at(i: int, turns: np.ndarray) -> np.ndarray:
        at, turned = knots[row[i]]
        return np.interp(first[i] + turns, turned, at)

    def window(i: int) -> np.ndarray:
        margin = _MARGIN / samples_per_rev
        start, stop = sample_at(i, np.array([-margin, revs + margin])).astype(int)
        piece = recordings.signal(row[i], start, stop + 2)
        turned = np.interp(start + np.arange(piece.shape[-1]), *knots[row[i]])
        skip = round((first[i] - turned[0]) * samples_per_rev)
        out = resample_by_angle(piece, turned, samples_per_rev)[:, skip : skip + length]
        return np.pad(out, ((0, 0), (0, length - out.shape[-1])), mode="edge")

    start, stop = np.transpose([sample_at(i, np.array([0, revs])) for i in range(len(row))])
    meta = window_meta(recordings.meta, row, start, stop - start)
    rpm = 60 * revs * meta["rate_hz"] / (stop - start)
    rate_hz = samples_per_rev * rpm / 60
    bandwidth_hz = np.minimum(meta["bandwidth_hz"], rate_hz / 2)
    meta = meta.assign(rpm=rpm, rate_hz=rate_hz, samples=length, bandwidth_hz=bandwidth_hz)
    meta = change_flags(meta, lambda flags: flags.without("unsteady"))
    shape = (len(row), len(recordings.channels), length)
    return LazyRows(shape, np.float32, lambda at: np.array([*map(window, at)], np.float32)), meta
