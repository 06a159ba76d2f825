"""Where a pair of probes stands and which way the shaft turns, as a recording stores them."""

import math
import re
from collections.abc import Mapping
from typing import Any

from rotorkit.data.channels import Channels, xy_pair
from rotorkit.dsp.vectors import Pair
from rotorkit.errors import UsageError, choose

#: Whether the shaft turns clockwise, as seen from the drive.
ROTATIONS = dict.fromkeys(("cw", "clockwise"), True) | dict.fromkeys(
    ("ccw", "anticlockwise", "counterclockwise"), False
)

_ANGLE = re.compile(r"([-+]?\d+(?:\.\d*)?)°?([LR]?)", re.IGNORECASE)
_LEAST_APART_DEG = 30


def parse_rotation(text: str) -> bool | None:
    """Whether ``text`` says clockwise; None if it is empty."""
    return choose(ROTATIONS, re.sub(r"\W", "", text).lower(), "`rotation=`") if text else None


def parse_angles(text: str) -> tuple[float, float]:
    """The angles of the X and Y probes, in degrees anticlockwise from the right.

    ``45R,45L`` counts right and left from the top, as Bently Nevada does, and is ``45,135``.
    """
    found = [_ANGLE.fullmatch(word) for word in re.split(r"[,;\s]+", text.strip() or "0,90")]
    angles = [
        {"": size, "L": 90 + size, "R": 90 - size}[side]
        for size, side in ((float(each[1]), each[2].upper()) for each in found if each)
    ]
    if len(found) != 2 or len(angles) != 2:
        raise UsageError(
            f"`probe_angles=` is {text!r}; give X then Y, as 45R,45L (right and left of the top) "
            "or as 45,135 (degrees anticlockwise from the right)"
        )
    if abs(math.remainder(angles[1] - angles[0], 180)) < _LEAST_APART_DEG:
        raise UsageError(f"`probe_angles=` {text!r} are nearly in line, and cannot show an orbit")
    return angles[0], angles[1]


def mounted(x: int, y: int, cells: Mapping[str, Any]) -> Pair:
    """The channels at these positions, mounted as one row's ``cells`` state."""
    angles, rotation = (cells.get(name) for name in ("probe_angles", "rotation"))
    return Pair(
        x,
        y,
        parse_angles(angles if isinstance(angles, str) else ""),
        parse_rotation(rotation if isinstance(rotation, str) else ""),
    )


def declared_pair(channels: Channels, cells: Mapping[str, Any]) -> Pair | None:
    """The X and Y channels of one row, if there are such."""
    positions = xy_pair(channels)
    return mounted(*positions, cells) if positions else None
