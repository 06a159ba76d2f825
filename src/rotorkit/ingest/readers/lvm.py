"""LabVIEW measurement files, through lvm-read's parser, which never touches its pickle cache."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import lvm_read
import numpy as np

from rotorkit.ingest.encoding import decode
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.reading import A_SPECTRUM, Reading, Series, Unreadable
from rotorkit.ingest.readers.timing import rate_from_step, rounding_of, simplest_rate


def read(path: Path, options: ImportOptions) -> list[Reading]:
    text = decode(path.read_bytes(), options.encoding)
    if not text.startswith("LabVIEW Measurement"):  # saved without headers: a plain table
        from rotorkit.ingest.readers import delimited

        return delimited.read(path, options)
    file = lvm_read.read_str(text.rstrip("\n") + "\n")
    segments = [file[i] for i in range(file["Segments"]) if len(file[i].get("data", ()))]
    last_rows = segments[-1]["data"][-2:] if segments else np.empty((0, 0))
    if not text.endswith("\n") and len(set(np.isnan(last_rows).sum(axis=1))) > 1:
        raise Unreadable("is truncated: its last row is unfinished; copy it again")
    steps = [step for pair in pairwise(segments) if (step := _step_between(*pair))]
    runs = [[segment] for segment in segments[:1]]
    for earlier, later in pairwise(segments):
        step = _step_between(earlier, later)
        if step and (step - min(steps)) * len(earlier["data"]) < step / 2:
            runs[-1].append(later)
        else:
            runs.append([later])
    return [
        Reading(
            _series(run, min(steps, default=None)),
            "LVM",
            part=str(number) if len(runs) > 1 else "",
            step_s=None if len(run) > 1 else run[0].get("Delta_X", [None])[0],
        )
        for number, run in enumerate(runs, 1)
    ]


def _step_between(earlier: dict[str, Any], later: dict[str, Any]) -> float | None:
    """The time step if ``later`` follows on without a gap, as far as the printed step can tell.

    ``Delta_X`` has as few as three digits, and the start times ``X0`` have them all.
    """
    same = all(str(earlier.get(k)) == str(later.get(k)) for k in ("Channel names", "Delta_X"))
    if not same or "X0" not in earlier or "X0" not in later or "Delta_X" not in later:
        return None
    printed, count = earlier["Delta_X"][0], len(earlier["data"])
    step = float(later["X0"][0] - earlier["X0"][0]) / count
    return step if abs(step / printed - 1) <= max(rounding_of(printed), 0.5 / count) else None


def _series(run: list[dict[str, Any]], true_step: float | None) -> list[Series]:
    head = run[0]
    if "Frequency" in head.get("X_Dimension", ()):
        raise Unreadable(A_SPECTRUM)
    names = head["Channel names"]
    shift = 1 if names[0] == "X_Value" else 0  # header fields sit one to the left of their columns

    def field(key: str, column: int, default: Any) -> Any:
        values = head.get(key, ())
        return values[column - shift] if column - shift < len(values) else default

    series = []
    for i, name in enumerate(names):
        if name == "Comment" or any(i >= segment["data"].shape[1] for segment in run):
            continue
        values = np.concatenate([segment["data"][:, i] for segment in run])
        if name == "X_Value":
            stepped = field("Delta_X", i + 1, 1) != 1
            series.append(Series(_without_padding(values), name, "s" if stepped else ""))
        else:
            step = field("Delta_X", i, 1)  # 1 is what LabVIEW writes when it has none
            rate_hz = None if step == 1 else rate_from_step(step)
            if rate_hz and true_step and abs(true_step / step - 1) <= rounding_of(step):
                rate_hz = simplest_rate(1 / true_step, 1e-6)
            short = field("Samples", i, 0) < np.nanmax(head.get("Samples", [0]))
            values = _without_padding(values) if short else values
            series.append(Series(values, name, field("Y_Unit_Label", i, ""), rate_hz))
    return series


def _without_padding(values: np.ndarray) -> np.ndarray:
    """Drop the blanks below a channel that is shorter than its neighbours."""
    filled = np.flatnonzero(~np.isnan(values))
    return values[: filled[-1] + 1] if len(filled) else values
