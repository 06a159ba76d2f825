"""Raw files named on the command line, or piped in."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from rotorkit.cli.options import STDIO
from rotorkit.data.recordings import Recording, RecordingStream
from rotorkit.io.atomic import workplace
from rotorkit.io.scratch import needing_temporary_space
from rotorkit.steps.importing import stream_files

_SPOOL_NAME = "standard input"


@contextmanager
def spooled(files: list[Path], has_manifest: bool) -> Iterator[list[Path]]:
    """``files``, with standard input saved to a file, since readers need to seek."""
    if STDIO not in files and (files or has_manifest or sys.stdin.isatty()):
        yield files
        return
    with workplace(Path(tempfile.gettempdir(), "stdin"), 0o700) as folder:
        spool = folder / _SPOOL_NAME
        with needing_temporary_space(), spool.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        empty = not files and not spool.stat().st_size
        yield [] if empty else [spool if path == STDIO else path for path in files or [STDIO]]


def raw_stream(paths: list[Path], importing: dict[str, Any]) -> RecordingStream:
    """The recordings in ``paths`` from ``spooled``, which do not name its temporary folder."""

    def named(item: Recording) -> Recording:
        _, spool, rest = item.meta["source"].partition(f"{os.sep}{_SPOOL_NAME}")
        return replace(item, meta=item.meta | {"source": _SPOOL_NAME + rest}) if spool else item

    stream = stream_files(paths, **importing)
    return replace(stream, items=map(named, stream.items))
