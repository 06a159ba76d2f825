"""Write beside the destination, then rename, so that a half-written file never has its name."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rotorkit.errors import RotorkitError


def _sweep(destination: Path) -> None:
    """Remove what killed writers of ``destination`` left. A live writer holds its lock."""
    for lock in destination.parent.glob(f".{glob.escape(destination.name)}.*.part.lock"):
        with suppress(Timeout, OSError), FileLock(lock, blocking=False):
            lock.with_suffix("").unlink(missing_ok=True)
            lock.unlink(missing_ok=True)


@contextmanager
def replacing(destination: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces ``destination`` if the block ends without an error."""
    target = Path(destination).resolve()
    if target.exists() and not target.is_file():
        raise RotorkitError(f"{destination}: is not a regular file; name a file to write")
    if not target.parent.is_dir():
        raise RotorkitError(f"{destination}: its folder does not exist; create it first")
    part = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
    lock = Path(f"{part}.lock")
    try:
        _sweep(target)
        with FileLock(lock):
            yield part
            with part.open("rb+") as written:
                os.fsync(written.fileno())
            part.replace(target)
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(part)):
            raise  # about some other file
        cause = os.strerror(error.errno) if error.errno else error
        raise RotorkitError(
            f"{destination}: cannot be written ({cause}); free some space or choose another folder"
        ) from error
    finally:
        for leftover in (part, lock):
            with suppress(OSError):
                leftover.unlink()
