"""Metadata: named columns of equal length."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np


def _column(values: Any) -> np.ndarray:
    """Numbers and booleans stay as they are; text becomes an array of ``str`` objects."""
    array = np.asarray(values)
    return array.astype(object) if array.dtype.kind in "UT" else array


def cell_text(value: Any) -> str:
    """A cell as text: empty if missing, and a whole number without its ``.0``."""
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.15g}"
    return str(value)


def _join(parts: list[np.ndarray | int]) -> np.ndarray:
    """Concatenate columns, where an integer stands for that many missing cells."""
    text = any(isinstance(part, np.ndarray) and part.dtype == object for part in parts)
    filled = [np.full(part, np.nan) if isinstance(part, int) else part for part in parts]
    if text:
        filled = [
            part if part.dtype == object else np.array([*map(cell_text, part.tolist())], object)
            for part in filled
        ]
    return np.concatenate(filled)


class Table:
    """Columns of text or numbers. A missing cell is empty text or NaN."""

    def __init__(self, columns: Mapping[str, Any] | None = None) -> None:
        self._columns = {name: _column(values) for name, values in (columns or {}).items()}
        if len({len(column) for column in self._columns.values()}) > 1:
            raise ValueError("metadata columns differ in length")

    @classmethod
    def from_rows(cls, rows: Sequence[Mapping[str, Any]]) -> "Table":
        """Build a table from one mapping per row; keys may differ from row to row."""
        columns = {}
        for name in dict.fromkeys(name for row in rows for name in row):
            cells = [row.get(name, np.nan) for row in rows]
            text = any(isinstance(cell, str) for cell in cells)
            columns[name] = np.array([*map(cell_text, cells)], object) if text else np.array(cells)
        return cls(columns)

    @classmethod
    def concat(cls, tables: Iterable["Table"]) -> "Table":
        """Stack tables, keeping every column that any of them has."""
        parts = [table for table in tables if len(table)]
        names = dict.fromkeys(name for table in parts for name in table.names)
        return cls({n: _join([t[n] if n in t else len(t) for t in parts]) for n in names})

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name]

    def __repr__(self) -> str:
        return f"Table({len(self)} rows: {', '.join(self.names)})"

    def row(self, index: int) -> dict[str, Any]:
        """One row, as plain Python values."""
        return {name: column.item(index) for name, column in self._columns.items()}

    def take(self, index: np.ndarray | slice) -> "Table":
        """The rows chosen by positions, a mask or a slice."""
        return Table({name: column[index] for name, column in self._columns.items()})

    def assign(self, /, **columns: Any) -> "Table":
        """A copy with columns added or replaced. A single value fills its column."""
        new = {name: np.broadcast_to(_column(v), len(self)) for name, v in columns.items()}
        return Table(self._columns | new)

    def codes(self, *names: str) -> np.ndarray:
        """Number the distinct combinations of these columns from 0, in order of appearance."""
        seen: dict[tuple[Any, ...], int] = {}
        keys = zip(*(self[name].tolist() for name in names), strict=True)
        return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.int64)


def members(codes: np.ndarray) -> list[np.ndarray]:
    """The row positions that share each value of ``codes``, in ascending order of the value."""
    if not len(codes):
        return []
    order = np.argsort(codes, kind="stable")
    ranked = codes[order]
    return np.split(order, np.flatnonzero(ranked[1:] != ranked[:-1]) + 1)


def distinct(names: Iterable[str]) -> list[str]:
    """``names``, with ``_2``, ``_3``, ... after those that were met before."""
    taken: dict[str, None] = {}
    for name in names:
        free, number = name, 1
        while free in taken:
            number += 1
            free = f"{name}_{number}"
        taken[free] = None
    return list(taken)
