"""Choose an exporter by the suffix, and name the files that it writes."""

from pathlib import Path
from typing import IO

import numpy as np

from rotorkit.data.recordings import Recordings
from rotorkit.data.samples import Samples
from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note, track
from rotorkit.io.atomic import replacing, replacing_all
from rotorkit.io.exporters import mat, npz, table, wav
from rotorkit.io.exporters.contents import described
from rotorkit.io.store import Container

_WRITERS = {".csv": table.write, ".npz": npz.write, ".mat": mat.write}
SUFFIXES = (*_WRITERS, ".wav")


def write_files(item: Container, path: Path, meta: bool) -> list[Path]:
    """Write ``item`` in the format that the suffix names, and return the paths written."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise UsageError(f"{path}: the format goes by the suffix; use {', '.join(SUFFIXES)}")
    if meta and suffix != ".csv":
        raise UsageError(f"{path}: `meta=True` writes a table; name a .csv file")
    if suffix == ".wav":
        return _write_sounds(item, path)
    _spare_sources(item, [path])
    with replacing(path) as part, part.open("wb") as stream:
        write_stream(item, stream, suffix, meta)
    return [path]


def write_stream(item: Container, stream: IO[bytes], suffix: str, meta: bool) -> None:
    if not meta:
        _WRITERS[suffix](item, stream)
    elif isinstance(item, Recordings | Samples):
        table.write_table(described(item.meta), stream)
    else:
        raise RotorkitError(f"{item.where}: a {item.kind} file has no rows; leave out `meta=True`")


def _write_sounds(item: Container, path: Path) -> list[Path]:
    if not isinstance(item, Recordings):
        raise RotorkitError(
            f"{item.where}: is a {item.kind} file, and WAV holds only recordings; "
            "export to .csv, .npz or .mat"
        )
    wav.check(item)
    if (item.meta["rate_hz"] % 1).any():
        note("WAV holds whole rates only, so it is rounded; export `meta=True` has it exactly")
    digits, several = len(str(len(item))), len(item) > 1
    numbered = [path.with_stem(f"{path.stem}-{i + 1:0{digits}}") for i in range(len(item))]
    sounds = numbered if several else [path]
    manifest = [path.with_name(f"{path.stem}-manifest.csv")] if several else []
    _spare_sources(item, sounds + manifest)
    with replacing_all(sounds + manifest) as parts:  # the manifest last: it marks a complete set
        for row, part in track(enumerate(parts), "recordings", len(parts)):
            with part.open("wb") as stream:
                if row < len(sounds):
                    wav.write(item, row, stream)
                else:
                    table.write_table(_manifest(item.meta, sounds), stream)
    if several:
        note(f"wrote {sounds[0]} to {sounds[-1].name}, listed in {manifest[0].name}")
    return sounds + manifest


def _manifest(meta: Table, sounds: list[Path]) -> Table:
    """The columns that ``import --manifest`` reads."""
    names = np.array([sound.name for sound in sounds], object)
    columns = {"label": "label", "rpm": "rpm", "rate": "rate_hz", "group": "group"}
    return Table({"path": names} | {name: meta[column] for name, column in columns.items()})


def _spare_sources(item: Container, paths: list[Path]) -> None:
    """Raw measurements have these same suffixes, and must never be overwritten."""
    existing = {path.resolve(): path for path in paths if path.exists()}
    if existing and isinstance(item, Recordings | Samples):
        for source in set(item.meta["source"]) - {""}:
            if path := existing.get(Path(source).resolve()):
                raise RotorkitError(
                    f"{path}: is the raw file that these rows were imported from; "
                    "choose another name for the output"
                )
