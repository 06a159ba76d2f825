"""Keep computed rows, so that work which passes over them many times computes them once."""

import errno
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np

from rotorkit.data.rows import LazyRows, Rows, blocks, held
from rotorkit.errors import RotorkitError

NO_SPACE = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@contextmanager
def needing_temporary_space() -> Iterator[None]:
    """Name the temporary folder if it fills, since that is seldom the output's disk."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_SPACE:
            raise
        raise RotorkitError(
            f"{tempfile.gettempdir()}: the temporary folder cannot be written ({error.strerror}); "
            "free some space, or set TMPDIR to another folder"
        ) from error


def kept(rows: Rows) -> Rows:
    """``rows`` in memory if they are small, and otherwise in a nameless temporary file."""
    if isinstance(rows := held(rows), np.ndarray):
        return rows
    file, lock = tempfile.TemporaryFile(), Lock()  # noqa: SIM115 - closed with the rows
    with needing_temporary_space():
        for block in blocks(rows):
            file.write(np.ascontiguousarray(block, rows.dtype).data)
        file.flush()

    def read(positions: np.ndarray) -> np.ndarray:
        out = np.empty((len(positions), *rows.shape[1:]), rows.dtype)
        with lock:
            for position, row in zip(positions.tolist(), out, strict=True):
                file.seek(position * row.nbytes)
                file.readinto(row.data)
        return out

    spooled = LazyRows(rows.shape, rows.dtype, read)
    weakref.finalize(read, file.close)
    return spooled
