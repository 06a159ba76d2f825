"""Text tables: any separator, decimal commas, header blocks, unit rows and time columns."""

import io
from itertools import islice
from pathlib import Path

from rotorkit.ingest.cells import CLOCK
from rotorkit.ingest.encoding import decode
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers.arrays import MOST_CHANNELS, matrix_readings
from rotorkit.ingest.readers.body import read_body
from rotorkit.ingest.readers.dialect import find_structure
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
    head = [line.decode().rstrip("\r\n") for line in islice(io.BytesIO(data), _HEAD_LINES)]
    structure = find_structure(head, options)
    header = read_header(head, structure)
    table, breaks, notes = read_body(data, head, structure)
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
        for i, values in zip(structure.columns, table, strict=True)
    ]
    return [Reading(series, how, rpm=header.rpm, breaks=breaks, notes=notes)]
