"""Recordings from an NI device, or from the simulated rig."""

import math
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.data.history import logged
from rotorkit.data.recordings import Recordings
from rotorkit.errors import RotorkitError, UsageError, positive
from rotorkit.feedback import note, track
from rotorkit.ingest.daq.finish import finish, levels
from rotorkit.ingest.daq.inputs import Texts, wired_inputs
from rotorkit.ingest.daq.source import SENSORS, Setup, Source, sensitivity_mv
from rotorkit.ingest.daq.spool import Spool, abandoned_spools
from rotorkit.io.atomic import check_room
from rotorkit.io.store import load
from rotorkit.physics.rig import Rig, load_rig

SIM = "sim"
SETTLE_S = 3.0  # AC coupling near 0.5 Hz takes about this long to forget a sensor's 12 V bias
_METER_S = 0.5


@dataclass(frozen=True, kw_only=True)
class Wiring:
    """A device and what is plugged into it. The fields are the options of ``acquire``."""

    device: str | None = None
    server: str | None = None
    rig: Rig | str | os.PathLike[str] | None = None
    accelerometer: Texts = ()
    probe: Texts = ()
    tach: str | None = None
    sensitivity: Texts = ()
    iepe: bool = True
    rate_hz: float | None = None
    settle_s: float = SETTLE_S
    fault: str | None = None
    seed: int | None = None

    def setup(self) -> Setup:
        rig = load_rig(self.rig)
        if self.device != SIM and (self.fault or self.seed is not None):
            raise UsageError("--fault and --seed steer the simulated rig; give --device sim")
        if not 0 <= self.settle_s < math.inf:
            raise UsageError(f"--settle is {self.settle_s}; give zero or more seconds")
        inputs = wired_inputs(rig, self.accelerometer, self.probe, self.tach, self.sensitivity)
        rate_hz = rig.run.rate_hz if self.rate_hz is None else positive(self.rate_hz, "--rate")
        return Setup(inputs, rate_hz, self.iepe)

    def open(self, rpm: float | None, label: str = "") -> AbstractContextManager[Source]:
        if self.device != SIM:
            from rotorkit.ingest.daq.ni import open_ni

            return open_ni(self.setup(), self.device, self.server)
        from rotorkit.ingest.daq.sim import SimSource, fault_in_label

        if rpm is None:
            raise UsageError("the simulated rig needs a speed; give --rpm")
        fault = self.fault or fault_in_label(label)
        return nullcontext(SimSource(self.setup(), load_rig(self.rig), rpm, fault, self.seed))


def acquire(
    *,
    rpm: float | None = None,
    label: str = "",
    group: str = "",
    seconds: float | None = None,
    takes: int = 1,
    pause_s: float = 0,
    pulses_per_rev: float | None = None,
    require_rotation: bool = False,
    output: str | os.PathLike[str] | None = None,
    folder: str | os.PathLike[str] = ".",
    **wiring: Any,
) -> Recordings:
    """Record ``takes`` of ``seconds`` each into a new file, and return its recordings.

    The file is ``output``, or has a time-stamped name in ``folder``; none is ever overwritten.
    ``rpm`` is the nominal speed, and the true one is measured. The takes share one ``group``,
    since they share a mounting. With ``require_rotation``, a take in which no speed can be
    measured is flagged ``stopped``. ``wiring`` holds the fields of ``Wiring``, such as
    ``device="sim"``, ``accelerometer=["x=ai0", "y=ai1"]``, ``tach="ai2"`` or ``server="lab-pc"``.

    After an overflow, a lost device or Ctrl-C, what was read is saved and flagged ``incomplete``,
    and the error is then raised.
    """
    wired = Wiring(**wiring)
    setup = wired.setup()
    rpm = None if rpm is None else positive(rpm, "--rpm")
    seconds = load_rig(wired.rig).run.seconds if seconds is None else positive(seconds, "--seconds")
    if takes < 1 or not 0 <= pause_s < math.inf:
        raise UsageError("--takes must be 1 or more, and --pause zero or more seconds")
    pulses = setup.inputs[-1].pulses_per_rev if pulses_per_rev is None else pulses_per_rev
    meta = {
        "rpm": rpm,
        "label": label,
        "group": group or f"capture-{secrets.token_hex(6)}",
        "pulses_per_rev": positive(pulses, "--pulses-per-rev"),
        "sensitivity": ", ".join(
            f"{sensitivity_mv(wire):g} mV/{SENSORS[wire.kind][0]}"
            for wire in setup.inputs
            if wire.kind in SENSORS
        ),
    }
    inputs = [wire.model_dump() for wire in setup.inputs]
    settings = asdict(wired) | {"rig": str(wired.rig or ""), "inputs": inputs, "takes": takes}
    header = {
        "channels": [asdict(channel) for channel in setup.channels],
        "history": logged("acquire", rpm=rpm, seconds=seconds, **settings),
        "require_rotation": require_rotation,
        "overloaded": [],
    }
    spool = _claim(output, Path(folder), label, rpm)
    with spool.held():
        try:
            with wired.open(rpm, label) as source:
                samples = max(1, round(seconds * source.rate_hz))
                both_copies = 2 * 4 * len(setup.inputs) * samples * takes  # the spool and the file
                check_room(spool.folder.parent, both_copies, "shorten it, lower --rate")
                header |= {"rate_hz": source.rate_hz, "samples": samples}
                for number in track(range(1, takes + 1), "takes", takes):
                    source.discard(wired.settle_s if number == 1 else pause_s)
                    _record(source, spool, number, header | {"meta": meta | source.facts})
        except (RotorkitError, OSError, KeyboardInterrupt):
            if spool.takes():
                finish(spool)
            raise
        return load(finish(spool))


def _record(source: Source, spool: Spool, number: int, header: dict[str, Any]) -> None:
    header["meta"]["time"] = datetime.now().astimezone().isoformat(timespec="seconds")
    spool.describe(number, header)
    spool.fill(number, source.blocks(header["samples"]))
    if overloaded := source.overloaded():
        spool.describe(number, header | {"overloaded": overloaded})


def _claim(
    output: str | os.PathLike[str] | None, folder: Path, label: str, rpm: float | None
) -> Spool:
    name = re.sub(r"[^\w+-]+", "-", label)[:60].strip("-") or "take"
    stamped = f"{name}{f'_{rpm:.0f}rpm' if rpm else ''}_{datetime.now():%Y-%m-%d_%H%M%S}.h5"
    path = folder / stamped if output is None else Path(output)
    if output is None:
        folder.mkdir(parents=True, exist_ok=True)
    if not path.parent.is_dir():
        raise RotorkitError(f"{path}: its folder does not exist; create it first")
    for left in abandoned_spools(path.parent):
        note(f"a capture was killed; save its takes with `acquire --recover {left}`")
    return Spool.claim(path, numbered=output is None)


def watch_levels(seconds: float, rpm: float | None = None, **wiring: Any) -> Iterator[str]:
    """The level of each sensor twice a second, for ``seconds``. Nothing is saved."""
    wired = Wiring(**wiring)
    channels, readings = (
        wired.setup().channels,
        math.ceil(positive(seconds, "--seconds") / _METER_S),
    )
    with wired.open(rpm) as source:
        source.discard(wired.settle_s)
        for _ in range(readings):
            signal = np.hstack([*source.blocks(math.ceil(_METER_S * source.rate_hz))])
            overloads = "".join(f"; {name} OVERLOAD" for name in source.overloaded())
            yield levels(signal, channels) + overloads


def list_devices(server: str | None = None) -> list[str]:
    """One line for each NI device with analog inputs, and one for the simulated rig."""
    from rotorkit.ingest.daq.ni_devices import explained, find_devices, transport

    with transport(server) as options, explained(server or "NI-DAQmx"):
        return [*map(str, find_devices(options)), f"{SIM}: the simulated rig"]
