"""Bare arrays, whose rows may be samples, channels or recordings."""

import numpy as np

from rotorkit.ingest.readers.reading import Reading, Series, Unreadable

MOST_CHANNELS = 64
NOT_SAMPLES = ("label", "class", "target", "id", "index", "rpm")  # beside a recording in a row


def matrix_readings(
    matrix: np.ndarray, rows: str | None, how: str, rate_hz: float | None = None
) -> list[Reading]:
    """The readings in an unnamed array of (time,), (time, channels) or (channels, time).

    With ``rows`` set to recordings, it is (recordings, time) or (recordings, channels, time).
    """
    if rows == "recordings":
        return [
            Reading(matrix_series(row, "", None, rate_hz), how, part=str(number))
            for number, row in enumerate(np.atleast_2d(matrix), 1)
        ]
    if how.startswith(("text", "Parquet")) and len(matrix) > 1 and not rows:
        raise _which_way(matrix.shape)
    return [Reading(matrix_series(matrix, "", rows, rate_hz), how)]


def matrix_series(
    array: np.ndarray, name: str, rows: str | None, rate_hz: float | None
) -> list[Series]:
    """One series for each channel of ``array``. Time is its longer axis unless ``rows`` says."""
    if array.dtype.kind == "c":
        raise Unreadable("holds complex numbers, as a spectrum does; export the time waveform")
    if array.dtype.kind not in "fiub":
        raise Unreadable(f"holds {array.dtype} values, not numbers; save a plain array")
    array = np.atleast_1d(array.squeeze())
    if array.ndim == 1:
        return [Series(array, name, rate_hz=rate_hz)]
    if array.ndim > 2 or (min(array.shape) > MOST_CHANNELS and not rows):
        raise _which_way(array.shape)
    by_rows = rows == "channels" or (not rows and len(array) < array.shape[1])
    return [
        Series(values, name and f"{name}{number}", rate_hz=rate_hz)
        for number, values in enumerate(array if by_rows else array.T, 1)
    ]


def _which_way(shape: tuple[int, ...]) -> Unreadable:
    return Unreadable(
        f"holds {' by '.join(map(str, shape))} numbers; say what each row is with "
        "`rows=recordings`, `rows=channels` or `rows=samples`"
    )
