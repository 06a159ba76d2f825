"""Refusals that several steps share. Each names the first recording at fault."""

import numpy as np

from rotorkit.data.channels import Channels, standard
from rotorkit.data.quality import flagged
from rotorkit.data.samples import AnyRows
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError

SWEEPING = "changes speed too much for its orders; keep its tachometer, and `segment` with `revs=8`"
_SWEEP = 0.04


def refuse(rows: AnyRows, bad: np.ndarray, problem: str) -> None:
    """Stop if any row is ``bad``. ``problem`` follows the name of its recording."""
    if bad.any():
        sources = list(dict.fromkeys(rows.meta["source"][bad]))
        others = f" (and {len(sources) - 1} more)" if len(sources) > 1 else ""
        first = "it" if sources == [rows.where] else sources[0] or "a recording"
        raise RotorkitError(f"{rows.where}: {first}{others} {problem}")


def sweeping(meta: Table) -> np.ndarray:
    """For each row, whether its speed changes so much that orders smear in windows of time."""
    unsteady = flagged(meta, "unsteady")
    return (
        unsteady & ~(meta["rpm_spread"] < _SWEEP * meta["rpm"])
        if "rpm_spread" in meta
        else unsteady
    )


def need_steady_speed(rows: AnyRows) -> None:
    need_speed(rows)
    refuse(rows, sweeping(rows.meta), SWEEPING)


def need_speed(rows: AnyRows) -> None:
    refuse(
        rows,
        ~(rows.meta["rpm"] > 0),
        "has no shaft speed; import it with `rpm=` or `tach=`, or `select` it with `set=rpm=...`",
    )


def need_finite(rows: AnyRows) -> None:
    refuse(
        rows,
        flagged(rows.meta, "nan"),
        "holds NaN (`info` shows where); mend it, or leave it out by `select` with `usable=True`",
    )


def need_labels(rows: AnyRows) -> None:
    refuse(
        rows,
        rows.meta["label"] == "",
        "has no label; import it with one, or `select` with `set=label=...` or `where='label!='`",
    )


def need_signals(rows: AnyRows) -> None:
    if rows.kind not in ("recordings", "windows"):
        raise RotorkitError(f"{rows.where}: holds {rows.kind}; give the recordings or windows here")


def model_channels(rows: AnyRows) -> Channels:
    """The channels that a model or a feature set takes from these rows."""
    channels = standard(rows.channels)
    if not channels:
        raise RotorkitError(f"{rows.where}: has no vibration channel, only a tachometer")
    return channels
