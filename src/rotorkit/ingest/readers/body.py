"""The numbers of a text table, cell by cell, so that any damage can be named."""

from array import array
from dataclasses import dataclass, field

import numpy as np

from rotorkit.ingest.readers.dialect import COMMENT, Structure
from rotorkit.ingest.readers.reading import Unreadable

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
