"""``monitor``: a machine's state, take by take."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from rotorkit.data.machine_history import Line
from rotorkit.data.model import Model
from rotorkit.errors import UsageError
from rotorkit.ingest.options import ImportOptions
from rotorkit.monitoring.folder import followed_folder, from_folder
from rotorkit.monitoring.running import Hook, open_watch, run
from rotorkit.monitoring.settings import INTERVAL_S, Settings
from rotorkit.monitoring.takes import Source, each_source, replayed


def monitor(
    takes: Source | Iterable[Source] = (),
    *,
    history: str | os.PathLike[str] | None = None,
    learn: int | None = None,
    baseline: Source | Iterable[Source] = (),
    new_baseline: bool = False,
    model: Model | None = None,
    expect: str | None = None,
    machine: str | None = None,
    bearing: str | None = None,
    name: str | None = None,
    alarm: str | None = None,
    strict: bool = False,
    hook: Hook | None = None,
    count: int | None = None,
    follow: bool = False,
    acquire: Mapping[str, Any] | None = None,
    interval_s: float | None = None,
    folder: str | os.PathLike[str] = "takes",
    discard_ok: bool = False,
    grow_crack_mm: float | None = None,
    **importing: Any,
) -> Iterator[Line]:
    """Watch one machine, and yield a ``Line`` for each take. Takes are judged as you iterate.

    ``takes`` are recordings, files or folders, in order of their ``time``; ``importing`` has the
    options of ``import_files`` for raw ones. With ``follow``, one folder is watched for new files.
    ``acquire`` holds options of ``acquire``, to record a take into ``folder`` every ``interval_s``.

    Limits come from the first ``learn`` takes (10), or from a ``baseline`` of healthy ones, and
    from ISO 20816-3 for the class ``machine``. A ``model``'s verdict must be ``expect``. ``alarm``
    is N/M: N of the last M takes raise it, and ``hook``, a command or a function, gets that line.

    The file ``history`` keeps every take, the baseline, the alarm and these settings. A later call
    goes on from it, passing over the takes that it has. ``new_baseline`` learns the machine anew.
    """
    settings, options = Settings(learn, alarm, machine, bearing, expect), ImportOptions(**importing)
    sources, healthy = each_source(takes), each_source(baseline)
    if (count or 0) < 0 or not 0 <= (interval_s or 0) < math.inf:
        raise UsageError("`count=` and `interval_s=` must be 0 or more")
    if acquire is None and (discard_ok or grow_crack_mm is not None):
        raise UsageError("`discard_ok=True` and `grow_crack_mm=` are for `acquire=`")
    if acquire is not None and (sources or follow or importing):
        raise UsageError("takes from `acquire=` need no files, and no options but its own")
    if acquire is not None:
        from rotorkit.monitoring import daq  # loads the simulator and the devices' code
        from rotorkit.steps.acquire import acquire as record

        recorder = daq.recorder(record, acquire, grow_crack_mm)
    followed = followed_folder(sources, options) if follow else None
    arriving = replayed(() if follow else sources, options, manifest=not follow)
    known = replayed(healthy, options, manifest=False) if healthy else None
    how = {"new_baseline": new_baseline, "strict": strict}
    watch = open_watch(history, settings, model, known, name=name, **how)
    if followed:
        arriving = from_folder(followed, options, watch, interval_s)
    elif acquire is not None:
        pause_s = INTERVAL_S if interval_s is None else interval_s
        arriving = daq.from_daq(recorder, Path(folder), watch, pause_s)
    return run(watch, arriving, hook, count or None, discard_ok=discard_ok)
