"""Takes on their way to a file, in a form that survives a kill.

The folder ``NAME.h5.unfinished`` holds ``N.json`` and ``N.f32`` for each take: its metadata, and
little-endian float32 samples with the channels interleaved. Making the folder claims the name.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from rotorkit.data.history import to_json
from rotorkit.errors import RotorkitError
from rotorkit.io.atomic import replacing, sweep

SUFFIX = ".unfinished"
_SYNC_S = 2  # a kill loses nothing that was written, and a power cut at most this much


@dataclass(frozen=True)
class RawTake:
    """The samples of one take on disk. Slice it as ``take[:, start:stop]``."""

    path: Path
    header: dict[str, Any]

    @property
    def shape(self) -> tuple[int, int]:
        width = len(self.header["channels"])
        return width, self.path.stat().st_size // (4 * width)

    def __getitem__(self, index: tuple[slice, slice]) -> np.ndarray:
        width, length = self.shape
        start, stop, _ = index[1].indices(length)
        values = np.fromfile(self.path, "<f4", (stop - start) * width, offset=4 * start * width)
        return np.ascontiguousarray(values.reshape(-1, width).T[index[0]])


@dataclass(frozen=True)
class Spool:
    folder: Path

    @classmethod
    def claim(cls, output: Path, numbered: bool) -> "Spool":
        """A new spool for ``output`` or, if ``numbered``, for the first free name like it."""
        for name in _names_like(output) if numbered else [output]:
            with suppress(FileExistsError):
                if not os.path.lexists(name):
                    folder = name.with_name(name.name + SUFFIX)
                    folder.mkdir()
                    return cls(folder)
        taken = output if os.path.lexists(output) else f"{output}{SUFFIX}"
        raise RotorkitError(
            f"{taken}: exists, and takes are never overwritten; choose another name"
        )

    def destination(self) -> Path:
        """The name that was claimed, or a numbered one if another program has since taken it."""
        wanted = self.folder.with_name(self.folder.name.removesuffix(SUFFIX))
        return next(name for name in _names_like(wanted) if not os.path.lexists(name))

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other processes out. The folder goes afterwards, unless it still holds samples."""
        try:
            with FileLock(self.folder / "lock", blocking=False):
                yield
        except Timeout as error:
            raise RotorkitError(f"{self.folder}: is still being recorded; let it finish") from error
        finally:
            self.remove_if_empty()

    def remove_if_empty(self) -> None:
        if self.abandoned() and not any(path.stat().st_size for path in self.folder.glob("*.f32")):
            with suppress(OSError):
                sweep(self.folder)
                for pattern in ("[0-9]*.f32", "[0-9]*.json"):
                    for path in self.folder.glob(pattern):
                        path.unlink()
                if {path.name for path in self.folder.iterdir()} == {"lock"}:
                    (self.folder / "lock").unlink()  # until then it marks the folder as ours
                self.folder.rmdir()

    def abandoned(self) -> bool:
        with suppress(Timeout, OSError), FileLock(self.folder / "lock", blocking=False):
            return True
        return False

    def describe(self, number: int, header: dict[str, Any]) -> None:
        with replacing(self.folder / f"{number}.json") as part:
            part.write_text(to_json(header), encoding="utf-8")

    def fill(self, number: int, blocks: Iterable[np.ndarray]) -> None:
        """Hand each block to the operating system before asking for the next."""
        with (self.folder / f"{number}.f32").open("xb") as file:
            synced = time.monotonic()
            for block in blocks:
                file.write(np.ascontiguousarray(block.T, "<f4").data)
                file.flush()
                if time.monotonic() - synced > _SYNC_S:
                    os.fsync(file.fileno())
                    synced = time.monotonic()

    def takes(self) -> list[RawTake]:
        """Those that hold any samples, in order."""
        takes = []
        for path in sorted(self.folder.glob("*.f32"), key=lambda p: (len(p.name), p.name)):
            try:
                take = RawTake(path, json.loads(path.with_suffix(".json").read_bytes()))
                if take.shape[1]:
                    takes.append(take)
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise RotorkitError(
                    f"{path}: its .json file is missing or damaged; move both out of the folder "
                    "to recover the other takes"
                ) from error
        return takes

    def release(self) -> None:
        """Drop the samples, once they are safe elsewhere."""
        for path in self.folder.glob("*.f32"):
            path.unlink()


def abandoned_spools(folder: Path) -> list[Path]:
    """What killed captures have left in ``folder``. Those without any samples are removed."""
    for lock in folder.glob(f"*{SUFFIX}/lock"):
        Spool(lock.parent).remove_if_empty()
    found = sorted(path for path in folder.glob(f"*{SUFFIX}") if any(path.glob("*.f32")))
    return [path for path in found if Spool(path).abandoned()]


def _names_like(path: Path) -> Iterator[Path]:
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}-{number}")
