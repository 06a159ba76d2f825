"""The fingerprints of recordings, which outlast their signals in later files and in models.

They stand in a table with a ``recording`` and a ``fingerprint`` column. A cell holds the landmarks
of each piece of each channel (see ``dsp.fingerprint``) in Base64, with spaces between the pieces.
The outline of a smooth channel (see ``dsp.outline``) stands among them, after a tilde.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable

import numpy as np

from rotorkit.data.table import Table
from rotorkit.dsp.fingerprint import LANDMARK, MOST_SAMPLES, fingerprint, shared
from rotorkit.dsp.outline import OUTLINE, outline, rounded_copies


def fingerprinted(meta: Table, read: Callable[[int, int, int], np.ndarray]) -> Table:
    """The fingerprints of the recordings ``meta``, whose samples are ``read(row, start, stop)``.

    An augmented copy is left out if its original is there.
    """
    measured = set(meta["recording"][meta["synthetic"] == ""])
    pieces: dict[str, list[bytes]] = {}
    for row, recording in enumerate(meta["recording"].tolist()):
        if meta["synthetic"][row] and recording in measured:
            continue
        length, first = int(meta["samples"][row]), int(meta["start"][row])
        size = -(-length // -(-length // MOST_SAMPLES))
        for start in range(0, length, size):
            for channel in read(row, start, min(start + size, length)):
                landmarks = fingerprint(channel, first + start)
                pieces.setdefault(recording, []).append(b64encode(landmarks.tobytes()))
                if not start and len(smooth := outline(channel, first)):
                    pieces[recording].append(b"~" + b64encode(smooth.tobytes()))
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
    found: set[tuple[str, str, int]] = set()
    for match, kind in ((shared, LANDMARK), (rounded_copies, OUTLINE)):
        pieces = _decoded(ours, kind)
        found.update(match(pieces, pieces if theirs is ours else _decoded(theirs, kind)))
    return sorted(found)


def _decoded(cells: dict[str, str], kind: np.dtype) -> list[tuple[str, np.ndarray]]:
    return [
        (recording, np.frombuffer(b64decode(piece.removeprefix("~")), kind))
        for recording, cell in cells.items()
        for piece in cell.split()
        if piece.startswith("~") == (kind is OUTLINE)
    ]
