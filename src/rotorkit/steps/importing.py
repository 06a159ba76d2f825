"""``import``: files and arrays to recordings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rotorkit.data.recordings import Recordings, RecordingStream
from rotorkit.ingest.batch import gather, import_array, import_each
from rotorkit.ingest.listing import list_files
from rotorkit.ingest.options import Files, ImportOptions, as_keywords


@as_keywords(ImportOptions)
def import_files(files: Files, options: ImportOptions) -> Recordings:
    """Import files or folders into memory, measuring each one's speed and quality.

    Example: ``import_files("rig", pattern="{label}_{rpm}.csv", rate=25600, unit="g")``
    """
    return stream_files(files, **options.given()).collect()


@as_keywords(ImportOptions)
def stream_files(files: Files, options: ImportOptions) -> RecordingStream:
    """As ``import_files``, but a few files at a time, to be passed to ``save``."""
    found, options = list_files(files, options)
    return gather(import_each(found, options), options, [path for path, _ in found])


def from_array(
    signal: ArrayLike,
    rate: float,
    *,
    label: str | Sequence[str] | None = None,
    rpm: float | Sequence[float] | None = None,
    group: str | Sequence[str] | None = None,
    bearing: str | Sequence[str] | None = None,
    **options: Any,
) -> Recordings:
    """Recordings from an array of (time,), (channels, time) or (recordings, channels, time).

    ``rate`` is in Hz, and ``options`` are those of ``import_files``. ``label``, ``rpm``, ``group``
    and ``bearing`` may hold one value for each recording, and ``rows="recordings"`` reads
    (recordings, time).

    Example: ``from_array(x, 25600, rpm=1750, unit="g", names=["x", "y"])``
    """
    stated: dict[str, Any] = {"label": label, "rpm": rpm, "group": group, "bearing": bearing}
    each: dict[str, Any] = {name: value for name, value in stated.items() if np.ndim(value)}
    options |= {name: value for name, value in stated.items() if name not in each}
    if np.ndim(signal) == 3:
        options.setdefault("rows", "recordings")
    shared = ImportOptions(rate=rate, **options)
    return gather(import_array(np.asarray(signal), shared, each), shared).collect()
