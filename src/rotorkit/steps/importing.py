"""``import``: files and arrays to recordings."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rotorkit.data.channels import Channels
from rotorkit.data.history import logged
from rotorkit.data.quality import Flag, Quality
from rotorkit.data.recordings import Recording, Recordings, RecordingStream, collected
from rotorkit.errors import RotorkitError, UsageError, choose
from rotorkit.feedback import note
from rotorkit.ingest.channels import conform
from rotorkit.ingest.files import Imported, import_file, import_readings
from rotorkit.ingest.patterns import Pattern
from rotorkit.ingest.public_sets import LAYOUTS
from rotorkit.ingest.readers import READERS
from rotorkit.ingest.readers.arrays import matrix_takes
from rotorkit.ingest.readers.assemble import assemble
from rotorkit.ingest.readers.reading import Unreadable
from rotorkit.ingest.settings import ImportSettings
from rotorkit.ingest.sources import Source, find_sources
from rotorkit.parallel import thread_map

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True, kw_only=True, eq=False)
class FileStream(RecordingStream):
    """Recordings on their way from files. ``inputs`` are all the files that are read."""

    inputs: tuple[Path, ...] = ()


def stream_files(files: Files = (), **options: Any) -> FileStream:
    """Import files or folders, a few at a time, measuring each one's speed and quality.

    ``options`` are those of ``rotorkit import``, listed in ``ImportSettings``: ``manifest``,
    ``pattern``, ``layout``, ``rate``, ``rpm``, ``label``, ``unit``, ``sensitivity``, ``tach``...

    Example: ``import_files("rig", pattern="{label}_{rpm}.csv", rate=25600, unit="g")``
    """
    sources, settings = _plan(files, options)
    skipped: list[dict[str, str]] = []
    history = logged("import", **settings.given(), files=len(sources), skipped=skipped)
    imported = _good(_import_all(sources, settings), settings, skipped)
    first = next(imported, None)
    if first is None:
        raise RotorkitError("none of the files could be imported; see the causes above")
    named = (settings.manifest, settings.labels, settings.tach)
    return FileStream(
        channels=first.channels,
        items=_recordings(chain([first], imported), settings, skipped),
        count=len(sources) * len(first.recordings),
        history=history,
        inputs=(*(s.path for s in sources), *(Path(str(name)) for name in named if name)),
    )


import_files = collected(stream_files)


def preview_files(files: Files = (), **options: Any) -> Iterator[Imported | RotorkitError]:
    """How each file would be imported, or why it would not."""
    sources, settings = _plan(files, options)
    first = None
    for _, result in _import_all(sources, settings):
        yield result
        if isinstance(result, Imported):
            first = first or result
            try:
                _conformed(result, first.channels, first.source)
            except RotorkitError as error:
                yield error


def from_array(signal: ArrayLike, rate: float, **options: Any) -> Recordings:
    """Recordings from an array of (time,), (channels, time) or (recordings, channels, time).

    ``rate`` is in Hz, and ``options`` are those of ``import_files``. ``label``, ``rpm`` and
    ``group`` may hold one value for each recording; ``rows="recordings"`` reads (recordings, time).

    Example: ``from_array(x, 25600, rpm=1750, unit="g", names=["x", "y"])``
    """
    array = np.asarray(signal)
    each = {n: options.pop(n) for n in ("label", "rpm", "group") if np.ndim(options.get(n, 0)) > 0}
    rows: dict[str, Any] = {"rows": "recordings"} if array.ndim == 3 else {}
    settings = ImportSettings(rate=rate, **(rows | options))
    try:
        takes = matrix_takes(array, settings.hints(rate), "array")
        readings = [assemble(take, settings.hints(rate)) for take in takes]
    except Unreadable as error:
        raise RotorkitError(f"the array {error}") from error
    if any(len(values) != len(readings) for values in each.values()):
        raise UsageError(
            f"give one {' and '.join(each)} for each of the {len(readings)} recordings"
        )
    imported = []
    for i, reading in enumerate(readings):
        own = replace(settings, **{name: list(values)[i] for name, values in each.items()})
        imported.append(import_readings([reading], "array", {}, own))
    return RecordingStream(
        channels=imported[0].channels,
        items=_recordings(iter(imported), settings, []),
        history=logged("import", **settings.given()),
    ).collect()


def _plan(files: Files, options: dict[str, Any]) -> tuple[list[Source], ImportSettings]:
    """The files, and the settings with those of the layout filled in."""
    settings = ImportSettings(**options)
    layout = choose(LAYOUTS, settings.layout, "layout") if settings.layout else None
    sources = find_sources(
        [files] if isinstance(files, str | os.PathLike) else list(files),
        Path(settings.manifest) if settings.manifest else None,
        Pattern(settings.pattern) if settings.pattern else None,
        [layout.suffix] if layout else list(READERS),
        settings.encoding,
    )
    if layout:
        settings = ImportSettings(**(layout.options([s.path for s in sources]) | settings.given()))
    return sources, settings


def _import_all(
    sources: list[Source], settings: ImportSettings
) -> Iterator[tuple[Source, Imported | RotorkitError]]:
    def attempt(source: Source) -> tuple[Source, Imported | RotorkitError]:
        try:
            return source, import_file(source, settings)
        except UsageError:
            raise
        except RotorkitError as error:
            return source, error

    return thread_map(attempt, sources) if len(sources) > 1 else map(attempt, sources)


def _good(
    results: Iterator[tuple[Source, Imported | RotorkitError]],
    settings: ImportSettings,
    skipped: list[dict[str, str]],
) -> Iterator[Imported]:
    for source, result in results:
        if isinstance(result, Imported):
            yield result
        else:
            _skip(str(source.path), result, settings, skipped)


def _skip(
    source: str, error: RotorkitError, settings: ImportSettings, skipped: list[dict[str, str]]
) -> None:
    if not settings.skip_bad:
        raise error
    skipped.append({"source": source, "cause": str(error).removeprefix(f"{source}: ")})
    note(f"skipped {error}")


def _conformed(one: Imported, channels: Channels, first: str) -> list[Recording]:
    return [
        replace(item, signal=conform(item.signal, one.channels, channels, one.source, first))
        for item in one.recordings
    ]


def _recordings(
    imported: Iterator[Imported], settings: ImportSettings, skipped: list[dict[str, str]]
) -> Iterator[Recording]:
    """Every recording, with the first file's channels. Each remark is made once, at the end."""
    first: tuple[Channels, str] | None = None
    seen: dict[tuple[str, int], str] = {}
    remarks: dict[str, tuple[str, int]] = {}
    for one in imported:
        first = first or (one.channels, one.source)
        try:
            recordings = _conformed(one, *first)
        except RotorkitError as error:
            _skip(one.source, error, settings, skipped)
            continue
        said = dict(one.remarks)
        for item in recordings:
            meta = item.meta
            if (key := (meta["recording"], meta["start"])) in seen:
                flag = Flag("duplicate")
                meta["quality"] = str(Quality.parse(meta["quality"]) | [flag])
                said["duplicate"] = f"{flag.meaning}, {seen[key]}"
            seen.setdefault(key, one.source)
            yield item
        for topic, text in said.items():
            example, count = remarks.get(topic, (f"{one.source}: {text}", 0))
            remarks[topic] = example, count + 1
    for example, count in remarks.values():
        note(example if count == 1 else f"{example} (likewise {count - 1} more)")
