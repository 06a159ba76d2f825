"""Give each window of shaft probes the amplification of 2X that its whole recording shows."""

import numpy as np

from rotorkit.data.channels import Channels
from rotorkit.data.recordings import Recordings
from rotorkit.dsp.resonance import PIECE_REVOLUTIONS, log_amplification
from rotorkit.recipe.whole_recordings import RowsT, with_columns

_MOST_REVOLUTIONS = 8 * PIECE_REVOLUTIONS


def with_amplification(rows: RowsT) -> RowsT:
    """``rows`` with the column ``amplification_2x``, which is NaN where no resonance shows."""
    if "amplification_2x" in rows.meta or not _probes(rows.channels):
        return rows
    return with_columns(rows, _column)


def _probes(channels: Channels) -> list[int]:
    return [at for at, channel in enumerate(channels) if channel.quantity == "displacement"]


def _column(recordings: Recordings, row: int) -> dict[str, float]:
    meta, found = recordings.meta.row(row), np.nan
    if meta["rpm"] > 0:
        samples_per_rev = 60 * meta["rate_hz"] / meta["rpm"]
        stop = min(meta["samples"], int(_MOST_REVOLUTIONS * samples_per_rev))
        signal = recordings.read(row, 0, stop)[_probes(recordings.channels)]
        found = np.exp(log_amplification(signal, samples_per_rev))
    return {"amplification_2x": float(found)}
