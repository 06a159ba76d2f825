"""The numbers of a text table: quickly when they are clean, and otherwise cell by cell."""

from array import array
from dataclasses import dataclass, field

import numpy as np

from rotorkit.io.readers.dialect import COMMENT, Structure
from rotorkit.io.readers.reading import Unreadable

_FOOTER_LINES = 12


@dataclass(frozen=True, eq=False)
class Body:
    """One array per numeric column, and the rows before which the heading came again."""

    columns: list[np.ndarray]
    breaks: tuple[int, ...] = ()
    notes: list[str] = field(default_factory=list)


def parse_carefully(lines: list[str], structure: Structure) -> Body:
    """Read every line from the first of data. Damage is reported with its line number."""
    header = {line.strip() for line in lines[: structure.first]}
    values, breaks = array("d"), []
    count, last, blanks = len(structure.columns), structure.columns[-1], 0
    stray: list[tuple[int, str]] = []
    rows = structure.dialect.rows(lines[structure.first :])
    for at, row in enumerate(rows, structure.first):
        if not any(map(str.strip, row)):
            blanks += 1
            continue
        cells, text = structure.values(row), lines[at].strip()
        if text in header:
            breaks.append(len(values) // count)
        elif text.startswith(COMMENT) and (None in cells or len(row) <= last):
            continue
        elif None in cells:
            stray.append((at, row[structure.columns[cells.index(None)]]))
        elif stray:
            raise _not_a_number(*stray[0], structure)
        elif len(row) <= last and not any(map(str.strip, lines[at + 1 :])):
            raise Unreadable(
                f"is truncated: its last line, {at + 1}, has {len(row)} of {structure.width} "
                "fields; copy it again, or delete that line"
            )
        elif at > structure.first and any(
            map(structure.dialect.holds_value, row[structure.width :])
        ):
            raise Unreadable(
                f"line {at + 1} has {len(row)} fields where the others have {structure.width}; "
                "mend or delete that line"
            )
        else:
            values.extend(cells)  # type: ignore[arg-type]
    notes = _footer_notes(stray, lines, structure)
    if count == 1 and 2 < blanks < len(values) / 2:
        notes.append("blank lines among the samples were passed over")
    table = np.frombuffer(values).reshape(-1, count)
    return Body(list(table.T), tuple(sorted(set(breaks) - {0, len(table)})), notes)


def _footer_notes(
    stray: list[tuple[int, str]], lines: list[str], structure: Structure
) -> list[str]:
    """A few lines of text may follow the data, but not lines that begin as data does."""
    for at, cell in stray:
        (row,) = structure.dialect.rows([lines[at]])
        begins = structure.values(row)[0] is not None or cell.strip()[0] in "+-.0123456789"
        if len(stray) > _FOOTER_LINES or (begins and (len(row) > 1 or " " not in cell.strip())):
            raise _not_a_number(at, cell, structure)
    return ["text below the last row of numbers was left out"] if stray else []


def _not_a_number(at: int, cell: str, structure: Structure) -> Unreadable:
    return Unreadable(
        f"line {at + 1}: {cell.strip()[:40]!r} is not a number in a {structure.dialect} table; "
        "mend or delete that line, or give --delimiter or --decimal"
    )


def parse_quickly(data: bytes, first_line: str, structure: Structure) -> Body | None:
    """Read a table of nothing but plain numbers with polars, or return None if it has more."""
    import polars as pl

    dialect = structure.dialect
    top = structure.values(next(dialect.rows([first_line])))  # may hold extra fields
    if structure.clocks or None in top or not dialect.delimiter.isascii():
        return None
    padded = dialect.delimiter != " " and f" {dialect.delimiter}" in first_line + dialect.delimiter
    if padded and dialect.decimal == ",":
        return None
    kind = pl.String if padded else pl.Float64
    schema = {str(i): kind if i in structure.columns else pl.String for i in range(structure.width)}
    wanted = pl.col([str(i) for i in structure.columns])
    try:
        scan = pl.scan_csv(
            data,
            has_header=False,
            separator=dialect.delimiter,
            skip_lines=structure.first + 1,
            schema=schema,
            decimal_comma=dialect.decimal == ",",
            encoding="utf8-lossy",
        )
        if padded:
            scan = scan.with_columns(wanted.str.strip_chars(" ").cast(pl.Float64))
        table = scan.collect()  # every column, so that a row with too many fields is an error
    except pl.exceptions.PolarsError:
        return None
    if dialect.decimal == "," and data.find(b".", data.find(first_line.encode())) >= 0:
        return None  # polars would take a thousands mark for a decimal point
    tail = data[-64:]
    rows = table.height - max(0, tail[len(tail.rstrip()) :].count(b"\n") - 1)  # less blank lines
    columns = [table[str(i)].head(rows) for i in structure.columns]
    if any(column.null_count() for column in columns):
        return None
    return Body(
        [
            np.concatenate(
                [np.array([first]), *(chunk.to_numpy() for chunk in column.get_chunks())]
            )
            for first, column in zip(top, columns, strict=True)
        ]
    )
