"""The simulated rig as a device. Every take is a fresh mounting, unless a seed is given."""

import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from rotorkit.errors import UsageError
from rotorkit.feedback import note
from rotorkit.ingest.daq.wiring import Wiring
from rotorkit.physics.cases import Case, Condition, conditions, label, parse_faults
from rotorkit.physics.simulation import run

#: Failures of the measurement, for trying out alarms.
STOPPED, DEAD_SENSOR = "stopped", "dead-sensor"

_KINDS: dict[tuple[str, ...], str] = {
    ("accelerometer",): "accelerometer",
    ("accelerometer", "accelerometer"): "accelerometers",
    ("probe", "probe"): "probes",
}


def _fault_in_label(text: str) -> str:
    """The fault that a label such as ``crack_3mm`` names, so that a label is true; else healthy."""
    fault = re.sub(r"_([\d.]+)(?:mm|um|g|deg)\b", r":\1", text)
    with suppress(UsageError):
        parse_faults([fault])
        return fault
    return "healthy"


class SimSampler:
    """See ``Sampler``. A fault without a severity gets the middle one of the rig's list."""

    def __init__(self, wiring: Wiring, rpm: float | None, named: str) -> None:
        if rpm is None:
            raise UsageError("the simulated rig needs a speed; give `rpm=`")
        rig, fault = wiring.loaded_rig, wiring.fault or _fault_in_label(named)
        kinds = tuple(wire.kind for wire in wiring.inputs if wire.kind != "tachometer")
        if kinds not in _KINDS:
            raise UsageError("the simulated rig has one or two accelerometers, or two probes")
        self._rig = rig.but(
            sensor={"kind": _KINDS[kinds], "keyphasor": len(kinds) < len(wiring.inputs)},
            run={"rate_hz": wiring.wanted_rate_hz},
        )
        self._condition: Condition = ()
        if fault not in (STOPPED, DEAD_SENSOR):
            listed = conditions(parse_faults([fault])[0], rig)
            self._condition = listed[len(listed) // 2]
            fault = label(self._condition)
        self._fault, self._rpm, self._sensors, self._made = fault, rpm, len(kinds), 0
        self._swapped = wiring.inputs[0].axis == "y" and len(kinds) == 2
        self._seed = secrets.randbits(64) if wiring.seed is None else wiring.seed
        self.rate_hz = wiring.wanted_rate_hz
        self.facts: dict[str, Any] = {"device": "sim", "simulated": True}
        note(f"simulated rig: {fault} at {rpm:g} rpm")

    def blocks(self, samples: int) -> Iterator[np.ndarray]:
        self._made += 1
        rig = self._rig.but(run={"seconds": samples / self.rate_hz})
        if self._fault == STOPPED:  # nothing shakes it, so only the sensors' own noise is left
            rig = rig.but(
                disc={"residual_eccentricity_um": 0},
                coupling={"residual_offset_um": 0, "noise_n_per_root_hz": 0},
                bearings={"waviness_n": 0, "noise_n_per_root_hz": 0},
                sensor={"runout_um": 0},
            )
        # Negative numbers keep these mountings apart from those of `simulate`.
        (take,) = run([Case(rig, self._condition, (self._rpm,) * 2, -self._made, self._seed)])
        if take.condition != self._condition:
            note(f"{self._fault} never acted, so the take shows {label(take.condition)}")
        if self._fault == STOPPED:
            take.signal[self._sensors :] = 0
        if self._fault == DEAD_SENSOR:
            take.signal[0] = 0
        if self._swapped:
            take.signal[[0, 1]] = take.signal[[1, 0]]
        yield take.signal

    def settle(self, least_s: float) -> list[str]:
        """The simulator discards its own start-up."""
        return []

    def discard(self, seconds: float) -> None:
        """No time passes between simulated takes."""

    def overloaded(self) -> list[str]:
        return []
