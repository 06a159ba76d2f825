"""The one way to cut recordings into windows, and to compute on those windows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import LazyRows, lazy
from rotorkit.data.samples import Samples
from rotorkit.data.table import Table, members
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note

DEFAULT_REVOLUTIONS = 4
MOST_WINDOWS = 10_000_000
_FEWEST_SAMPLES = 8


class TooShortError(RotorkitError):
    """No recording is long enough for one window."""


def check_overlap(overlap: float) -> None:
    if not 0 <= overlap < 1:
        raise UsageError(f"`overlap=` is a share from 0 up to 1, not {overlap}")


def check_length(samples: int) -> None:
    if samples < _FEWEST_SAMPLES:
        raise UsageError(f"a window needs at least {_FEWEST_SAMPLES} samples, not {samples}")


def revolution_samples(meta: Table, revolutions: float) -> np.ndarray:
    """Samples in this many revolutions of each row; 0 where the speed is unknown."""
    rpm = np.where(meta["rpm"] > 0, meta["rpm"], np.inf)
    return np.ceil(revolutions * 60 * meta["rate_hz"] / rpm - 1e-6).astype(np.int64)


def place_windows(
    recordings: Recordings, total: np.ndarray, length: np.ndarray | float, hop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The recording and the offset of each window, with all three lengths in one unit."""
    counts = np.maximum(0, np.floor((total - length) / hop + 1e-9) + 1).astype(np.int64)
    short = recordings.meta["source"][counts == 0]
    if len(short) == len(counts):
        longest = (recordings.meta["samples"] / recordings.meta["rate_hz"]).max()
        raise TooShortError(
            f"{recordings.where}: no recording fills one window (the longest lasts {longest:.3g} "
            "s); record for longer, check the rate and speed, or use shorter windows"
        )
    if counts.sum() > MOST_WINDOWS:
        raise RotorkitError(
            f"{recordings.where}: would give {counts.sum():,} windows, and the limit is "
            f"{MOST_WINDOWS:,}; use longer windows or less overlap"
        )
    if len(short):
        note(
            f"{len(counts)} recordings in, {counts.sum()} windows out; dropped {len(short)} "
            f"shorter than one window, such as {short[0]}"
        )
    row = np.repeat(np.arange(len(counts)), counts)
    number = np.arange(len(row)) - (np.cumsum(counts) - counts)[row]
    return row, number * hop[row]


def windows_at(
    recordings: Recordings,
    row: np.ndarray,
    start: np.ndarray,
    length: np.ndarray,
    x: LazyRows,
) -> Samples:
    """The windows ``x``, which cover ``length`` samples from ``start`` of recording ``row``."""
    parent = recordings.meta.take(row)
    scale = (parent["stop"] - parent["start"]) / parent["samples"]  # original samples per sample
    first, last = (np.rint(edge * scale).astype(np.int64) for edge in (start, start + length))
    meta = parent.assign(
        take=row, samples=length, start=parent["start"] + first, stop=parent["start"] + last
    )
    return Samples(
        kind="windows",
        x=x,
        meta=meta,
        channels=recordings.channels,
        recipe=(),
        fingerprints=recordings.fingerprints,
        history=recordings.history,
        path=recordings.path,
    )


def cut(
    recordings: Recordings,
    length: int | np.ndarray,
    overlap: float,
    shortest: float | np.ndarray = np.inf,
) -> Samples:
    """Windows of ``length`` samples: one number, or one for each recording.

    A shorter recording is one window if it has ``shortest`` samples. Windows that differ in length
    can be read only through ``map_windows``.
    """
    total = recordings.meta["samples"]
    lengths = np.where((total < length) & (total >= shortest), total, length)
    hop = np.maximum(1, np.rint(lengths * (1 - overlap))).astype(np.int64)
    row, start = place_windows(recordings, total, lengths, hop)
    channels = len(recordings.channels)

    def read(at: np.ndarray) -> np.ndarray:
        """Windows of one length. Neighbours share one read."""
        own, offset, size = row[at], start[at], int(lengths[row[at[0]]])
        out = np.empty((len(at), channels, size), np.float32)
        steps = np.diff(offset)
        breaks = np.flatnonzero((np.diff(own) != 0) | (steps < 0) | (steps > size)) + 1
        for run in np.split(np.arange(len(at)), breaks):
            first = offset[run[0]]
            piece = recordings.signal(own[run[0]], first, offset[run[-1]] + size)
            for i in run:
                out[i] = piece[:, offset[i] - first :][:, :size]
        return out

    x = LazyRows((len(row), channels, lengths[row].max()), np.float32, read)
    return windows_at(recordings, row, start, lengths[row], x)


def map_windows(
    function: Callable[[np.ndarray, np.ndarray], np.ndarray],
    windows: Samples,
    row_shape: tuple[int, ...],
    alike: np.ndarray,
    dtype: DTypeLike = np.float32,
) -> LazyRows:
    """The rows ``function(block, positions)``, each of ``row_shape``, without computing any yet.

    The windows of one block (rows, channels, time) share their length and their value of ``alike``.
    """
    source = lazy(windows.x)
    codes = Table({"samples": windows.meta["samples"], "alike": alike}).codes("samples", "alike")

    def compute(positions: np.ndarray) -> np.ndarray:
        out = np.empty((len(positions), *row_shape), dtype)
        for part in members(codes[positions]):
            out[part] = function(source.compute(positions[part]), positions[part])
        return out

    return LazyRows((len(windows), *row_shape), dtype, compute, source.work_bytes)
