"""Noisy copies, and virtual sensors around the shaft."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rotorkit.data.channels import VIBRATION, xy_pair
from rotorkit.data.checks import model_channels, need_finite
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import LazyRows, lazy
from rotorkit.data.samples import SameRows, Samples
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError, UsageError

MOST_ROWS = 10_000_000
_LOUDEST_DB, _QUIETEST_DB = -100, 200
_STRETCH = 8192  # samples of noise from one seed, so that any span can be read on its own


def with_copies(
    rows: SameRows,
    ratios_db: Sequence[float],
    virtual_sensors: int,
    pair: Sequence[str] | None,
    seed: int,
) -> SameRows:
    """Each row, followed by a copy for every turn of the ``pair`` and every ratio of noise."""
    model_channels(rows)
    shape = (len(rows), virtual_sensors + 1, len(ratios_db) + 1)
    if math.prod(shape) > MOST_ROWS:
        raise RotorkitError(
            f"{rows.where}: would grow to {math.prod(shape):,} rows, and the limit is "
            f"{MOST_ROWS:,}; ask for fewer copies"
        )
    need_finite(rows)
    parent, turn, noise = np.indices(shape).reshape(3, -1)
    angle_deg = turn * 180 / max(virtual_sensors, 1)
    snr_db = np.array([np.nan, *ratios_db])[noise]
    copies = _Copies(rows, _pair(rows, pair) if virtual_sensors else None, seed)

    def read(row: int, start: int, stop: int) -> np.ndarray:
        return copies.read(parent[row], angle_deg[row], snr_db[row], start, stop)

    def compute(positions: np.ndarray) -> np.ndarray:
        return np.array([read(row, 0, rows.meta["samples"][0]) for row in positions], np.float32)

    meta = _marked(rows.meta.take(parent), angle_deg, snr_db)
    if isinstance(rows, Recordings):
        return replace(rows, meta=meta, read=read)
    x = LazyRows((len(meta), *rows.x.shape[1:]), np.float32, compute, lazy(rows.x).work_bytes)
    return replace(rows, meta=meta, x=x)


def parse_ratios_db(snr: str | float | Sequence[float]) -> list[float]:
    """Signal-to-noise ratios from numbers, or from text such as ``20,30`` or ``10:30:5``."""
    ratios: list[float] = []
    for part in snr.split(",") if isinstance(snr, str) else map(str, np.ravel(snr)):
        fields = part.split(":")
        if len(fields) < 3:
            fields = [fields[0], fields[-1], "1"]
        try:
            first, last, step = map(float, fields)
        except ValueError:
            first = last = step = math.nan
        if not (_LOUDEST_DB <= first <= last <= _QUIETEST_DB and 0.01 <= step < math.inf):
            raise UsageError(
                f"`snr=` takes decibels from {_LOUDEST_DB} to {_QUIETEST_DB}, as in 30, 20,30, "
                f"31:40 or 10:30:5 (first, last, step), not {part!r}"
            )
        ratios += np.arange(first, last + step * 1e-6, step).round(6).tolist()
    return list(dict.fromkeys(ratios))


def _pair(rows: Recordings | Samples, names: Sequence[str] | None) -> tuple[int, int]:
    """The positions of the X and Y channels."""
    known = {c.name: i for i, c in enumerate(rows.channels) if c.role == VIBRATION}
    if names and (len(names) != 2 or len(set(names) & set(known)) != 2):
        raise RotorkitError(
            f"{rows.where}: `pair=` takes two of its vibration channels ({', '.join(known)}), "
            f"not {','.join(names)}"
        )
    found = (known[names[0]], known[names[1]]) if names else xy_pair(rows.channels)
    if found is None:
        raise RotorkitError(
            f"{rows.where}: virtual sensors need two sensors at right angles, and none are "
            f"declared among {', '.join(known)}; name them with `pair=X,Y`"
        )
    x, y = (rows.channels[position] for position in found)
    if x.quantity != y.quantity:
        raise RotorkitError(
            f"{rows.where}: {x.name} is in {x.unit} and {y.name} in {y.unit}, so they cannot be "
            "mixed; pair two sensors of one kind"
        )
    return found


def _marked(meta: Table, angle_deg: np.ndarray, snr_db: np.ndarray) -> Table:
    """Say what was done to each copy. A copy of a copy adds to its angle and to its noise."""
    new = ((angle_deg > 0) | ~np.isnan(snr_db)) & (meta["synthetic"] == "")
    meta = meta.assign(synthetic=np.where(new, "augment", meta["synthetic"]))
    earlier = {name: meta[name] for name in meta.names}
    if angle_deg.any():
        before = np.nan_to_num(earlier.get("sensor_angle_deg", 0))
        meta = meta.assign(sensor_angle_deg=before + angle_deg)
    if not np.isnan(snr_db).all():
        before = earlier.get("snr_db", np.nan)
        both = -10 * np.log10(10 ** (-before / 10) + 10 ** (-snr_db / 10))
        meta = meta.assign(snr_db=np.where(np.isnan(both), np.fmin(before, snr_db), both))
    return meta


class _Copies:
    """Reads any span of any copy, always with the same noise."""

    def __init__(self, rows: Recordings | Samples, pair: tuple[int, int] | None, seed: int) -> None:
        self._rows, self._pair, self._seed = rows, pair, seed
        self._noisy = [i for i, channel in enumerate(rows.channels) if channel.role == VIBRATION]
        self._parent = lru_cache(maxsize=4)(self._read_parent)
        self._whole = lru_cache(maxsize=4)(self._turned)

    def _read_parent(self, row: int) -> np.ndarray:
        rows = self._rows
        return rows.signal(row) if isinstance(rows, Recordings) else rows.x[row]

    def _turned(self, row: int, angle_deg: float) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """The whole turned signal, with each channel's deviation and checksum."""
        signal = np.array(self._parent(row), np.float32, order="C")
        if self._pair and angle_deg:
            x, y = self._pair
            gain = self._rows.channels[y].si_factor / self._rows.channels[x].si_factor
            cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
            signal[[x, y]] = np.array([[cos, sin * gain], [-sin / gain, cos]]) @ signal[[x, y]]
        return signal, signal.std(axis=-1, dtype=float), [zlib.crc32(own) for own in signal]

    def read(self, row: int, angle_deg: float, snr_db: float, start: int, stop: int) -> np.ndarray:
        signal, deviation, checksums = self._whole(row, angle_deg)
        out = signal[:, start:stop].copy()
        if np.isnan(snr_db):
            return out
        level = round(1e6 * (snr_db - _LOUDEST_DB))
        for first in range(start - start % _STRETCH, stop, _STRETCH):
            begin, end = max(start, first), min(stop, first + _STRETCH)
            for channel in self._noisy:
                # Seeded by content, so the order of rows and channels does not matter.
                rng = np.random.default_rng([self._seed, checksums[channel], level, first])
                noise = rng.standard_normal(end - first, np.float32)[begin - first :]
                noise *= deviation[channel] * 10 ** (-snr_db / 20)
                out[channel, begin - start : end - start] += noise
        return out
