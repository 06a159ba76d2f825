"""A device and what is plugged into it, from options or a rig file."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rotorkit.data.channels import TACHOMETER, Channel, Channels
from rotorkit.errors import UsageError, need_positive, positive
from rotorkit.ingest.channels import parse_sensitivity
from rotorkit.physics.rig import Input, Rig, load_rig

Texts = str | Sequence[str]

SIM = "sim"
#: Each kind of vibration sensor: its unit, and its usual sensitivity in mV for each unit.
SENSORS = {"accelerometer": ("g", 100.0), "probe": ("um", 7.87)}

_PAIRS = {"accelerometers": "accelerometer", "probes": "probe"}


@dataclass(frozen=True)
class Wiring:
    """The options of ``acquire`` that set up a device. Options replace the rig file's values."""

    device: str | None = None
    server: str | None = None
    rig: Rig | str | os.PathLike[str] | None = None
    accelerometer: Texts = ()
    probe: Texts = ()
    tach: str | None = None
    sensitivity: Texts = ()
    iepe: bool = True
    rate_hz: float | None = None
    settle_s: float = 3.0
    fault: str | None = None
    seed: int | None = None
    bearing: str = ""

    def __post_init__(self) -> None:
        if self.device != SIM and (self.fault or self.seed is not None):
            raise UsageError("`fault=` and `seed=` steer the simulated rig; give `device=sim`")
        if not 0 <= self.settle_s < math.inf:
            raise UsageError(f"`settle_s=` is {self.settle_s}; give zero or more seconds")
        need_positive(rate_hz=self.rate_hz)

    @cached_property
    def loaded_rig(self) -> Rig:
        return load_rig(self.rig).with_bearing(self.bearing)

    @property
    def wanted_rate_hz(self) -> float:
        return float(self.rate_hz or self.loaded_rig.run.rate_hz)

    @cached_property
    def inputs(self) -> list[Input]:
        return _inputs(self.loaded_rig, self.accelerometer, self.probe, self.tach, self.sensitivity)

    @property
    def channels(self) -> Channels:
        return tuple(
            Channel(wire.name, SENSORS[wire.kind][0], axis=wire.axis)
            if wire.kind in SENSORS
            else Channel(wire.name, role=TACHOMETER)
            for wire in self.inputs
        )


def sensitivity_mv(wire: Input) -> float:
    """Millivolts for each unit in which the channel is stored."""
    return wire.sensitivity or SENSORS[wire.kind][1] if wire.kind in SENSORS else 1000.0


def sensitivity_text(wire: Input) -> str:
    """Such as ``100 mV/g``. A tachometer has none."""
    return f"{sensitivity_mv(wire):g} mV/{SENSORS[wire.kind][0]}" if wire.kind in SENSORS else ""


def _inputs(
    rig: Rig, accelerometer: Texts, probe: Texts, tach: str | None, sensitivity: Texts
) -> list[Input]:
    """Named inputs, the tachometer last. ``ai0`` is the default.

    Each is written ``ai0`` or ``NAME=ai0``. The names ``x`` and ``y`` declare an orthogonal pair.
    """
    sensors = [_parse(text, "accelerometer") for text in _each(accelerometer)]
    sensors += [_parse(text, "probe") for text in _each(probe)]
    sensors = sensors or [wire for wire in rig.inputs if wire.kind in SENSORS] or _default(rig)
    tachs = [wire for wire in rig.inputs if wire.kind not in SENSORS]
    tachs = [_parse(tach, "tachometer")] if tach else tachs
    stated = _each(sensitivity) * (len(sensors) if len(_each(sensitivity)) == 1 else 1)
    if stated and (len(stated) != len(sensors)):
        raise UsageError(f"give `sensitivity=` once, or once for each of {len(sensors)} sensors")
    if len(_each(sensitivity)) == 1 and len({wire.kind for wire in sensors}) > 1:
        raise UsageError(
            "accelerometers and probes differ; give `sensitivity=` once for each sensor"
        )
    for i, text in enumerate(stated):
        sensors[i] = sensors[i].but(sensitivity=_millivolts(text, sensors[i].kind))
    terminals = [wire.terminal.rpartition("/")[2] for wire in sensors]
    inputs = [_named(wire, terminals) for wire in sensors + tachs]
    distinct: dict[str, list[str]] = {
        "terminal": [wire.terminal.strip("/").lower() for wire in inputs],
        "name": [wire.name for wire in inputs],
        "axis": [wire.axis for wire in inputs if wire.axis],
        "kind": [wire.kind for wire in tachs],
    }
    for what, values in distinct.items():
        for value in {value for value in values if values.count(value) > 1}:
            raise UsageError(f"two inputs have the {what} {value!r}; change one of them")
    return inputs


def _each(texts: Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _parse(text: str, kind: str) -> Input:
    name, _, terminal = text.rpartition("=")
    return Input.model_validate({"terminal": terminal.strip(), "name": name.strip(), "kind": kind})


def _default(rig: Rig) -> list[Input]:
    if rig.sensor.kind in _PAIRS:
        return [_parse(text, _PAIRS[rig.sensor.kind]) for text in ("x=ai0", "y=ai1")]
    return [Input(terminal="ai0")]


def _named(wire: Input, terminals: list[str]) -> Input:
    """The default names are those that ``simulate`` gives, so that one model reads both."""
    usual = {"tachometer": "keyphasor", "accelerometer": "bearing" if len(terminals) == 1 else ""}
    short = wire.terminal.rpartition("/")[2]
    own = short if terminals.count(short) == 1 else wire.terminal.strip("/").replace("/", "-")
    name = wire.name or wire.axis or usual.get(wire.kind) or own
    if "," in name:
        raise UsageError(f"{name!r} has a comma; give one input at a time, each with a plain name")
    return wire.but(
        name=name, axis=wire.axis or (name.lower() if name.lower() in ("x", "y") else "")
    )


def _millivolts(text: str, kind: str) -> float:
    """For each g or µm, from ``100``, ``100mV/g``, ``10.2 mV/(m/s2)`` or ``200mV/mil``."""
    stored = Channel(kind, SENSORS[kind][0])
    volts, unit = parse_sensitivity(str(text), stored.unit)
    stated = Channel(kind, unit)
    if stated.quantity != stored.quantity:
        raise UsageError(f"`sensitivity={text}` does not suit a {kind}; give mV/{stored.unit}")
    return positive(1e3 * volts * stored.si_factor / stated.si_factor, "`sensitivity=`")
