"""The files to import, and what is stated about each by a manifest, a pattern or a layout."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rotorkit.errors import RotorkitError, UsageError
from rotorkit.feedback import note
from rotorkit.ingest.manifest import read_manifest
from rotorkit.ingest.patterns import Pattern
from rotorkit.ingest.readers import READERS

_NOT_DATA = re.compile(r"\.|~\$|__MACOSX|(readme|licen[cs]e|manifest)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """A file, with its cells of the manifest."""

    path: Path
    cells: dict[str, Any] = field(default_factory=dict)


def find_sources(
    files: Sequence[str | os.PathLike[str]],
    manifest: Path | None,
    pattern: Pattern | None,
    suffixes: Sequence[str] = tuple(READERS),
    encoding: str = "",
) -> list[Source]:
    """The files of a manifest, or else those named, with folders and wildcards opened."""
    if bool(files) == bool(manifest):
        raise UsageError("name files or folders, or else give --manifest")
    if manifest:
        return [Source(path, cells) for path, cells in read_manifest(manifest, encoding)]
    return [Source(path) for name in files for path in _expand(Path(name), pattern, suffixes)]


def _expand(path: Path, pattern: Pattern | None, suffixes: Sequence[str]) -> list[Path]:
    if not path.exists() and re.search(r"[*?]", str(path)):  # Windows shells leave these alone
        return sorted(map(Path, glob.glob(str(path), recursive=True))) or [path]  # noqa: PTH207
    if not path.is_dir():
        return [path]
    if (path / "manifest.csv").exists():
        note(f"{path}: its manifest.csv is read only when you give it with --manifest")
    everything = list(_walk(path))
    found = [file for file in everything if file.suffix.lower() in suffixes]
    found = [file for file in found if not pattern or pattern.match(file.absolute()) is not None]
    if not found:
        wanted = f"fit --pattern {pattern.text!r}" if pattern else f"end in {' '.join(suffixes)}"
        raise RotorkitError(f"{path}: holds no files that {wanted}; name the files themselves")
    if others := sorted(set(everything) - set(found)):
        note(f"{path}: passed over {len(others)} of its files by name, such as {others[0].name}")
    return found


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _NOT_DATA.match(path.name):
            continue
        if not path.is_dir():
            yield path
        elif not folder.resolve().is_relative_to(path.resolve()):  # a link may lead back up
            yield from _walk(path)


def pattern_cells(pattern: Pattern, path: Path) -> dict[str, Any]:
    """What the name of ``path`` states."""
    cells: dict[str, Any] | None = pattern.match(path.absolute())
    if cells is None:
        raise RotorkitError(
            f"{path}: does not fit --pattern {pattern.text!r}; rename it, or use a manifest"
        )
    for name in {"rpm", "rate", "hz"} & set(cells):
        cells[name] = float(cells[name].replace(",", "."))
        if not cells[name]:
            raise RotorkitError(f"{path}: its name gives a {name} of 0; rename it or leave it out")
    if "hz" in cells:
        cells["rpm"] = 60 * cells.pop("hz")
    return cells
