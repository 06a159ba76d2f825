"""The numbers of a clean text table, by a compiled parser. Anything doubtful gives None."""

import io
import sys
from itertools import count

import numpy as np

from rotorkit.ingest.readers.body import Body
from rotorkit.ingest.readers.dialect import Structure

# polars parses several times as fast as NumPy, but takes as long to import as NumPy does to parse
# about 12 MB. So the first few small files go to NumPy, and one take is read without that wait.
NUMPY_FILES, _NUMPY_BYTES = 3, 4_000_000
_files = count()


def parse_quickly(data: bytes, first_line: str, structure: Structure) -> Body | None:
    """Read a table of nothing but plain numbers, or return None if it has more."""
    dialect = structure.dialect
    top = structure.values(next(dialect.rows([first_line])))  # may hold extra fields
    if structure.clocks or None in top or not dialect.delimiter.isascii():
        return None
    start = 0
    for _ in range(structure.first + 1):
        start = data.index(b"\n", start) + 1
    if dialect.decimal == "," and data.find(b".", start) >= 0:
        return None  # polars would take a thousands mark for a decimal point
    small = len(data) < _NUMPY_BYTES and "polars" not in sys.modules and next(_files) < NUMPY_FILES
    columns = by_numpy(data, start, structure) if small else None
    if columns is None:
        padded = (
            dialect.delimiter != " " and f" {dialect.delimiter}" in first_line + dialect.delimiter
        )
        columns = by_polars(data, start, structure, padded=padded)
    if columns is None:
        return None
    return Body(
        [np.concatenate([[first], *rest]) for first, rest in zip(top, columns, strict=True)]
    )


def _row_count(data: bytes, line_count: int) -> int:
    """``line_count`` less the blank lines at the end."""
    tail = data[-64:]
    return line_count - max(0, tail[len(tail.rstrip()) :].count(b"\n") - 1)


def by_numpy(data: bytes, start: int, structure: Structure) -> list[list[np.ndarray]] | None:
    """Each numeric column from byte ``start`` on, in pieces."""
    delimiter = None if structure.dialect.delimiter == " " else structure.dialect.delimiter
    try:
        table = np.loadtxt(io.BytesIO(data[start:]), delimiter=delimiter, comments=None, ndmin=2)
    except ValueError:
        return None
    rows = _row_count(data, data.count(b"\n", start) + (not data.endswith(b"\n")))
    fits = table.shape == (rows, structure.width)  # NumPy passes over blank lines
    return [[table[:, i]] for i in structure.columns] if fits else None


def by_polars(
    data: bytes, start: int, structure: Structure, *, padded: bool
) -> list[list[np.ndarray]] | None:
    """Likewise. ``padded`` cells end in spaces, which polars does not take."""
    import polars as pl

    dialect, skipped = structure.dialect, structure.first + 1
    if padded:
        words = _word_count(memoryview(data)[start:], dialect.delimiter)
        data, skipped = data[start:].replace(b" ", b""), 0
    kinds = [pl.Float64 if i in structure.columns else pl.String for i in range(structure.width)]
    try:
        table = pl.scan_csv(
            data,
            has_header=False,
            separator=dialect.delimiter,
            skip_lines=skipped,
            schema={str(i): kind for i, kind in enumerate(kinds)},
            decimal_comma=dialect.decimal == ",",
            encoding="utf8-lossy",
        ).collect()  # every column, so that a row with too many fields is an error
    except pl.exceptions.PolarsError:
        return None
    if padded and words != sum(column.count() for column in table):
        return None  # a space stood inside a cell
    columns = [table[str(i)].head(_row_count(data, table.height)) for i in structure.columns]
    if any(column.null_count() for column in columns):
        return None
    return [[chunk.to_numpy() for chunk in column.get_chunks()] for column in columns]


def _word_count(text: memoryview, delimiter: str) -> int:
    """The number of runs of characters that are neither white space nor the delimiter."""
    codes, total, step = np.frombuffer(text, np.uint8), 0, 1 << 18  # a step stays in the cache
    for at in range(0, len(codes), step):
        piece = codes[at : at + step + 1]
        solid = (piece > ord(" ")) & (piece != ord(delimiter))
        total += int(np.count_nonzero(solid[1:] > solid[:-1]) + (at == 0 and solid[0]))
    return total
