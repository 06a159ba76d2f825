"""Takes from a DAQ, one after each interval."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rotorkit.data.machine_history import utc_time
from rotorkit.data.recordings import Recordings
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.ingest.daq.finish import recover
from rotorkit.ingest.daq.spool import SUFFIX
from rotorkit.ingest.daq.wiring import SIM
from rotorkit.ingest.options import ImportOptions
from rotorkit.monitoring.takes import Take, read_takes, takes_in
from rotorkit.monitoring.watch import Watch

_DEEPEST_CRACK_MM = 5
_NOT_FOR_A_WATCH = {"takes", "pause_s", "output", "folder", "list_", "meter", "recover"}

#: Records a take into a ``path``; ``age`` counts the takes since learning ended.
Recorder = Callable[..., Recordings]


def recorder(
    acquire: Callable[..., Recordings], options: Mapping[str, Any], grow_crack_mm: float | None
) -> Recorder:
    """``acquire`` with these ``options``, and on the simulated rig with a crack that deepens."""
    for name in options.keys() & _NOT_FOR_A_WATCH:
        raise UsageError(f"`{name.strip('_')}=` of acquire has no place in a watch; leave it out")
    if grow_crack_mm is not None and not (grow_crack_mm >= 0 and options.get("device") == SIM):
        raise UsageError("`grow_crack_mm=` takes 0 or more millimetres, and needs `device=sim`")

    def record(path: Path, age: int) -> Recordings:
        depth_mm = min((grow_crack_mm or 0) * age, _DEEPEST_CRACK_MM)
        fault = {"fault": f"crack:{depth_mm:g}" if depth_mm else "healthy"}
        return acquire(**{**options, **({} if grow_crack_mm is None else fault)}, output=path)

    return record


def from_daq(record: Recorder, folder: Path, watch: Watch, interval_s: float) -> Iterator[Take]:
    """A take from ``record`` after each interval. One that fails is a take with an error.

    Files are named by the watch and the take's number, so one that a kill left unjudged is found.
    """
    folder.mkdir(parents=True, exist_ok=True)

    def ending() -> str:
        return f"_{watch.file.state['id']}_{watch.takes + 1}.h5"

    def attempt(make: Callable[[Path], Recordings], path: Path) -> Take:
        began = utc_time(time.time())
        try:
            recordings = make(path)
        except UsageError:  # wrong options will not mend themselves
            raise
        except (RotorkitError, OSError) as error:
            return Take(str(path), began, error=str(error))
        take = takes_in(recordings)[0]
        # A strict line has whole seconds, as scripts that read it expect.
        return replace(take, key=None, time=began if watch.strict else take.time)

    for left in [*folder.glob(f"*{ending()}")][:1] or [*folder.glob(f"*{ending()}{SUFFIX}")][:1]:
        if left.is_dir():
            yield attempt(recover, left)
        else:
            yield replace(read_takes(left, {}, ImportOptions())[0], key=None)
    age = 0
    while True:
        path = folder / (utc_time(time.time()).replace(":", "") + ending())
        yield attempt(partial(record, age=age), path)
        age += watch.baseline.exists or not watch.learns
        time.sleep(interval_s)
