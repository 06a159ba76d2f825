"""``export``: hand a file's contents to other programs."""

import os
from pathlib import Path
from typing import IO

from rotorkit.data.machine_history import MachineHistory
from rotorkit.io.exporters.contents import takes_of
from rotorkit.io.exporters.files import write_files, write_stream
from rotorkit.io.store import Container


def export(
    item: Container | MachineHistory,
    destination: str | os.PathLike[str] | IO[bytes],
    *,
    meta: bool = False,
) -> list[Path]:
    """Write ``item`` as CSV, NPZ, MAT or WAV, by the suffix; a stream gets CSV.

    Rows carry a ``row_id``, by which ``evaluate`` matches a CSV of predictions to them. ``meta``
    writes only the rows' metadata, as CSV. Several recordings become numbered WAV files, with a
    manifest. Returns the paths written; each appears only once it is complete.
    """
    if isinstance(item, MachineHistory):
        item = takes_of(item)
    if isinstance(destination, str | os.PathLike):
        return write_files(item, Path(destination), meta)
    write_stream(item, destination, ".csv", meta)
    destination.flush()
    return []
