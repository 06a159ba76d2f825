"""Takes as they come: from a folder that a logger fills, or from a DAQ."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from watchfiles import watch as changes_in

from rotorkit.data.history import Stored
from rotorkit.data.machine_history import utc_time
from rotorkit.data.recordings import Recordings
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.ingest.daq.finish import recover
from rotorkit.ingest.daq.spool import SUFFIX
from rotorkit.ingest.daq.wiring import SIM
from rotorkit.ingest.listing import NOT_DATA
from rotorkit.ingest.options import ImportOptions
from rotorkit.monitoring.takes import (
    Source,
    Take,
    file_state,
    files_in,
    is_take_file,
    read_takes,
    stated_time,
    takes_in,
)
from rotorkit.monitoring.watch import Watch

INTERVAL_S = 60
#: A file is read once it has not changed for so long. One that then cannot be read, or is shorter
#: than the take before, is given longer.
SETTLED_S, PATIENCE_S = 2, 60
_RESCAN_S = 60  # network drives may not announce their changes
_UNKNOWN_INTERVAL_S = 3600
TICK_MS = 250
_DEEPEST_CRACK_MM = 5
_NOT_FOR_A_WATCH = {"takes", "pause_s", "output", "folder", "list_", "meter", "recover"}

#: Records a take into a ``path``; ``age`` counts the takes since learning ended.
Recorder = Callable[..., Recordings]


@dataclass
class _Waiting:
    state: str
    since: float
    tried: bool = False


def followed_folder(sources: Sequence[Source], options: ImportOptions) -> Path:
    """The one folder that ``sources`` must name."""
    if len(sources) != 1 or isinstance(sources[0], Stored) or options.manifest:
        raise UsageError("`follow=True` takes one folder, and no manifest")
    if not Path(sources[0]).is_dir():
        raise RotorkitError(f"{sources[0]}: is no folder; name the one that the logger writes to")
    return Path(sources[0])


def from_folder(
    folder: Path, options: ImportOptions, watch: Watch, interval_s: float | None
) -> Iterator[Take]:
    """The takes in ``folder`` that the history lacks, oldest first, and then each new one.

    When none comes for twice ``interval_s`` (or the longest recent gap), an error does.
    """
    waiting: dict[Path, _Waiting] = {}
    heard, scanned, samples = time.monotonic(), -float("inf"), watch.file.state.get("samples", 0)
    changes = changes_in(
        folder,
        watch_filter=None,
        debounce=TICK_MS,
        rust_timeout=TICK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with closing(changes):
        for changed in changes:
            now = time.monotonic()
            paths = [folder / Path(name).relative_to(folder.absolute()) for _, name in changed]
            if now - max(scanned, heard) > _RESCAN_S or scanned < 0:
                paths, scanned = files_in(folder, options) if folder.is_dir() else [], abs(now)
            for path in {*paths, *waiting}:
                _look(path, folder, options, watch, waiting)
            for path in sorted(waiting, key=lambda path: _arrival(path, options)):
                file = waiting[path]
                age = time.monotonic() - file.since
                if age < (PATIENCE_S if file.tried else SETTLED_S):
                    break  # later files wait behind it, so that the order holds
                takes = read_takes(path, {}, options)
                length = sum(int(t.recording.meta["samples"][0]) for t in takes if t.recording)
                if _state(path) != file.state:
                    break
                if not file.tried and age < PATIENCE_S and length < max(1, 0.98 * samples):
                    file.tried = True
                    break
                samples = watch.file.state["samples"] = length or samples
                written = utc_time(_arrival(path, options)[1] / 1e9)
                del waiting[path]
                for take in takes:
                    named = file.state if take is takes[-1] else None
                    before = watch.takes
                    yield replace(take, time=take.time or written, file=named)
                    heard = time.monotonic() if watch.takes > before else heard
            usual = max([*watch.memory.gaps_s, INTERVAL_S]) if watch.memory.gaps_s else None
            silence = 2 * (interval_s or usual or _UNKNOWN_INTERVAL_S)
            if time.monotonic() - heard > silence:
                heard = time.monotonic()
                error = f"no new take has come for {silence:g} s; check the logger"
                yield Take(str(folder), utc_time(time.time()), error=error)


def _look(
    path: Path, folder: Path, options: ImportOptions, watch: Watch, waiting: dict[Path, _Waiting]
) -> None:
    """Note a file that is new or has changed, and forget one that is gone."""
    hidden = any(NOT_DATA.match(part) for part in path.relative_to(folder).parts)
    state = _state(path) if not hidden and is_take_file(path, options) else None
    if state is None or watch.file.has_file(state):
        waiting.pop(path, None)
    elif path not in waiting or waiting[path].state != state:
        waiting[path] = _Waiting(state, time.monotonic())


def _state(path: Path) -> str | None:
    try:
        return file_state(path) if path.is_file() else None
    except OSError:
        return None


def _arrival(path: Path, options: ImportOptions) -> tuple[str, int, Path]:
    try:
        return stated_time(path, {}, options) or "", path.stat().st_mtime_ns, path
    except OSError:
        return "", 0, path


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
        return replace(takes_in(recordings)[0], key=None)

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
