"""An HDF5 file that stays open while rows may still be read from it."""

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

import h5py

from rotorkit.errors import RotorkitError
from rotorkit.io.integrity import checked_shapes
from rotorkit.io.scratch import needing_temporary_space

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
#: What is left of it in any encoding, once a shell has treated the file as lines of text.
_AS_TEXT = re.compile(rb".{0,9}DF\r?\n\x1a\r?\n", re.DOTALL)
_HEAD_BYTES = 32
_DAMAGE = (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError, OverflowError)
_handles: "weakref.WeakSet[Handle]" = weakref.WeakSet()


def has_signature(path: str | os.PathLike[str]) -> bool:
    """Whether the file starts as rotorkit's do, even if garbled. MATLAB's start with text."""
    with Path(path).open("rb") as file:
        return _is_hdf5(file.read(_HEAD_BYTES))


def _is_hdf5(head: bytes) -> bool:
    return bool(_AS_TEXT.match(head.replace(b"\0", b"")))


def _dataset(file: h5py.File, name: str) -> h5py.Dataset:
    """``file[name]``, without asking each time what kind of object and of file this is."""
    return h5py.Dataset(h5py.h5d.open(file.id, name.encode()), readonly=True)


class Handle:
    """It closes on ``close()``, or when the last container that reads from it is gone."""

    def __init__(self, source: str | os.PathLike[str] | IO[bytes], name: str) -> None:
        self.name = name
        self.shapes: dict[str, tuple[int, ...]] = {}  # of every dataset, once it is checked
        self._opened = ExitStack()
        self.close = weakref.finalize(self, self._opened.close)
        try:
            self._open(_seekable(source))
        except OSError as error:
            raise RotorkitError(f"{name}: cannot be read ({error.strerror})") from error
        _handles.add(self)

    def _open(self, place: Path | IO[bytes]) -> None:
        self._place = place
        if not isinstance(place, Path):
            self._opened.enter_context(place)
        with self._raw() as raw:
            raw.seek(0)
            head = raw.read(_HEAD_BYTES)
        if not head:
            cause = "make it again" if isinstance(place, Path) else "did an earlier command fail?"
            raise RotorkitError(f"{self.name}: is empty; {cause}")
        if not _is_hdf5(head):
            raise RotorkitError(
                f"{self.name}: is not a rotorkit file; convert raw data with `import`, and give "
                "`evaluate` or `predict` the option -o for a file of theirs"
            )
        if not head.startswith(_SIGNATURE):
            raise RotorkitError(
                f"{self.name}: was passed on as text, which corrupts it. Windows PowerShell does "
                "that with | and >; make it again with -o, or use cmd.exe or PowerShell 7.4"
            )
        with self.reading():
            file = self.file = self._opened.enter_context(h5py.File(place, "r", locking=False))
        # Opening a dataset costs as much as reading a megabyte of it.
        self.dataset = lru_cache(maxsize=8)(partial(_dataset, file))

    def _raw(self) -> AbstractContextManager[IO[bytes]]:
        return self._place.open("rb") if isinstance(self._place, Path) else nullcontext(self._place)

    def check(self) -> None:
        with self._raw() as raw:
            self.shapes = checked_shapes(self.file, raw, self.name)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Put whatever HDF5 raises in this block into words."""
        if not self.close.alive:
            raise RotorkitError(f"{self.name}: has been closed; load it again")
        try:
            yield
        except _DAMAGE as error:
            cause = "truncated" if "truncated" in str(error) else f"damaged ({error})"
            raise RotorkitError(f"{self.name}: is {cause}; make or copy it again") from error

    def let_go(self, path: Path) -> None:
        """If ``path`` is this file, go on from a temporary copy of it."""
        if self.close.alive and self._place == path:
            with path.open("rb") as old:
                copy = _seekable(old)
            self._opened.close()
            self._open(copy)


def let_go(path: Path) -> None:
    """Let Windows replace ``path``. What was loaded from it keeps its contents, as elsewhere."""
    for handle in list(_handles):
        handle.let_go(path.resolve())


def _seekable(source: str | os.PathLike[str] | IO[bytes]) -> Path | IO[bytes]:
    """HDF5 needs to seek, so anything but a regular file is spooled to a nameless one."""
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as stream:
            return Path(source).resolve() if Path(source).is_file() else _seekable(stream)
    spool = tempfile.TemporaryFile()  # noqa: SIM115 - the handle closes it
    with needing_temporary_space():
        shutil.copyfileobj(source, spool, 1 << 20)
        spool.flush()
    return spool
