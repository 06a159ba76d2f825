"""What a device is asked for, and what it gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from rotorkit.data.channels import TACHOMETER, Channel, Channels
from rotorkit.physics.rig import Input

#: Each kind of vibration sensor: its unit, and its usual sensitivity in mV for each unit.
SENSORS = {"accelerometer": ("g", 100.0), "probe": ("um", 7.87)}


def sensitivity_mv(wire: Input) -> float:
    """Millivolts for each unit in which the channel is stored."""
    return wire.sensitivity or SENSORS[wire.kind][1] if wire.kind in SENSORS else 1000.0


@dataclass(frozen=True)
class Setup:
    """The inputs, each with a name, and the rate wanted. ``iepe`` powers the accelerometers."""

    inputs: Sequence[Input]
    rate_hz: float
    iepe: bool = True

    @property
    def channels(self) -> Channels:
        return tuple(
            Channel(wire.name, SENSORS[wire.kind][0], axis=wire.axis)
            if wire.kind in SENSORS
            else Channel(wire.name, role=TACHOMETER)
            for wire in self.inputs
        )


class Source(Protocol):
    """A running device. ``rate_hz`` is the rate it really uses; ``facts`` go with every take."""

    rate_hz: float
    facts: dict[str, Any]

    def blocks(self, samples: int) -> Iterator[np.ndarray]:
        """The next ``samples``, as (channels, time) blocks. Any break in them is an error."""

    def discard(self, seconds: float) -> None:
        """Let this much time go by."""

    def overloaded(self) -> list[str]:
        """The channels that left their range since this was last asked, if the device knows."""
