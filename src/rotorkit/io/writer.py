"""Save containers as HDF5, a block at a time, to a path or a stream."""

import errno
import math
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import h5py
import numpy as np

from rotorkit.data.history import to_json
from rotorkit.data.model import Model
from rotorkit.data.recordings import Recordings, RecordingStream
from rotorkit.data.rows import BLOCK_BYTES, block_count, blocks
from rotorkit.data.samples import Samples
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError
from rotorkit.feedback import track
from rotorkit.io import layout
from rotorkit.io.atomic import replacing
from rotorkit.io.store import FORMAT, FORMAT_VERSION, Container

Savable = Container | RecordingStream
Reader = Callable[[int, int], np.ndarray]


def save(item: Savable, destination: str | os.PathLike[str] | IO[bytes]) -> None:
    """Write a container to a path, which it replaces only once complete, or to a stream."""
    if isinstance(destination, str | os.PathLike):
        with replacing(destination) as part:
            write(item, part)
        return
    with tempfile.TemporaryFile(buffering=0) as spool:  # HDF5 needs to seek
        _write(item, spool, Path(tempfile.gettempdir()))
        spool.seek(0)
        shutil.copyfileobj(spool, destination, 1 << 20)
    destination.flush()


def write(item: Savable, path: Path) -> None:
    """Write a container straight to ``path``, which should come from ``atomic.replacing``."""
    with path.open("w+b", buffering=0) as stream:
        _write(item, stream, path.parent)


def _write(item: Savable, stream: IO[bytes], folder: Path) -> None:
    needed, free = _data_bytes(item), shutil.disk_usage(folder).free
    if needed > free:
        raise RotorkitError(
            f"the output needs {needed / 1e9:.3g} GB, and {folder} has {free / 1e9:.3g} GB free; "
            "select fewer rows, or write to another disk"
        )
    guarded = _Guarded(stream)
    with h5py.File(guarded, "w") as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, kind=item.kind)
        file.attrs["recipe"] = "[]"
        for _ in _write_parts(file, item):
            guarded.check()
        file.attrs["history"] = to_json(item.history)
    guarded.check()


class _Guarded:
    """A file that keeps a failed write from HDF5, which can crash on one, until ``check``."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._error: OSError | None = None
        self.read, self.seek, self.tell = stream.read, stream.seek, stream.tell
        self.flush = stream.flush

    def write(self, data: memoryview) -> None:
        rest = memoryview(data).cast("B")
        try:
            while len(rest) and not self._error:
                rest = rest[self._stream.write(rest) :]
        except OSError as error:
            self._error = OSError(error.errno or errno.EIO, error.strerror)

    def truncate(self, size: int) -> None:
        with suppress(OSError):  # growing fails only where a write has failed already
            self._stream.truncate(size)

    def check(self) -> None:
        if self._error:
            raise self._error


def _data_bytes(item: Savable) -> int:
    if isinstance(item, Samples):
        return math.prod(item.x.shape) * item.x.dtype.itemsize
    if isinstance(item, Recordings):
        return 4 * len(item.channels) * int(item.meta["samples"].sum())
    return item.data_bytes if isinstance(item, RecordingStream) else 0


def _write_parts(file: h5py.File, item: Savable) -> Iterator[None]:
    """Write the container, pausing after each block."""
    if isinstance(item, Recordings | RecordingStream):
        yield from _write_recordings(file, item)
    elif isinstance(item, Samples):
        yield from _write_samples(file, item)
    elif isinstance(item, Model):
        layout.write_model(file, item)
    else:
        file.attrs["content"] = to_json(item.content)
        layout.write_arrays(file, "arrays", item.arrays)
        layout.write_table(file, "seen", item.seen)


def _signals(item: Recordings | RecordingStream) -> Iterator[tuple[dict, Reader]]:
    if isinstance(item, Recordings):
        return ((item.meta.row(row), partial(item.signal, row)) for row in range(len(item)))
    return ((one.meta, partial(_slice, one.signal)) for one in item.items)


def _slice(signal: np.ndarray, start: int, stop: int) -> np.ndarray:
    return signal[:, start:stop]


def _write_recordings(file: h5py.File, item: Recordings | RecordingStream) -> Iterator[None]:
    group, rows = file.create_group("signals"), list[dict]()
    width = len(item.channels)
    step = 4 * BLOCK_BYTES // width
    count = len(item) if isinstance(item, Recordings) else item.count
    for meta, read in track(_signals(item), "recordings", count):
        length = meta["samples"]
        signal = group.create_dataset(str(len(rows)), (width, length), np.float32)
        for start in range(0, length, step):
            stop = min(start + step, length)
            signal[:, start:stop] = read(start, stop)
            yield
        rows.append(meta)
    if not rows:
        raise RotorkitError("there are no recordings to write")
    layout.write_channels(file, item.channels)
    layout.write_table(file, "meta", Table.from_rows(rows))


def _write_samples(file: h5py.File, item: Samples) -> Iterator[None]:
    x, filled = file.create_dataset("x", item.x.shape, item.x.dtype), 0
    for block in track(blocks(item.x), item.kind, block_count(item.x)):
        x[filled : filled + len(block)] = block
        filled += len(block)
        yield
    layout.write_channels(file, item.channels)
    layout.write_recipe(file, item.recipe)
    layout.write_table(file, "meta", item.meta)
    layout.write_arrays(file, "axes", item.axes)
