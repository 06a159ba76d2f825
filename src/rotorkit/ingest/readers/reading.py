"""What every reader is told, and what it hands back."""

from dataclasses import dataclass, field

import numpy as np

from rotorkit.data.units import UNKNOWN

A_SPECTRUM = "holds a spectrum, not a signal over time; export the time waveform"


class Unreadable(Exception):
    """Why a file cannot be read, and the remedy. The dispatcher adds the file's name."""


@dataclass(frozen=True)
class Hints:
    """What the user has said about how a file is laid out. Empty fields are worked out."""

    rate_hz: float | None = None
    channels: tuple[str, ...] = ()
    rows: str = ""
    delimiter: str = ""
    decimal: str = ""
    encoding: str = ""
    time_unit: str = ""


@dataclass(frozen=True, eq=False)
class Series:
    """One column, variable or channel of a file. Time may be one too."""

    values: np.ndarray
    name: str = ""
    unit: str = ""
    rate_hz: float | None = None


@dataclass(frozen=True, eq=False)
class Take:
    """Series that were recorded together, as a reader found them.

    ``part`` tells apart the takes of one file, ``how`` describes the format for the user, and
    ``breaks`` are the samples at which the file shows that recording began again.
    """

    series: list[Series]
    how: str
    part: str = ""
    rpm: float | None = None
    breaks: tuple[int, ...] = ()
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Reading:
    """A take with its time axis worked out: float32 ``signal`` of shape (channels, time)."""

    signal: np.ndarray
    names: tuple[str, ...]
    units: tuple[str, ...] = (UNKNOWN,)
    rate_hz: float | None = None
    rate_source: str = ""
    rpm: float | None = None
    how: str = ""
    part: str = ""
    breaks: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
