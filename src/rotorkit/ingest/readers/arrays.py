"""Bare arrays and named variables, as MAT, NPY and wide text files hold them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rotorkit.ingest.readers.reading import Reading, Series, Unreadable
from rotorkit.ingest.readers.timing import rate_from_step

MOST_CHANNELS = 64
_SHORTEST = 8  # a shorter vector beside the signal is a setting
#: In order of trust: some sets use "rate" for the shaft's speed, beside "sr".
_RATE_NAMES = (
    *("fs", "sr", "samplerate", "samplingrate", "samplingfrequency", "samplingfreq"),
    *("samplefrequency", "fsample", "ratehz", "fshz", "rate"),
)
_MATLAB_OBJECT = 0xDD000000  # a table or other object is stored as a reference that starts so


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
    if how.startswith("text") and len(matrix) > 1 and not rows:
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


def variable_readings(variables: Mapping[str, Any], rows: str | None, how: str) -> list[Reading]:
    """The readings in named variables, however deeply they are nested in structs and cells."""
    leaves = dict(_leaves(variables, ""))
    settings = {
        re.sub(r"[\W_]", "", name.rpartition(".")[2]).lower(): float(value.real.item())
        for name, value in leaves.items()
        if value.size == 1 and 0 < value.real.item() < np.inf
    }
    rate_hz = next((settings[name] for name in _RATE_NAMES if name in settings), None)
    rate_hz = rate_hz or rate_from_step(settings.get("dt", 0))
    longest = max((value.size for value in leaves.values()), default=0)
    arrays = {n: v for n, v in leaves.items() if v.size >= max(2, min(longest, _SHORTEST))}
    if not arrays:
        return []
    if len(arrays) == 1 or rows == "recordings":  # a lone variable's name is incidental
        name = max(arrays, key=lambda name: arrays[name].size)
        readings = matrix_readings(arrays[name], rows, f"{how}, variable {name}", rate_hz)
        return [replace(reading, rpm=settings.get("rpm")) for reading in readings]
    series = [
        one
        for name, array in zip(_short_names(list(arrays)), arrays.values(), strict=True)
        for one in matrix_series(array, name, rows, rate_hz)
    ]
    return [Reading(series, how, rpm=settings.get("rpm"))]


def _leaves(value: Any, name: str) -> Iterator[tuple[str, np.ndarray]]:
    """Every numeric array inside ``value``, under its dotted name."""
    if isinstance(value, Mapping):
        labels = value.get("Name", value.get("name"))
        for key, item in value.items():
            if str(key).startswith("__"):
                continue
            if isinstance(labels, list) and isinstance(item, list) and str(key).lower() == "data":
                named = enumerate(zip(labels, item, strict=False), 1)  # a struct array of channels
                item = {n if isinstance(n, str) and n else f"{key}{i}": v for i, (n, v) in named}
            yield from _leaves(item, f"{name}.{key}" if name else str(key))
    elif isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        for number, item in enumerate(value, 1):
            yield from _leaves(item, f"{name}{number}")
    elif isinstance(value, np.ndarray) and value.dtype.names:
        yield from _leaves({field: value[field] for field in value.dtype.names}, name)
    elif (array := np.asarray(value)).dtype.kind in "fiuc":
        if array.dtype == np.uint32 and array.size and array.flat[0] == _MATLAB_OBJECT:
            return
        yield name, array


def _short_names(names: list[str]) -> list[str]:
    """Only the last part of each name where that is enough: the outer ones vary between files."""
    for parts in range(1, 8):
        short = [".".join(name.split(".")[-parts:]) for name in names]
        if len(set(short)) == len(names):
            return short
    return names
