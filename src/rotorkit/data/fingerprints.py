"""The fingerprints of recordings, which outlast their signals in later files and in models.

They stand in a table with a ``recording`` and a ``fingerprint`` column. A cell holds the landmarks
of each piece of each channel (see ``dsp.fingerprint``) in Base64, with spaces between the pieces.
The outline of a smooth channel (see ``dsp.outline``) stands among them, after a tilde.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable

import numpy as np

from rotorkit.data.table import Table
from rotorkit.dsp.fingerprint import LANDMARK, MOST_SAMPLES, Named, fingerprints, shared
from rotorkit.dsp.outline import OUTLINE, outlines, rounded_copies
from rotorkit.parallel import thread_map


def fingerprinted(meta: Table, read: Callable[[int, int, int], np.ndarray]) -> Table:
    """The fingerprints of the recordings ``meta``, whose samples are ``read(row, start, stop)``.

    An augmented copy is left out if its original is there.
    """
    measured = set(meta["recording"][meta["synthetic"] == ""])
    rows = [
        row
        for row, recording in enumerate(meta["recording"].tolist())
        if not (meta["synthetic"][row] and recording in measured)
    ]

    def encoded(row: int) -> list[bytes]:
        length, first, own = int(meta["samples"][row]), int(meta["start"][row]), []
        size = -(-length // -(-length // MOST_SAMPLES))
        for start in range(0, length, size):
            signal = read(row, start, min(start + size, length))
            smooth = {} if start else outlines(signal, first)
            for channel, landmarks in enumerate(fingerprints(signal, first + start)):
                own.append(b64encode(landmarks.tobytes()))
                if channel in smooth:
                    own.append(b"~" + b64encode(smooth[channel].tobytes()))
        return own

    pieces: dict[str, list[bytes]] = {}
    for row, own in zip(rows, thread_map(encoded, rows), strict=True):
        pieces.setdefault(meta["recording"][row], []).extend(own)
    cells = [b" ".join(own).decode() for own in pieces.values()]
    return Table({"recording": [*pieces], "fingerprint": np.array(cells, object)})


def cells_of(fingerprints: Table) -> dict[str, str]:
    """All that the table holds of each recording, in one cell."""
    found: dict[str, dict[str, None]] = {}
    if "fingerprint" in fingerprints:
        for recording, cell in zip(
            fingerprints["recording"], fingerprints["fingerprint"], strict=True
        ):
            found.setdefault(recording, {}).update(dict.fromkeys(cell.split()))
    return {recording: " ".join(pieces) for recording, pieces in sorted(found.items())}


def copies(ours: dict[str, str], theirs: dict[str, str]) -> list[tuple[str, str, int]]:
    """Each ``(a, b, shift)`` such that sample n of our recording a is n + shift of their b."""
    landmarks, smooth = own = _decoded(ours)
    other_landmarks, other_smooth = own if theirs is ours else _decoded(theirs)
    return sorted({*shared(landmarks, other_landmarks), *rounded_copies(smooth, other_smooth)})


def _decoded(cells: dict[str, str]) -> tuple[Named, Named]:
    """The landmarks of each piece, and the outlines."""
    landmarks, smooth = [], []
    for recording, cell in cells.items():
        for piece in cell.split():
            if piece.startswith("~"):
                smooth.append((recording, np.frombuffer(b64decode(piece[1:]), OUTLINE)))
            else:
                landmarks.append((recording, np.frombuffer(b64decode(piece), LANDMARK)))
    return landmarks, smooth
