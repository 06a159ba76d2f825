"""Cells that a spreadsheet shows as they are, and never runs as formulas."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from rotorkit.data.table import cell_text

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def guard(text: str) -> str:
    """``text``, behind an apostrophe if it starts as a formula does."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(cell: str) -> str:
    """The inverse of :func:`guard`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_line(cells: Iterable[Any]) -> str:
    """One line, without its end. Text is guarded and quoted; None and NaN are empty."""
    line = io.StringIO()
    csv.writer(line).writerow(
        guard(cell) if isinstance(cell, str) else "" if cell is None else cell_text(cell)
        for cell in cells
    )
    return line.getvalue().removesuffix("\r\n")
