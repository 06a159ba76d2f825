"""A researcher's predictions for rows that they exported.

The CSV has the exported ``row_id``, and a ``prediction`` column, or a ``p_<label>`` column of
probabilities for each class, or both. Other columns are ignored, and lines may come in any order.
"""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rotorkit.data.table import Table
from rotorkit.errors import RotorkitError
from rotorkit.ingest.manifest import read_lines
from rotorkit.ingest.readers.cells import number
from rotorkit.ingest.readers.reading import Unreadable
from rotorkit.io.csv_cells import unguard
from rotorkit.io.exporters.contents import row_ids

_KEY, _PREDICTION, _PROBABILITY = "row_id", "prediction", "p_"
_SUM_TOLERANCE = 0.05  # probabilities are often rounded


@dataclass(frozen=True)
class ExternalPredictions:
    """``labels`` (rows,) and ``probabilities`` (rows, classes) follow the order of the test rows.

    ``classes`` are sorted: those with a column of probabilities, or else those predicted.
    """

    labels: np.ndarray
    classes: tuple[str, ...]
    probabilities: np.ndarray | None


def read_predictions(path: str | os.PathLike[str], meta: Table) -> ExternalPredictions:
    """Match the CSV at ``path`` to the test rows ``meta``. Each needs exactly one line."""
    try:
        heading, lines = _read(Path(path))
        return _predictions(heading, _matched(heading.index(_KEY), lines, meta), meta)
    except (Unreadable, csv.Error) as error:
        raise RotorkitError(f"{os.fspath(path)}: {error}") from error


def _read(path: Path) -> tuple[list[str], dict[int, list[str]]]:
    """The heading, and each line's cells by its number."""
    text = read_lines(path)
    for delimiter in ",;\t":
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
        rows = ([unguard(cell).strip() for cell in row] for row in reader)
        filled = (row for row in rows if any(row) and not row[0].startswith("sep="))
        heading = [c.lower() if c.lower() in (_KEY, _PREDICTION) else c for c in next(filled, [])]
        if _KEY in heading:
            if twice := [name for name in heading if name and heading.count(name) > 1]:
                raise Unreadable(f"has two columns named {twice[0]!r}; keep one")
            numbered = [(reader.line_num, row) for row in filled]
            return heading, {line: _padded(row, heading, line) for line, row in numbered}
    raise Unreadable(
        f"its first line names no {_KEY} column; keep that column from `export`, "
        f"and add {_PREDICTION}"
    )


def _padded(row: list[str], heading: list[str], line: int) -> list[str]:
    if any(row[len(heading) :]):
        raise Unreadable(f"line {line} has more cells than the heading; quote text that has commas")
    return row + [""] * (len(heading) - len(row))


def _matched(key: int, lines: dict[int, list[str]], meta: Table) -> list[tuple[int, list[str]]]:
    """The numbered line of each test row."""
    ids = row_ids(meta)
    found: dict[str, int | None] = dict.fromkeys(ids)
    for line, cells in lines.items():
        if cells[key] not in found:
            raise Unreadable(
                f"line {line}: the test file has no row {cells[key]!r}; "
                "give the file that these rows were exported from"
            )
        if found[cells[key]]:
            raise Unreadable(f"lines {found[cells[key]]} and {line} are for one row; keep one")
        found[cells[key]] = line
    if missing := [name for name, line in found.items() if not line]:
        raise Unreadable(
            f"has no line for {len(missing):,} of the {len(ids):,} test rows, such as "
            f"{missing[0]}; a score needs a prediction for every row"
        )
    return [(line, lines[line]) for line in found.values() if line]


def _predictions(
    heading: list[str], lines: list[tuple[int, list[str]]], meta: Table
) -> ExternalPredictions:
    labels = _labels(heading.index(_PREDICTION), lines) if _PREDICTION in heading else None
    known = set(meta["label"]) - {""}
    columns = {  # a metadata column may have such a name too
        name.removeprefix(_PROBABILITY): i
        for i, name in sorted(enumerate(heading), key=lambda pair: pair[1])
        if name.startswith(_PROBABILITY) and name not in meta
    }
    probabilities = _probabilities(list(columns.values()), lines) if columns else None
    if labels is None:
        if probabilities is None:
            raise Unreadable(
                f"has no {_PREDICTION} column; add one, or a {_PROBABILITY}LABEL column per class"
            )
        labels = np.array(list(columns), object)[probabilities.argmax(axis=1)]
    elif columns and (bare := sorted(set(labels) - set(columns))):
        raise Unreadable(f"predicts {bare[0]!r}, but has no {_PROBABILITY}{bare[0]} column; add it")
    classes = tuple(columns or sorted(set(labels)))
    if known and known.isdisjoint(classes):
        raise Unreadable(
            f"predicts {', '.join(classes[:5])}, but the test rows are labelled "
            f"{', '.join(sorted(known)[:5])}; write the labels' names, not class numbers"
        )
    return ExternalPredictions(labels, classes, probabilities)


def _labels(column: int, lines: list[tuple[int, list[str]]]) -> np.ndarray:
    for line, cells in lines:
        if not cells[column]:
            raise Unreadable(f"line {line} has no {_PREDICTION}; every row needs one")
    return np.array([cells[column] for _, cells in lines], object)


def _probabilities(columns: list[int], lines: list[tuple[int, list[str]]]) -> np.ndarray:
    values = np.array(
        [[number(cells[i].replace(",", ".")) for i in columns] for _, cells in lines], float
    )
    valid = (values >= 0).all(axis=1) & (abs(values.sum(axis=1) - 1) <= _SUM_TOLERANCE)
    if not valid.all():
        raise Unreadable(
            f"line {lines[valid.argmin()][0]}: the {_PROBABILITY} columns must hold numbers from "
            "0 to 1 that sum to 1; give every class a column, or leave them all out"
        )
    return values / values.sum(axis=1, keepdims=True)
