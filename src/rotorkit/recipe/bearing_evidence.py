"""Give each window the bearing evidence of its whole recording, as ``diagnose`` finds it.

A window is too short to part a defect's order from the shaft's harmonics, so the evidence is
measured once for each recording, and travels with its windows as three columns.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from rotorkit.data.lineage import recording_numbers
from rotorkit.data.model import Model
from rotorkit.data.recordings import Recordings
from rotorkit.data.rows import lazy
from rotorkit.data.samples import AnyRows, Samples
from rotorkit.data.table import Table, cell_text, members
from rotorkit.parallel import thread_map

FACT = "bearing"

RowsT = TypeVar("RowsT", Recordings, Samples)


def _stated(meta: Table) -> np.ndarray:
    cells = meta["bearing"].tolist() if "bearing" in meta else [""] * len(meta)
    return np.array([*map(cell_text, cells)], object)


def common_bearing(rows: AnyRows) -> str:
    """The bearing that ``rows`` name, if they name only one."""
    named = set(_stated(rows.meta)) - {""}
    return named.pop() if len(named) == 1 else ""


def with_bearing_of(model: Model, rows: AnyRows) -> AnyRows:
    """``rows``, where those that name no bearing have the one that ``model`` was trained on."""
    if not (bearing := model.facts.get(FACT)):
        return rows
    stated = _stated(rows.meta)
    return replace(rows, meta=rows.meta.assign(bearing=np.where(stated == "", bearing, stated)))


def with_defects(rows: RowsT) -> RowsT:
    """``rows`` with the likeliest ``defect``, its ``defect_strength`` and ``defect_evidence``."""
    if "defect_strength" in rows.meta or not _stated(rows.meta).any():
        return rows
    if rows.recipe and "samples_per_rev" in rows.recipe[0].parameters:
        return rows  # windows cut by angle have lost the high frequencies that impacts ring at
    recordings = rows if isinstance(rows, Recordings) else _rejoined(rows)
    from rotorkit.diagnosis.for_models import defect_columns

    columns = thread_map(lambda row: defect_columns(recordings, row), range(len(recordings)))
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
