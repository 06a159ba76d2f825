"""Load rotorkit's HDF5 files. Arrays stay on disk until their rows are asked for."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from rotorkit.data.model import Document, Model
from rotorkit.data.recordings import Recordings, recording_meta
from rotorkit.data.rows import LazyRows
from rotorkit.data.samples import SAMPLE_KINDS, Samples
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError
from rotorkit.io import layout
from rotorkit.io.integrity import checked_shapes
from rotorkit.io.scratch import needing_temporary_space

FORMAT = "rotorkit"
FORMAT_VERSION = 1
ROW_KINDS = ("recordings", *SAMPLE_KINDS)
DOCUMENT_KINDS = ("result", "predictions", "diagnoses", "search")

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_DAMAGE = (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError, OverflowError)

Container = Recordings | Samples | Model | Document


def has_signature(path: str | os.PathLike[str]) -> bool:
    """Whether the file starts as rotorkit's files do. MATLAB's HDF5 files start with text."""
    with Path(path).open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


def load(source: str | os.PathLike[str] | IO[bytes], *kinds: str) -> Any:
    """Open a file, or a stream such as a pipe, and return its container.

    If ``kinds`` are given (``recordings``, ``model``, ...), a file of another kind is refused.
    """
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "standard input"
    handle = _Handle(source, name)
    with handle.reading() as file:
        if "format" in file.attrs:
            handle.check()
        if file.attrs.get("format") != FORMAT:
            raise RotorkitError(f"{name}: is HDF5, but rotorkit did not write it")
        if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
            raise RotorkitError(
                f"{name}: has format version {version}, and this rotorkit reads up to "
                f"{FORMAT_VERSION}; upgrade rotorkit"
            )
        kind = file.attrs["kind"]
        if kinds and kind not in kinds:
            raise RotorkitError(f"{name}: is a {kind} file; give a {' or '.join(kinds)} file here")
        history = tuple(map(dict, layout.read_json(file, "history")))
        return replace(_read(handle, file, kind), history=history, path=name)


class _Handle:
    """An open HDF5 file, which closes when the last container that reads from it is gone."""

    def __init__(self, source: str | os.PathLike[str] | IO[bytes], name: str) -> None:
        self.name = name
        self.shapes: dict[str, tuple[int, ...]] = {}  # of every dataset, once it is checked
        try:
            place = _seekable(source)
        except OSError as error:
            raise RotorkitError(f"{name}: cannot be read ({error.strerror})") from error
        self._place = place
        if isinstance(place, Path):
            size, signed = place.stat().st_size, has_signature(place)
        else:
            size = place.tell()
            place.seek(0)
            signed = place.read(len(_SIGNATURE)) == _SIGNATURE
        if not size:
            cause = "make it again" if isinstance(place, Path) else "did an earlier command fail?"
            raise RotorkitError(f"{name}: is empty; {cause}")
        if not signed:
            raise RotorkitError(
                f"{name}: is not a rotorkit file; convert raw data with `import`, and give "
                "`evaluate` or `predict` the option -o for a file of theirs"
            )
        try:
            self.file = h5py.File(place, "r", locking=False)
        except _DAMAGE as error:
            raise self._damaged(error) from error
        weakref.finalize(self, _close, self.file, place)

    def _damaged(self, error: Exception) -> RotorkitError:
        cause = "truncated" if "truncated" in str(error) else f"damaged ({error})"
        return RotorkitError(f"{self.name}: is {cause}; make or copy it again")

    def check(self) -> None:
        place = self._place
        with place.open("rb") if isinstance(place, Path) else nullcontext(place) as raw:
            self.shapes = checked_shapes(self.file, raw, self.name)

    @contextmanager
    def reading(self) -> Iterator[h5py.File]:
        try:
            yield self.file
        except _DAMAGE as error:
            raise self._damaged(error) from error


def _close(file: h5py.File, place: Path | IO[bytes]) -> None:
    file.close()
    if not isinstance(place, Path):
        place.close()


def _seekable(source: str | os.PathLike[str] | IO[bytes]) -> Path | IO[bytes]:
    """HDF5 needs to seek, so anything but a regular file is spooled to a nameless one."""
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as stream:
            return Path(source) if Path(source).is_file() else _seekable(stream)
    spool = tempfile.TemporaryFile()  # noqa: SIM115 - the handle closes it
    with needing_temporary_space():
        shutil.copyfileobj(source, spool, 1 << 20)
        spool.flush()
    return spool


def _read(handle: _Handle, file: h5py.File, kind: str) -> Container:
    if kind == "recordings":
        return _read_recordings(handle, file)
    if kind in SAMPLE_KINDS:
        return _read_samples(handle, file, kind)
    if kind == "model":
        return layout.read_model(file)
    if kind not in DOCUMENT_KINDS:
        raise ValueError(f"no kind named {kind!r}")
    return Document(
        kind=kind,
        content=dict(layout.read_json(file, "content")),
        arrays=layout.read_arrays(file["arrays"]),
        seen=layout.read_table(file["seen"]),
    )


def _read_meta(file: h5py.File) -> Table:
    meta = layout.read_table(file["meta"])
    for name, example in recording_meta(np.empty((1, 0)), 1.0, recording="-").items():
        if meta[name].ndim != 1 or isinstance(example, str) != (meta[name].dtype == object):
            raise TypeError(f"column {name} has the wrong type")
    if not len(meta) or not (meta["rate_hz"] > 0).all():
        raise ValueError("no rows, or a row without a rate")
    return meta


def _read_recordings(handle: _Handle, file: h5py.File) -> Recordings:
    meta, channels, signals = _read_meta(file), layout.read_channels(file), file["signals"]
    shapes = [handle.shapes[f"signals/{row}"] for row in range(len(signals))]
    if shapes != [(len(channels), samples) for samples in meta["samples"].tolist()]:
        raise ValueError("signals and metadata differ in number or shape")

    # Opening a dataset costs as much as reading a megabyte of it.
    dataset = lru_cache(maxsize=8)(lambda row: signals[str(row)])

    def read(row: int, start: int, stop: int) -> np.ndarray:
        with handle.reading():
            return np.asarray(dataset(row)[:, start:stop], np.float32)

    return Recordings(channels=channels, meta=meta, read=read)


def _read_samples(handle: _Handle, file: h5py.File, kind: str) -> Samples:
    meta, x = _read_meta(file), file["x"]
    if len(x) != len(meta) or x.ndim != {"features": 2, "windows": 3, "scalograms": 4}[kind]:
        raise ValueError("the array and its metadata differ in shape")
    channels, recipe = layout.read_channels(file), layout.read_recipe(file)
    axes = layout.read_arrays(file["axes"])
    columns = axes["feature"] if kind == "features" else channels
    if len(columns) != x.shape[1] or x.dtype.kind != "f" or not recipe:
        raise ValueError("the array does not fit its channels, names or recipe")

    def read(positions: np.ndarray) -> np.ndarray:
        runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
        with handle.reading():
            parts = [x[run[0] : run[-1] + 1] for run in runs]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    rows = LazyRows(x.shape, x.dtype, read)
    return Samples(kind=kind, x=rows, meta=meta, channels=channels, recipe=recipe, axes=axes)
