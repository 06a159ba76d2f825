"""Text tables: any separator, decimal commas, header blocks, unit rows and time columns."""

import io
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from rotorkit.ingest.cells import CLOCK
from rotorkit.ingest.encoding import decode
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers import interleaved, printed
from rotorkit.ingest.readers.arrays import MOST_CHANNELS, matrix_readings
from rotorkit.ingest.readers.body import read_body
from rotorkit.ingest.readers.dialect import Structure, find_structure
from rotorkit.ingest.readers.headers import read_header
from rotorkit.ingest.readers.reading import Reading, Series

_HEAD_LINES = 1000  # the header and the structure are found in these
_NOT_SAMPLES = ("label", "class", "target", "id", "index", "rpm")  # beside a recording in a row
_EXCEL_ROW_LIMITS = (65_536, 1_048_576)


def read(path: Path, options: ImportOptions) -> list[Reading]:
    data = path.read_bytes()
    top = data[:4096].replace(b"\r\n", b"")[:-1]
    if not data.isascii() or b"\0" in top or b"\r" in top:  # else it is UTF-8 lines already
        data = decode(data, options.encoding).encode()
    data = data.rstrip(b"\x1a")
    head, headings = _head(data), list[tuple[str, str]]()
    if table_form := printed.as_table(data, head, options):
        data, headings = table_form
        head, options = _head(data), replace(options, delimiter="tab")
    structure = find_structure(head, options)
    header = read_header(head, structure)
    if len(headings) == structure.width:
        header = replace(header, names=[n for n, _ in headings], units=[u for _, u in headings])
    table, lines, breaks, notes = read_body(data, head, structure)
    how, rows = f"text, {structure.dialect}", table.shape[1]
    if structure.first:
        how += f", numbers from line {structure.first + 1}"
    lone_row = rows == 1 and not any(header.names)
    wide = len(table) > MOST_CHANNELS and options.rows != "samples"
    if options.rows in ("channels", "recordings") or wide or lone_row:
        samples = [header.names[i].lower() not in _NOT_SAMPLES for i in structure.columns]
        return matrix_readings(table[samples].T, options.rows, how, header.rate_hz)

    if rows + structure.first in _EXCEL_ROW_LIMITS and structure.first:
        notes.append(
            "it has exactly as many lines as Excel can hold, so it may have been cut short"
        )
    if header.samples and rows < header.samples:
        notes.append(f"its header announces {header.samples:.0f} rows, but it holds only {rows}")
    titles = [name or str(i + 1) for i, name in enumerate(header.names)]
    top_cells = _cells(head, lines[lines < len(head)], structure)
    text = [i for i, cells in enumerate(top_cells) if i not in structure.columns and any(cells)]
    owner = None
    if not options.split_by:
        ids = [i for i in structure.columns if interleaved.IDENTIFIER.fullmatch(titles[i])]
        interleaved.refuse_interleaved({titles[i]: top_cells[i] for i in (*text, *ids)})
    elif options.split_by != "none":
        owner = interleaved.column_to_split_by(options.split_by, titles)
    named = [i for i, name in enumerate(header.names) if name and i not in structure.columns]
    if unread := [titles[i] for i in sorted({*text, *named} - {owner})]:
        notes.append(f"columns without numbers were left out: {', '.join(unread)}")
    units = [CLOCK if i in structure.clocks else unit for i, unit in enumerate(header.units)]
    series = [
        Series(values, header.names[i], units[i], header.rate_hz)
        for i, values in zip(structure.columns, table, strict=True)
        if i != owner
    ]
    reading = Reading(series, how, rpm=header.rpm, breaks=breaks, notes=notes, step_s=header.step_s)
    if owner is None:
        return [reading]
    return interleaved.split(reading, _cells(data.decode().split("\n"), lines, structure)[owner])


def _head(data: bytes) -> list[str]:
    return [line.decode().rstrip("\r\n") for line in islice(io.BytesIO(data), _HEAD_LINES)]


def _cells(lines: list[str], numbers: np.ndarray, structure: Structure) -> list[list[str]]:
    """The text of each column, on the lines with these ``numbers``."""
    rows = list(structure.dialect.rows(lines[at] for at in numbers.tolist()))
    return [
        [row[i].strip() if i < len(row) else "" for row in rows] for i in range(structure.width)
    ]
