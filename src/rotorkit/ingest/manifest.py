"""Manifests: tables that list files, with what is known about each."""

import csv
import io
import math
import re
import unicodedata
from pathlib import Path
from typing import Any

from rotorkit.errors import RotorkitError, cannot_read
from rotorkit.ingest.readers.cells import could_be_thousands, number
from rotorkit.ingest.readers.encoding import decode
from rotorkit.ingest.readers.reading import Unreadable
from rotorkit.io.csv_cells import unguard

_SPELLINGS = {
    "path": ("path", "file", "filename", "filepath"),
    "label": ("label",),
    "rpm": ("rpm", "speedrpm"),
    "rate": ("rate", "ratehz", "samplerate", "sampleratehz", "samplingrate", "samplingratehz"),
    "group": ("group",),
}
_COLUMNS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_SUFFIXES = {"rpm": {"": 1, "rpm": 1}, "rate": {"": 1, "hz": 1, "khz": 1000}}
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,11})([.,]\d+)?")


def read_lines(path: Path, encoding: str = "") -> list[str]:
    """The lines of a small text file."""
    try:
        return io.StringIO(decode(path.read_bytes(), encoding)).readlines()
    except OSError as error:
        raise cannot_read(path, error) from error
    except Unreadable as error:
        raise RotorkitError(f"{path}: is not text; save it as CSV in UTF-8") from error


def read_manifest(path: Path, encoding: str = "") -> list[tuple[Path, dict[str, Any]]]:
    """Each listed file, relative to the manifest, with its filled cells by column."""
    lines = read_lines(path, encoding)
    try:
        start, delimiter, names = _find_heading(lines)
        reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
        rows = {}
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            commented = cells and cells[0].startswith("#") and not (path.parent / cells[0]).exists()
            if any(cells) and not commented and [*map(_column, cells)] != names:
                line = start + 1 + reader.line_num
                rows[line] = _row(names, cells, line, delimiter)
    except (Unreadable, csv.Error) as error:
        raise RotorkitError(f"{path}: {error}") from error
    if not rows:
        raise RotorkitError(f"{path}: lists no files; add a row for each")
    for name in set(names) - set(_SPELLINGS):
        filled = [row for row in rows.values() if name in row]
        if all(_PLAIN_NUMBER.fullmatch(row[name]) for row in filled):
            for row in filled:
                row[name] = float(row[name].replace(",", "."))
    return [(path.parent / row.pop("path").replace("\\", "/"), row) for row in rows.values()]


def _column(heading: str) -> str:
    return _COLUMNS.get(re.sub(r"[\W_]", "", heading).lower(), heading.strip())


def _find_heading(lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line that names a ``path`` column, with its delimiter and names."""
    for at, line in enumerate(lines[:100]):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [_column(cell) for cell in cells]
            if "path" not in names:
                continue
            if twice := {name for name in names if name and names.count(name) > 1}:
                raise Unreadable(f"has two columns for {min(twice)!r}; remove or rename one")
            return at, delimiter, names
    raise Unreadable("has no column named path; begin with a line such as path,label,rpm,rate")


def _row(names: list[str], cells: list[str], line: int, delimiter: str) -> dict[str, Any]:
    if any(cells[len(names) :]):
        raise Unreadable(
            f"line {line} has {len(cells)} fields where the heading has {len(names)}; "
            f"put quotes round any cell that holds {delimiter!r}"
        )
    row: dict[str, Any] = {
        n: unguard(cell) for n, cell in zip(names, cells, strict=False) if n and cell
    }
    if "label" in row:
        row["label"] = unicodedata.normalize("NFC", row["label"])
    if "path" not in row:
        raise Unreadable(f"line {line} has no path; fill it in, or delete the line")
    for name in set(row) & set(_SUFFIXES):
        value = _quantity(row.pop(name), name, line, delimiter)
        row |= {} if math.isnan(value) else {name: value}
    return row


def _quantity(cell: str, name: str, line: int, delimiter: str) -> float:
    """A speed or a rate, perhaps with its unit, or NaN if it is marked missing."""
    digits, unit = re.fullmatch(r"(?is)(.*?)\s*(rpm|k?hz|)", cell).groups()  # type: ignore[union-attr]
    factor = _SUFFIXES[name].get(unit.lower())
    digits = re.sub(r"(?<=\d) (?=\d{3}\b)", "", digits)
    value = number(digits, lone_group=delimiter == ",")
    value = number(digits, ",") if value is None else value
    if value is None or factor is None or value <= 0 or math.isinf(value):
        raise Unreadable(
            f"line {line}: {name} is {cell!r}; give a positive number, or leave it blank"
        )
    if value * factor < 100 and could_be_thousands(digits):
        raise Unreadable(
            f"line {line}: the mark in {name} {cell!r} may separate thousands or decimals; "
            "write it without a thousands mark"
        )
    return value * factor
