"""One recording as a WAV file of 32-bit floats, in its own units: nothing is scaled or clipped."""

import struct
from typing import IO

import numpy as np

from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import blocks
from rotorkit.errors import RotorkitError
from rotorkit.io.exporters.contents import time_first

MOST_BYTES = 2**32 - 64
_IEEE_FLOAT = 3


def check(recordings: Recordings) -> None:
    """Refuse recordings that the format's 32-bit sizes cannot describe."""
    frame, meta = 4 * len(recordings.channels), recordings.meta
    if frame * max(meta["samples"].max(), meta["rate_hz"].max()) > MOST_BYTES:
        raise RotorkitError(
            f"{recordings.where}: a recording is over 4 GB, the limit of WAV; export to .npz"
        )


def write(recordings: Recordings, row: int, stream: IO[bytes]) -> None:
    signal = time_first(recordings, row)
    frames, width = signal.shape
    rate, frame = max(1, round(recordings.meta["rate_hz"][row])), 4 * width
    chunks = (
        struct.pack(
            "<4sIHHIIHHH", b"fmt ", 18, _IEEE_FLOAT, width, rate, rate * frame, frame, 32, 0
        )
        + struct.pack("<4sII", b"fact", 4, frames)
        + struct.pack("<4sI", b"data", frames * frame)
    )
    stream.write(struct.pack("<4sI4s", b"RIFF", 4 + len(chunks) + frames * frame, b"WAVE") + chunks)
    for block in blocks(signal):
        stream.write(np.ascontiguousarray(block, "<f4").data)
