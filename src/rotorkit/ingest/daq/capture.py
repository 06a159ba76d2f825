"""Run a device: takes into a spool and from there into a file, or levels for a meter."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from rotorkit.data.history import logged
from rotorkit.data.quality import Flag, Quality
from rotorkit.errors import RotorkitError, positive
from rotorkit.feedback import note, track
from rotorkit.ingest.daq.finish import finish, levels
from rotorkit.ingest.daq.sampler import Sampler
from rotorkit.ingest.daq.sim import SimSampler
from rotorkit.ingest.daq.spool import Spool, abandoned_spools
from rotorkit.ingest.daq.wiring import SIM, Wiring, sensitivity_text
from rotorkit.io.atomic import check_room

_METER_S = 0.5


def _open(wiring: Wiring, rpm: float | None, label: str = "") -> AbstractContextManager[Sampler]:
    if wiring.device == SIM:
        return nullcontext(SimSampler(wiring, rpm, label))
    from rotorkit.ingest.daq.ni import open_ni  # loads NI's client and gRPC

    return open_ni(wiring)


def capture(
    wiring: Wiring,
    spool: Spool,
    meta: dict[str, Any],
    *,
    seconds: float,
    takes: int,
    pause_s: float,
    require_rotation: bool,
) -> Path:
    """Record takes with this ``meta``, and return their file. A failure saves what was read."""
    inputs = [wire.model_dump() for wire in wiring.inputs]
    settings = asdict(wiring) | {"rig": str(wiring.rig or ""), "inputs": inputs, "takes": takes}
    meta = meta | {"sensitivity": ", ".join(filter(None, map(sensitivity_text, wiring.inputs)))}
    if bearing := wiring.loaded_rig.bearing:
        meta["bearing"] = bearing
    header = {
        "channels": [asdict(channel) for channel in wiring.channels],
        "history": logged("acquire", rpm=meta["rpm"], seconds=seconds, **settings),
        "require_rotation": require_rotation,
        "overloaded": [],
    }
    with spool.held():
        try:
            with _open(wiring, meta["rpm"], meta["label"]) as sampler:
                samples = max(1, round(seconds * sampler.rate_hz))
                both_copies = 2 * 4 * len(inputs) * samples * takes  # the spool and the file
                check_room(spool.folder.parent, both_copies, "shorten it, lower `rate_hz=`")
                header |= {"rate_hz": sampler.rate_hz, "samples": samples}
                unsettled = [Flag("unsettled", name) for name in sampler.settle(wiring.settle_s)]
                meta["quality"] = str(Quality(unsettled))
                for number in track(range(1, takes + 1), "takes", takes):
                    if number > 1:
                        sampler.discard(pause_s)
                    _record(sampler, spool, number, header | {"meta": meta | sampler.facts})
        except (RotorkitError, OSError, KeyboardInterrupt):
            if spool.takes():
                finish(spool)
            raise
        return finish(spool)


def _record(sampler: Sampler, spool: Spool, number: int, header: dict[str, Any]) -> None:
    header["meta"]["time"] = datetime.now().astimezone().isoformat(timespec="milliseconds")
    spool.describe(number, header)
    spool.fill(number, sampler.blocks(header["samples"]))
    if overloaded := sampler.overloaded():
        spool.describe(number, header | {"overloaded": overloaded})


def claim(
    output: str | os.PathLike[str] | None, folder: Path, label: str, rpm: float | None
) -> Spool:
    """The spool for ``output``, or for a time-stamped name in ``folder``."""
    name = re.sub(r"[^\w+-]+", "-", label)[:60].strip("-") or "take"
    stamped = f"{name}{f'_{rpm:.0f}rpm' if rpm else ''}_{datetime.now():%Y-%m-%d_%H%M%S}.h5"
    path = folder / stamped if output is None else Path(output)
    if output is None:
        folder.mkdir(parents=True, exist_ok=True)
    if not path.parent.is_dir():
        raise RotorkitError(f"{path}: its folder does not exist; create it first")
    for left in abandoned_spools(path.parent):
        note(f"a capture was killed; save its takes with acquire `recover={left}`")
    return Spool.claim(path, numbered=output is None)


def watch_levels(wiring: Wiring, seconds: float, rpm: float | None) -> Iterator[str]:
    """The level of each sensor twice a second, for ``seconds``. Nothing is saved."""
    readings = math.ceil(positive(seconds, "`seconds=`") / _METER_S)
    with _open(wiring, rpm) as sampler:
        sampler.settle(wiring.settle_s)
        for _ in range(readings):
            signal = np.hstack([*sampler.blocks(math.ceil(_METER_S * sampler.rate_hz))])
            overloads = "".join(f"; {name} OVERLOAD" for name in sampler.overloaded())
            yield levels(signal, wiring.channels) + overloads


def list_devices(server: str | None = None) -> list[str]:
    """One line for each NI device with analog inputs, and one for the simulated rig."""
    from rotorkit.ingest.daq.ni_devices import find_devices
    from rotorkit.ingest.daq.ni_driver import explained, transport

    with transport(server) as options, explained(server or "NI-DAQmx"):
        return [*map(str, find_devices(options)), f"{SIM}: the simulated rig"]
