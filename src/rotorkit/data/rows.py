"""Arrays whose rows are read or computed a block at a time, so memory does not follow size."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rotorkit.parallel import thread_map

BLOCK_BYTES = 4 << 20
MOST_BYTES_IN_MEMORY = 256 << 20


class LazyRows:
    """An array that calls ``compute(positions)`` for the rows that it is asked for.

    Index it by an integer, a slice, positions or a mask, or convert it whole with ``np.asarray``.
    ``compute`` gets one block at a time, on any thread. ``work_bytes`` is the size of the input
    behind one row, when that is larger than the row: it keeps the blocks small.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: DTypeLike,
        compute: Callable[[np.ndarray], np.ndarray],
        work_bytes: int = 0,
    ) -> None:
        self.shape, self.dtype, self.compute = tuple(map(int, shape)), np.dtype(dtype), compute
        self.work_bytes = max(work_bytes, row_bytes(self))
        self.block_rows = max(1, BLOCK_BYTES // self.work_bytes)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    @cached_property
    def _positions(self) -> np.ndarray:
        """Kept, so that reading a few rows does not take longer the more there are."""
        positions = np.arange(len(self))
        positions.flags.writeable = False
        return positions

    def __getitem__(self, index: Any) -> np.ndarray:
        index, *rest = index if isinstance(index, tuple) else (index,)
        positions = self._positions[index]
        out = np.empty((positions.size, *self.shape[1:]), self.dtype)
        filled = 0
        for block in self.blocks(positions.ravel()):
            out[filled : filled + len(block)] = block
            filled += len(block)
        return out[(slice(None) if positions.ndim else 0, *rest)]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def blocks(self, positions: np.ndarray) -> Iterator[np.ndarray]:
        """The rows at ``positions``, in order, computed on all cores."""
        size = self.block_rows
        parts = [positions[start : start + size] for start in range(0, len(positions), size)]
        return (thread_map if len(parts) > 1 else map)(self.compute, parts)


Rows = np.ndarray | LazyRows


def row_bytes(rows: Rows) -> int:
    return max(1, math.prod(rows.shape[1:]) * rows.dtype.itemsize)


def most_in_memory(rows: Rows) -> int:
    """How many of these rows may be in memory at once."""
    return max(1, MOST_BYTES_IN_MEMORY // row_bytes(rows))


def held(rows: Rows) -> Rows:
    """``rows`` in memory if they are few enough, and otherwise as they are."""
    return np.asarray(rows) if len(rows) <= most_in_memory(rows) else rows


def lazy(rows: Rows) -> LazyRows:
    if isinstance(rows, LazyRows):
        return rows
    return LazyRows(rows.shape, rows.dtype, rows.__getitem__)


def blocks(rows: Rows) -> Iterator[np.ndarray]:
    """All the rows, in order, a few megabytes at a time."""
    return lazy(rows).blocks(np.arange(len(rows)))


def block_count(rows: Rows) -> int:
    return math.ceil(len(rows) / lazy(rows).block_rows)


def take_rows(rows: Rows, positions: np.ndarray) -> LazyRows:
    """``rows[positions]``, without reading anything yet."""
    shape = (len(positions), *rows.shape[1:])
    return LazyRows(shape, rows.dtype, lambda at: rows[positions[at]], lazy(rows).work_bytes)


def map_rows(
    function: Callable[[np.ndarray, np.ndarray], np.ndarray],
    rows: Rows,
    row_shape: tuple[int, ...],
    dtype: DTypeLike = np.float32,
) -> LazyRows:
    """The rows ``function(block, positions)``, each of ``row_shape``, without computing any yet."""
    shape = (len(rows), *row_shape)
    return LazyRows(shape, dtype, lambda at: function(rows[at], at), lazy(rows).work_bytes)


def concat_rows(parts: list[Rows]) -> LazyRows:
    """The rows of all ``parts`` end to end, without reading anything yet."""
    ends = np.cumsum([len(part) for part in parts])
    row_shape, dtype = parts[0].shape[1:], np.result_type(*(part.dtype for part in parts))

    def compute(positions: np.ndarray) -> np.ndarray:
        out = np.empty((len(positions), *row_shape), dtype)
        owner = np.searchsorted(ends, positions, side="right")
        for i in np.unique(owner):
            out[owner == i] = parts[i][positions[owner == i] - ends[i] + len(parts[i])]
        return out

    work_bytes = max(lazy(part).work_bytes for part in parts)
    return LazyRows((ends[-1], *row_shape), dtype, compute, work_bytes)
