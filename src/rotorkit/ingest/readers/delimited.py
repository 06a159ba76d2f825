"""Text tables: any separator, decimal commas, header blocks, unit rows and time columns."""

from pathlib import Path

import numpy as np

from rotorkit.ingest.readers.arrays import MOST_CHANNELS, matrix_takes
from rotorkit.ingest.readers.body import Body, parse_carefully
from rotorkit.ingest.readers.cells import CLOCK
from rotorkit.ingest.readers.dialect import Structure, find_structure
from rotorkit.ingest.readers.encoding import decode
from rotorkit.ingest.readers.headers import read_header
from rotorkit.ingest.readers.quick import parse_quickly
from rotorkit.ingest.readers.reading import Hints, Series, Take, Unreadable

QUICK_BYTES = 400_000  # below this, importing polars costs more than it saves
_HEAD_BYTES = 16_384
_NOT_SAMPLES = ("label", "class", "target", "id", "index", "rpm")  # beside a recording in a row
_EXCEL_ROW_LIMITS = (65_536, 1_048_576)


def read(path: Path, hints: Hints) -> list[Take]:
    data = path.read_bytes()
    lines, structure, body = _read_quickly(data, hints) or _read_carefully(data, hints)
    header = read_header(lines, structure)
    how, notes, rows = f"text, {structure.dialect}", list(body.notes), len(body.columns[0])
    if structure.first:
        how += f", numbers from line {structure.first + 1}"
    lone_row = rows == 1 and not any(header.names)
    wide = len(body.columns) > MOST_CHANNELS and hints.rows != "samples"
    if hints.rows in ("channels", "recordings") or wide or lone_row:
        named = zip(structure.columns, body.columns, strict=True)
        samples = [values for i, values in named if header.names[i].lower() not in _NOT_SAMPLES]
        return matrix_takes(np.stack(samples, axis=1), hints, how, header.rate_hz)

    if rows + structure.first in _EXCEL_ROW_LIMITS and structure.first:
        notes.append(
            "it has exactly as many lines as Excel can hold, so it may have been cut short"
        )
    if header.samples and rows < header.samples:
        notes.append(f"its header announces {header.samples:.0f} rows, but it holds only {rows}")
    unread = [name for i, name in enumerate(header.names) if name and i not in structure.columns]
    if unread:
        notes.append(f"columns without numbers were left out: {', '.join(unread)}")
    series = [
        Series(
            values,
            header.names[i],
            CLOCK if i in structure.clocks else header.units[i],
            header.rate_hz,
        )
        for i, values in zip(structure.columns, body.columns, strict=True)
    ]
    return [Take(series, how, rpm=header.rpm, breaks=body.breaks, notes=notes)]


def _read_carefully(data: bytes, hints: Hints) -> tuple[list[str], Structure, Body]:
    lines = decode(data, hints.encoding).rstrip("\x1a").split("\n")
    structure = find_structure(lines, hints)
    return lines, structure, parse_carefully(lines, structure)


def _read_quickly(data: bytes, hints: Hints) -> tuple[list[str], Structure, Body] | None:
    """A large file whose top shows a narrow table, and whose rest keeps to it, or else None."""
    head = data[: data.rfind(b"\n", 0, _HEAD_BYTES) + 1]
    if len(data) < QUICK_BYTES or b"\0" in head or head.count(b"\n") < 50:
        return None
    try:
        lines = decode(head, hints.encoding).split("\n")
        structure = find_structure(lines, hints)
    except Unreadable:
        return None
    if len(lines) != head.count(b"\n") + 1 or structure.first > len(lines) // 2:
        return None
    body = parse_quickly(data, lines[structure.first], structure)
    return None if body is None else (lines, structure, body)
