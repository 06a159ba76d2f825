"""Write beside the destination, then rename, so that a half-written file never has its name."""

import os
import shutil
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rotorkit.errors import RotorkitError
from rotorkit.io.handle import let_go
from rotorkit.io.interrupts import uninterrupted
from rotorkit.io.scratch import NO_SPACE

_MARK = ".rotorkit-"


def check_writable(destination: str | os.PathLike[str]) -> None:
    """Refuse a path that could not be written, so that no work is spent on it."""
    target = Path(os.path.realpath(destination))
    if target.exists() and not target.is_file():
        raise RotorkitError(f"{destination}: is not a regular file; name a file to write")
    if not target.parent.is_dir():
        raise RotorkitError(f"{destination}: its folder does not exist; create it first")
    if not os.access(target.parent, os.W_OK):
        raise RotorkitError(f"{destination}: its folder is read-only; choose another folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise RotorkitError(f"{destination}: is read-only; choose another name, or delete it first")
    if os.name == "nt" and target.exists():
        let_go(target)
        try:
            _replace(target, target)  # which Windows refuses while the file is open
        except PermissionError as error:
            raise RotorkitError(
                f"{destination}: is open in another program; close it, or choose another name"
            ) from error


def _replace(part: Path, target: Path) -> None:
    """On Windows, virus scanners and indexers hold a new file for a moment."""
    for _ in range(10 * (os.name == "nt")):
        with suppress(PermissionError):
            part.replace(target)
            return
        time.sleep(0.1)
    part.replace(target)


def check_room(folder: Path, needed_bytes: int, remedy: str) -> None:
    """Refuse work whose output would fill the disk."""
    if needed_bytes > (free := shutil.disk_usage(folder).free):
        raise RotorkitError(
            f"the output needs {needed_bytes / 1e9:.3g} GB, and {folder} has {free / 1e9:.3g} GB "
            f"free; {remedy}, or write to another disk"
        )


@contextmanager
def workplace(beside: Path, mode: int = 0o777) -> Iterator[Path]:
    """A hidden folder that goes with the block or, after a kill, with the next for this path.

    A live process holds a lock beside its folder, which tells it from an abandoned one.
    """
    from filelock import FileLock

    stem = f"{_MARK}{zlib.crc32(os.fsencode(beside.name)):08x}"  # the name itself may be too long
    sweep(beside.parent, stem)
    folder = beside.with_name(f"{stem}-{os.urandom(4).hex()}")
    try:
        with FileLock(f"{folder}.lock"):
            folder.mkdir(mode)
            yield folder
    finally:
        _remove(folder)


def sweep(parent: Path, stem: str = f"{_MARK}????????") -> None:
    """Remove the workplaces that killed processes left in ``parent``."""
    from filelock import FileLock, Timeout

    for left in parent.glob(f"{stem}-????????"):
        with suppress(Timeout, OSError):
            with FileLock(f"{left}.lock", blocking=False):
                pass
            _remove(left)


@uninterrupted()
def _remove(folder: Path) -> None:
    with suppress(OSError):
        Path(f"{folder}.lock").unlink()
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing_all(destinations: Sequence[str | os.PathLike[str]]) -> Iterator[list[Path]]:
    """Yield a temporary path for each destination. None is replaced until all are written."""
    for destination in destinations:
        check_writable(destination)
    targets = [Path(os.path.realpath(destination)) for destination in destinations]
    try:
        with ExitStack() as stack:
            firsts = {target.parent: target for target in reversed(targets)}
            folders = {parent: stack.enter_context(workplace(t)) for parent, t in firsts.items()}
            parts = [folders[target.parent] / f"{i}.part" for i, target in enumerate(targets)]
            yield parts
            for part, target in zip(parts, targets, strict=True):
                with part.open("rb+") as written:
                    os.fsync(written.fileno())
                with suppress(OSError):  # a private file stays private
                    shutil.copymode(target, part)
            with uninterrupted():
                for part, target in zip(parts, targets, strict=True):
                    _replace(part, target)
    except OSError as error:
        if error.filename and _MARK not in str(error.filename):
            raise  # about some other file
        cause = os.strerror(error.errno) if error.errno else error
        named = ", ".join(map(str, destinations[:2])) + ", ..." * (len(destinations) > 2)
        if error.errno in NO_SPACE:
            remedy = "free some space or choose another folder"
        else:
            remedy = "close any program that has it open, or choose another name or folder"
        raise RotorkitError(f"{named}: cannot be written ({cause}); {remedy}") from error


@contextmanager
def replacing(destination: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces ``destination`` if the block ends without an error."""
    with replacing_all([destination]) as (part,):
        yield part
