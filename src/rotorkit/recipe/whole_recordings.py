"""Measure each whole recording once, and give the result to all of its windows as columns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from rotorkit.data.lineage import recording_numbers
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import lazy
from rotorkit.data.samples import Samples
from rotorkit.data.table import Table, members
from rotorkit.parallel import thread_map

RowsT = TypeVar("RowsT", Recordings, Samples)


def with_columns(rows: RowsT, measure: Callable[[Recordings, int], dict[str, Any]]) -> RowsT:
    """``rows`` with the columns ``measure(recordings, row)``.

    Windows cut by angle get none: they have lost the high frequencies, and may span a run-up.
    """
    if rows.recipe and "samples_per_rev" in rows.recipe[0].parameters:
        return rows
    recordings = rows if isinstance(rows, Recordings) else _rejoined(rows)
    columns = thread_map(lambda row: measure(recordings, row), range(len(recordings)))
    table = Table.from_rows(list(columns))
    if recordings is not rows:
        table = table.take(recording_numbers(rows.meta))
    return replace(rows, meta=rows.meta.assign(**{name: table[name] for name in table.names}))


def _rejoined(windows: Samples) -> Recordings:
    """The longest unbroken run of each recording's windows, as a recording again."""
    meta, runs = windows.meta, []
    for own in members(recording_numbers(meta)):
        own = own[np.unique(meta["start"][own], return_index=True)[1]]
        breaks = np.flatnonzero(meta["start"][own[1:]] > meta["stop"][own[:-1]]) + 1
        runs.append(max(np.split(own, breaks), key=len))

    def offsets(run: np.ndarray) -> np.ndarray:
        """Where each window begins in the run, and where the last one ends."""
        start, size = meta["start"][run], meta["samples"][run[0]]
        hops = np.rint(np.diff(start) * size / (meta["stop"][run[0]] - start[0])).astype(int)
        return np.cumsum([0, *np.minimum(hops, size), size])

    def read(row: int, start: int, stop: int) -> np.ndarray:
        at = offsets(runs[row])
        first, last = np.searchsorted(at, start, "right") - 1, np.searchsorted(at, stop)
        pieces = zip(
            lazy(windows.x).compute(runs[row][first:last]), np.diff(at)[first:], strict=False
        )
        return np.hstack([x[:, :size] for x, size in pieces])[
            :, start - at[first] : stop - at[first]
        ]

    whole = meta.take(np.array([run[0] for run in runs]))
    whole = whole.assign(samples=[offsets(run)[-1] for run in runs])
    return Recordings(channels=windows.channels, meta=whole, read=read)
