"""What each channel of a recording measures, and how two sets of channels are matched."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rotorkit.data.units import SI_UNITS, UNITS, UNKNOWN
from rotorkit.errors import RotorkitError

VIBRATION = "vibration"
TACHOMETER = "tachometer"
UNNAMED = "ch1"  # what `import` calls a file's first channel if the file does not name it


@dataclass(frozen=True)
class Channel:
    """One sensor. ``axis`` is ``x`` or ``y`` for the members of a declared orthogonal pair."""

    name: str
    unit: str = UNKNOWN
    role: str = VIBRATION
    axis: str = ""

    @property
    def quantity(self) -> str:
        return UNITS[self.unit][0]

    @property
    def si_factor(self) -> float:
        """What to multiply by to reach the quantity's SI unit."""
        return UNITS[self.unit][1]

    def in_si(self) -> "Channel":
        return replace(self, unit=SI_UNITS[self.quantity])


Channels = tuple[Channel, ...]


def standard(channels: Sequence[Channel]) -> Channels:
    """The vibration channels in SI units, sorted by name: the form that models work on."""
    chosen = sorted((c for c in channels if c.role == VIBRATION), key=lambda c: c.name)
    return tuple(channel.in_si() for channel in chosen)


def tachometer(channels: Sequence[Channel]) -> int | None:
    """The position of the tachometer, if there is one."""
    return next((i for i, channel in enumerate(channels) if channel.role == TACHOMETER), None)


def xy_pair(channels: Sequence[Channel]) -> tuple[int, int] | None:
    """The positions of the declared X and Y channels, if there is such a pair."""
    axes = [channel.axis for channel in channels]
    return (axes.index("x"), axes.index("y")) if {"x", "y"} <= set(axes) else None


def match(
    have: Sequence[Channel], want: Sequence[Channel], where: str
) -> tuple[list[int], np.ndarray]:
    """Find each wanted channel by name and role. One unnamed sensor matches any one other.

    Returns their positions in ``have``, and the factors that convert them to the wanted units.
    """
    positions = {(channel.name, channel.role): i for i, channel in enumerate(have)}
    ours, theirs = ([c.name for c in cs if c.role == VIBRATION] for cs in (have, want))
    if len(ours) == len(theirs) == 1 and UNNAMED in ours + theirs:
        positions[theirs[0], VIBRATION] = positions[ours[0], VIBRATION]
    order, factors = [], []
    for wanted in want:
        position = positions.get((wanted.name, wanted.role))
        if position is None:
            raise RotorkitError(
                f"{where}: has no {wanted.role} channel named {wanted.name!r}, only "
                f"{', '.join(repr(c.name) for c in have)}; if one of these is the same sensor, "
                f"name it with `names=`, or `select` with `rename=OLD={wanted.name}`"
            )
        found = have[position]
        if found.quantity != wanted.quantity:
            raise RotorkitError(
                f"{where}: channel {found.name!r} has unit {found.unit}, which cannot be converted "
                f"to {wanted.unit}; import both sets with `unit=` or `sensitivity=`, so that "
                "they hold the same quantity"
            )
        order.append(position)
        factors.append(found.si_factor / wanted.si_factor)
    return order, np.array(factors)
