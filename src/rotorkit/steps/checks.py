"""Refusals that several steps share. Each names the first recording at fault."""

import numpy as np

from rotorkit.data.channels import Channels, standard
from rotorkit.data.recordings import Recordings, flagged
from rotorkit.data.samples import Samples
from rotorkit.errors import RotorkitError

AnyRows = Recordings | Samples


def refuse(rows: AnyRows, bad: np.ndarray, problem: str) -> None:
    """Stop if any row is ``bad``. ``problem`` follows the name of its recording."""
    if bad.any():
        sources = list(dict.fromkeys(rows.meta["source"][bad]))
        others = f" (and {len(sources) - 1} more)" if len(sources) > 1 else ""
        raise RotorkitError(f"{rows.where}: {sources[0] or 'a recording'}{others} {problem}")


def need_speed(rows: AnyRows) -> None:
    refuse(
        rows,
        ~(rows.meta["rpm"] > 0),
        "has no shaft speed; import it with --rpm or --tach, or use `select --set rpm=...`",
    )


def need_finite(rows: AnyRows) -> None:
    refuse(
        rows,
        flagged(rows.meta, "nan"),
        "holds NaN (`info` shows where); mend it, or leave it out with `select --usable`",
    )


def model_channels(rows: AnyRows) -> Channels:
    """The channels that a model or a feature set takes from these rows."""
    channels = standard(rows.channels)
    if not channels:
        raise RotorkitError(f"{rows.where}: has no vibration channel, only a tachometer")
    return channels
