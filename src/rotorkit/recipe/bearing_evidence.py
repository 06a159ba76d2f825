"""Give each window the bearing evidence of its whole recording, as ``diagnose`` finds it.

A window is too short to part a defect's order from the shaft's harmonics, so the evidence is
measured once for each recording, and travels with its windows as three columns.
"""

from dataclasses import replace

import numpy as np

from rotorkit.data.model import Model
from rotorkit.data.samples import AnyRows
from rotorkit.data.table import Table, cell_text
from rotorkit.recipe.whole_recordings import RowsT, with_columns

FACT = "bearing"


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
    from rotorkit.diagnosis.for_models import defect_columns

    return with_columns(rows, defect_columns)
