"""Tables whose rows take turns between sensors, with a column that says whose each row is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from rotorkit.ingest.readers.reading import Reading, Unreadable

#: A column of numbers with such a name may tell the sensors apart, as any column of text may.
IDENTIFIER = re.compile(r"(sensor|device|node|channel|unit)[ _]?(id|no|name)?|id|address", re.I)
_STATE = re.compile(r"state|status|label|class|event|flag|comment|note|alarm|mode", re.I)
_MOST_SENSORS, _MOST_UNNAMED = 16, 4


def cycles(values: np.ndarray) -> bool:
    """Whether a column of any name runs through the same few small numbers, row by row."""
    top = values[:1000]
    count = len(set(top[: 2 * _MOST_UNNAMED].tolist()))
    few = 1 < count <= _MOST_UNNAMED and len(top) > 8 * count
    return bool(few and (top[count:] == top[:-count]).all() and np.isin(top, range(256)).all())


def refuse_interleaved(columns: Mapping[str, Sequence[Any]]) -> None:
    """Refuse a table in which one of these columns keeps returning to a few values."""
    for name, cells in columns.items():
        if _STATE.search(name):
            continue
        values, turns = set(cells), sum(1 for _ in groupby(cells))
        if 1 < len(values) <= _MOST_SENSORS and turns >= max(3 * len(values), len(cells) / 100):
            raise Unreadable(
                f"its rows take turns between {', '.join(sorted(map(str, values))[:4])} in column "
                f"{name}; give `split_by={name}` for a recording of each, or `split_by=none` if "
                "they are one signal"
            )


def column_to_split_by(name: str, names: Sequence[str]) -> int:
    """The position of a column, by name or by number from 1."""
    if name.lower() in (lower := [one.lower() for one in names]):
        return lower.index(name.lower())
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise Unreadable(f"has no column {name!r}; give `split_by=` one of {', '.join(names)}")


def split(reading: Reading, cells: Sequence[str]) -> list[Reading]:
    """One reading for each value in ``cells``, which has one for each row."""
    owners, parts = np.array(cells), []
    for value in dict.fromkeys(cells):
        rows = np.flatnonzero(owners == value)
        if len(rows) < 2:
            raise Unreadable(
                f"has only one row of {value!r}; mend that, or split by another column"
            )
        breaks = set(np.searchsorted(rows, reading.breaks).tolist()) - {0, len(rows)}
        series = [replace(one, values=one.values[rows]) for one in reading.series]
        parts.append(replace(reading, series=series, part=value, breaks=tuple(sorted(breaks))))
    return parts
