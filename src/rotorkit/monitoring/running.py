"""Opening a history, and the loop over takes with its calls for help."""

import os
import secrets
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from time import time

from rotorkit.data import machine_history as words
from rotorkit.data.history import logged, to_json
from rotorkit.data.labels import healthy_label, is_healthy
from rotorkit.data.machine_history import Line, seconds_of, utc_time
from rotorkit.data.model import Model
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.io.history_file import HistoryFile
from rotorkit.monitoring.settings import Settings
from rotorkit.monitoring.takes import Take
from rotorkit.monitoring.watch import Watch

Hook = str | Callable[[Line], object]


def open_watch(
    path: str | os.PathLike[str] | None,
    given: Settings,
    model: Model | None,
    healthy: Iterable[Take] | None,
    *,
    name: str | None,
    new_baseline: bool,
    strict: bool,
) -> Watch:
    """Go on with the history at ``path``, under the settings ``given`` and else those it has.

    The ``healthy`` takes are read only for a history's first baseline, or for a new one.
    """
    file = HistoryFile(path)
    state = file.state
    settings = Settings(**state.get("settings", {}) | given.given())
    if model:
        settings = replace(settings, expect=_expected(model, settings.expect))
    elif given.expect:
        raise UsageError("`expect=` is a label of a model; give `model=` too")
    elif new_baseline:
        settings = replace(settings, expect=None)
    elif settings.expect:  # else whatever the machine is now would be learnt as normal
        raise RotorkitError(
            f"{file.name}: was watched with a model; give `model=` again, or `new_baseline=True`"
        )
    watch = Watch(file, settings, model, strict=strict)
    file.open_for_takes()
    with file.writing():
        state.setdefault("id", secrets.token_hex(3))
        state["name"] = name or state.get("name") or (Path(path).stem if path else "")
        if settings.given() != state.get("settings") or new_baseline:
            entry = logged("monitor", **settings.given(), from_take=watch.takes + 1)
            state["history"] = [*state.get("history", ()), *entry]
        state["settings"] = settings.given()
        if new_baseline or not (watch.takes or watch.baseline.speeds):
            watch.begin(_only_healthy(list(healthy or ())))
        elif healthy:
            note(f"{file.name}: goes on with its own baseline; `new_baseline=True` replaces that")
    return watch


def _expected(model: Model, label: str | None) -> str:
    label = label or healthy_label(model.classes) or "healthy"
    if label not in model.classes:
        raise RotorkitError(
            f"{model.where}: has no class {label!r}, only {', '.join(model.classes)}; name the "
            "one that is ok with `expect=`"
        )
    return label


def _only_healthy(takes: list[Take]) -> list[Take]:
    """``takes`` without those whose labels name a fault, if the labels tell them apart."""
    labels = [take.recording.meta["label"][0] if take.recording else "" for take in takes]
    if len(set(labels)) < 2:
        return takes
    if not any(map(is_healthy, labels)):
        raise RotorkitError(
            f"the baseline has the labels {', '.join(sorted(set(labels)))}, and none says "
            "healthy; `select` the healthy recordings"
        )
    return [t for t, label in zip(takes, labels, strict=True) if is_healthy(label) or not label]


def run(
    watch: Watch, takes: Iterable[Take], hook: Hook | None, count: int | None, *, discard_ok: bool
) -> Iterator[Line]:
    """The line of each take that the history lacks, up to ``count`` of them."""
    with closing(watch.file):
        yield from _judged(watch, islice(_new(watch, takes), count), hook, discard_ok)


def _judged(
    watch: Watch, takes: Iterable[Take], hook: Hook | None, discard_ok: bool
) -> Iterator[Line]:
    if last := watch.file.contents().current:
        _announce(watch, last, hook)  # a kill may have come between the take and its call
    for take in takes:
        try:
            line = watch.add(take)
        except RotorkitError as error:
            _call(hook, _last_words(watch, take, error))
            raise
        _announce(watch, line, hook)
        if discard_ok and take.recording and line.status == words.OK:
            take.recording.close()
            Path(take.recording.path).unlink(missing_ok=True)
        yield line


def _new(watch: Watch, takes: Iterable[Take]) -> Iterator[Take]:
    known, late = 0, False
    for take in takes:
        if take.key and watch.file.has_take(take.key):
            known += 1
            if take.file:  # so that it is not read again
                watch.file.name_file(take.key, take.file)
            continue
        seconds, last = seconds_of(take.time), watch.memory.last_s
        if not late and (late := seconds is not None and last is not None and seconds < last):
            note(f"{take.source} is older than the take before it, and is judged after it")
        yield take
    if known:
        note(f"passed over {known} take{'s' * (known > 1)} that had been counted already")


def _announce(watch: Watch, line: Line, hook: Hook | None) -> None:
    """Call ``hook`` when the alarm comes on, turns to danger or has a further cause."""
    causes = {*line.alarm_for, *[words.ALERT] * (words.DANGER in line.alarm_for)}
    causes = {"any"} if watch.strict and line.alarm else causes
    before = set(watch.file.state["announced"])
    now = causes if causes <= before or _call(hook, line) else causes & before
    if now != before:
        with watch.file.writing():
            watch.file.state["announced"] = sorted(now)


def _call(hook: Hook | None, line: Line) -> bool:
    """Whether ``hook`` took the line. A command gets it on standard input, and must exit 0."""
    if hook is None:
        return False
    try:
        if isinstance(hook, str):
            text = f"{to_json(vars(line))}\n".encode()
            subprocess.run(hook, shell=True, input=text, stdout=2, check=True)
        else:
            hook(line)
    except Exception as error:  # whatever a hook does, the watch must go on
        cause = getattr(error, "returncode", None)
        said = f"exit {cause}" if cause else error
        note(f"the hook failed ({said}); it runs again after the next take")
        return False
    return True


def _last_words(watch: Watch, take: Take, error: RotorkitError) -> Line:
    """The call for help of a monitor that cannot store a take, and so must end."""
    return Line(
        time=utc_time(time()),
        take=watch.takes,
        status=words.ERROR,
        not_ok=1,
        alarm=True,
        state=words.UNUSABLE,
        source=take.source,
        reason=f"the monitor has ended: {error}",
        alarm_for=[words.UNUSABLE],
        name=watch.file.state["name"],
    )
