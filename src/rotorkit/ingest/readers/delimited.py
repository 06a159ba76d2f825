"""Text tables: any separator, decimal commas, header blocks, unit rows and time columns."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from rotorkit.ingest.cells import CLOCK
from rotorkit.ingest.encoding import decode
from rotorkit.ingest.options import ImportOptions
from rotorkit.ingest.readers import interleaved, printed
from rotorkit.ingest.readers.arrays import MOST_CHANNELS, NOT_SAMPLES, matrix_readings
from rotorkit.ingest.readers.body import read_body
from rotorkit.ingest.readers.dialect import Structure, find_structure
from rotorkit.ingest.readers.headers import Header, read_header
from rotorkit.ingest.readers.reading import Reading, Series, Unreadable
from rotorkit.ingest.readers.roles import is_speed, is_time

_HEAD_LINES = 1000  # the header and the structure are found in these
_LONE_DECIMAL = re.compile(r"[^.]*?(\d+\.\d+)[^.]*")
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
        samples = [header.names[i].lower() not in NOT_SAMPLES for i in structure.columns]
        return matrix_readings(table[samples].T, options.rows, how, header.rate_hz)

    notes += _doubts(head[: structure.first], rows, header, structure, reworded=bool(headings))
    titles = [name or str(i + 1) for i, name in enumerate(header.names)]
    owner = None
    if options.split_by not in (None, "none"):
        owner = interleaved.column_to_split_by(str(options.split_by), titles)
    top_lines = [head[at] for at in lines[lines < len(head)].tolist()]
    measured = any(len(set(values[:64].tolist())) > 8 for values in table)
    ids = [
        i
        for i, values in zip(structure.columns, table, strict=True)
        if interleaved.IDENTIFIER.fullmatch(titles[i]) or (measured and interleaved.cycles(values))
    ]
    others = [i for i in range(structure.width) if i not in (*structure.columns, owner)]
    cells = {i: _cells(top_lines, i, structure) for i in (*others, *ids)}
    if not options.split_by:
        interleaved.refuse_interleaved({titles[i]: cells[i] for i in cells})
    if not options.channels:
        _refuse_mixed({titles[i]: cells[i] for i in others})
    if unread := [i for i in others if header.names[i] or len(set(cells[i])) > 1]:
        left_out = (header.names[i] or f"column {i + 1}" for i in unread)
        notes.append(f"columns without numbers were left out: {', '.join(left_out)}")
    units = [CLOCK if i in structure.clocks else unit for i, unit in enumerate(header.units)]
    series = [
        Series(values, header.names[i], units[i], header.rate_hz)
        for i, values in zip(structure.columns, table, strict=True)
        if i != owner
    ]
    if header.scale not in (None, 1):
        series = [_in_steps(one, header) for one in series]
    reading = Reading(series, how, rpm=header.rpm, breaks=breaks, notes=notes, step_s=header.step_s)
    if owner is None:
        return [reading]
    every = data.decode().split("\n")
    return interleaved.split(reading, _cells([every[at] for at in lines], owner, structure))


def _in_steps(series: Series, header: Header) -> Series:
    """Whole numbers under a stated scale factor are counts, whatever unit the header names."""
    if not series.unit or is_time(series) or is_speed(series) or (series.values % 1).any():
        return series
    return replace(series, unit=f"steps of {header.scale:g} {series.unit}")


def _doubts(
    above: list[str], rows: int, header: Header, structure: Structure, *, reworded: bool
) -> Iterator[str]:
    """Signs in the lines ``above`` the numbers that the table is not whole."""
    if not above:
        return
    if rows + len(above) in _EXCEL_ROW_LIMITS:
        yield "it has exactly as many lines as Excel can hold, so it may have been cut short"
    if header.samples and rows < header.samples:
        yield f"its header announces {header.samples:.0f} rows, but it holds only {rows}"
    if reworded and re.search(r"\d\.\d", above[-1]):
        yield f"line {len(above)} is not worded like the rest, and was left out"
    (heading,) = structure.dialect.rows(above[-1:])
    if heading[: structure.width] == header.names and any(heading[structure.width :]):
        yield "its heading has more names than there are columns; if they are off, give `names=`"


def _refuse_mixed(columns: dict[str, list[str]]) -> None:
    """A column of text that holds a new measured value in each row is a channel in disguise."""
    for name, cells in columns.items():
        values = {found[1] for cell in cells if (found := _LONE_DECIMAL.fullmatch(cell))}
        if len(values) > max(8, len(cells) / 4) and not is_time(Series(np.empty(0), name)):
            raise Unreadable(
                f"column {name} mixes numbers with text, as in {cells[-1][:40]!r}; save plain "
                "numbers, or give `channels=` to read only the other columns"
            )


def _head(data: bytes) -> list[str]:
    return [line.decode().rstrip("\r\n") for line in islice(io.BytesIO(data), _HEAD_LINES)]


def _cells(lines: list[str], column: int, structure: Structure) -> list[str]:
    return ["".join(row[column : column + 1]).strip() for row in structure.dialect.rows(lines)]
