"""Where recordings are cut into windows, and at which rate."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil

import numpy as np

from rotorkit.data.recordings import Recordings
from rotorkit.data.table import Table
from rotorkit.dsp.resample import TAPS_PER_SIDE, change_rate
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.steps.checks import need_finite

DEFAULT_SECONDS = 0.5
DEFAULT_REVOLUTIONS = 4
MOST_WINDOWS = 10_000_000

_SAME_RATE = 1e-4  # rates fitted to time columns differ by less


class TooShortError(RotorkitError):
    """No recording is long enough for one window."""


def same_rate(first: np.ndarray | float, second: float) -> np.ndarray:
    return np.abs(np.divide(first, second) - 1) < _SAME_RATE


def resampled(recordings: Recordings, rate_hz: float) -> Recordings:
    """The recordings at one rate, filtered and resampled piece by piece as they are read."""
    meta = recordings.meta
    differs = ~same_rate(meta["rate_hz"], rate_hz)
    need_finite(recordings.take(np.flatnonzero(differs)))
    ratios = [
        _ratio(rate_hz / rate) if change else Fraction(1)
        for rate, change in zip(meta["rate_hz"], differs, strict=True)
    ]

    def read(row: int, start: int, stop: int) -> np.ndarray:
        up, down = ratios[row].as_integer_ratio()
        if up == down:
            return recordings.signal(row, start, stop)
        margin = ceil(TAPS_PER_SIDE * max(up, down) / down)  # the filter's reach, in output samples
        first = max(0, (start - margin) // up)  # whole periods, so that sample times line up
        piece = recordings.signal(row, first * down, ceil((stop + margin) / up) * down)
        out = change_rate(piece, up, down)[:, start - first * up : stop - first * up]
        return out.astype(np.float32)

    samples = [
        int(count * ratio) for count, ratio in zip(meta["samples"].tolist(), ratios, strict=True)
    ]
    bandwidth_hz = np.minimum(meta["bandwidth_hz"], rate_hz / 2)
    meta = meta.assign(rate_hz=float(rate_hz), samples=samples, bandwidth_hz=bandwidth_hz)
    return replace(recordings, meta=meta, read=read)


def _ratio(ratio: float) -> Fraction:
    if not 1e-3 <= ratio <= 1e3:
        raise RotorkitError(f"cannot change a rate by a factor of {ratio:.3g}; rates are in Hz")
    if ratio < 1:
        return 1 / _ratio(1 / ratio)
    simple = Fraction(ratio).limit_denominator(1000)
    return (
        simple
        if abs(simple / ratio - 1) < _SAME_RATE / 10
        else Fraction(ratio).limit_denominator(20_000)
    )


def check_overlap(overlap: float) -> None:
    if not 0 <= overlap < 1:
        raise UsageError(f"--overlap is a share from 0 up to 1, not {overlap}")


def revolution_samples(meta: Table, revolutions: float) -> np.ndarray:
    """Samples in this many revolutions of each row; 0 where the speed is unknown."""
    rpm = np.where(meta["rpm"] > 0, meta["rpm"], np.inf)
    return np.ceil(revolutions * 60 * meta["rate_hz"] / rpm - 1e-6).astype(np.int64)


def default_length(meta: Table) -> int:
    """Samples in half a second, or in 4 revolutions at the slowest speed if that is longer."""
    usual = round(DEFAULT_SECONDS * meta["rate_hz"][0])
    return max(usual, int(revolution_samples(meta, DEFAULT_REVOLUTIONS).max()))


def window_meta(meta: Table, row: np.ndarray, start: np.ndarray, length: np.ndarray) -> Table:
    """Metadata of the windows that cover ``length`` samples from ``start`` of recording ``row``."""
    parent = meta.take(row)
    scale = (parent["stop"] - parent["start"]) / parent["samples"]  # original samples per sample
    first, last = (np.rint(edge * scale).astype(np.int64) for edge in (start, start + length))
    return parent.assign(
        take=row, samples=length, start=parent["start"] + first, stop=parent["start"] + last
    )


def place_windows(
    recordings: Recordings, total: np.ndarray, length: np.ndarray, hop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The recording and the offset of each window, with all three arrays in one unit."""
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


@dataclass(frozen=True)
class Cuts:
    """Windows of recordings, not yet read. Lengths may differ from recording to recording."""

    recordings: Recordings
    row: np.ndarray
    start: np.ndarray
    meta: Table

    def read(self, positions: np.ndarray) -> np.ndarray:
        """Windows of one length, as (rows, channels, time). Neighbours share one read."""
        row, start = self.row[positions], self.start[positions]
        length = int(self.meta["samples"][positions[0]])
        out = np.empty((len(positions), len(self.recordings.channels), length), np.float32)
        steps = np.diff(start)
        breaks = np.flatnonzero((np.diff(row) != 0) | (steps < 0) | (steps > length)) + 1
        for run in np.split(np.arange(len(positions)), breaks):
            first = start[run[0]]
            piece = self.recordings.signal(row[run[0]], first, start[run[-1]] + length)
            for i in run:
                out[i] = piece[:, start[i] - first :][:, :length]
        return out


def cut(recordings: Recordings, length: int | np.ndarray, overlap: float = 0.0) -> Cuts:
    """Cut each recording into windows of ``length`` samples: one number, or one for each."""
    lengths = np.broadcast_to(length, len(recordings))
    hop = np.maximum(1, np.rint(lengths * (1 - overlap))).astype(np.int64)
    row, start = place_windows(recordings, recordings.meta["samples"], lengths, hop)
    return Cuts(recordings, row, start, window_meta(recordings.meta, row, start, lengths[row]))
