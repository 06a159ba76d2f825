"""A researcher's predictions for rows that they exported.

The CSV has the exported ``row_id``, and a ``prediction`` column, or a ``p_<label>`` column of
probabilities for each class, or both. Other columns are ignored, and lines may come in any order.
"""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rotorkit.data.spelling import Spellings
from rotorkit.data.table import Table
from rotorkit.ingest.cells import number
from rotorkit.ingest.readers.reading import Unreadable, naming
from rotorkit.ingest.tables import read_table
from rotorkit.io.exporters.contents import row_ids

_KEY, _PREDICTION, _PROBABILITY = "row_id", "prediction", "p_"
_SUM_TOLERANCE = 0.05  # probabilities are often rounded

Lines = list[tuple[int, dict[str, str]]]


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
    with naming(os.fspath(path)):
        lines, _ = read_table(Path(path), _KEY, _column)
        return _predictions(_matched(lines, meta), meta)


def _column(heading: str) -> str:
    if heading.lower().startswith(_PROBABILITY):
        return _PROBABILITY + heading[len(_PROBABILITY) :]
    return heading.lower() if heading.lower() in (_KEY, _PREDICTION) else heading


def _matched(lines: dict[int, dict[str, str]], meta: Table) -> Lines:
    """The numbered line of each test row."""
    ids = row_ids(meta)
    found: dict[str, int | None] = dict.fromkeys(ids)
    for line, cells in lines.items():
        if cells[_KEY] not in found:
            raise Unreadable(
                f"line {line}: the test file has no row {cells[_KEY]!r}; "
                "give the file that these rows were exported from"
            )
        if found[cells[_KEY]]:
            raise Unreadable(f"lines {found[cells[_KEY]]} and {line} are for one row; keep one")
        found[cells[_KEY]] = line
    if missing := [name for name, line in found.items() if not line]:
        raise Unreadable(
            f"has no line for {len(missing):,} of the {len(ids):,} test rows, such as "
            f"{missing[0]}; a score needs a prediction for every row"
        )
    return [(line, lines[line]) for line in found.values() if line]


def _predictions(lines: Lines, meta: Table) -> ExternalPredictions:
    heading = lines[0][1]
    known = set(meta["label"]) - {""}
    spell = Spellings(known)
    labels = _labels(lines, spell) if _PREDICTION in heading else None
    others = {name.casefold() for name in meta.names}  # a metadata column may have such a name too
    names = [n for n in heading if n.startswith(_PROBABILITY) and n.casefold() not in others]
    columns = dict(sorted((spell(name.removeprefix(_PROBABILITY)), name) for name in names))
    if len(columns) < len(names):
        raise Unreadable(f"has two {_PROBABILITY} columns for one class; keep one")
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
    need_known_class(classes, known)
    return ExternalPredictions(labels, classes, probabilities)


def need_known_class(classes: Sequence[str], known: Collection[str]) -> None:
    if known and set(known).isdisjoint(classes):
        raise Unreadable(
            f"predicts {', '.join(classes[:5])}, but the test rows are labelled "
            f"{', '.join(sorted(known)[:5])}; write the labels' names, not class numbers"
        )


def is_distribution(probabilities: np.ndarray) -> np.ndarray:
    """For each row of (rows, classes), whether it is not negative and sums to 1."""
    return (probabilities >= 0).all(axis=1) & (abs(probabilities.sum(axis=1) - 1) <= _SUM_TOLERANCE)


def _labels(lines: Lines, spell: Spellings) -> np.ndarray:
    for line, cells in lines:
        if not cells[_PREDICTION]:
            raise Unreadable(f"line {line} has no {_PREDICTION}; every row needs one")
    return np.array([spell(cells[_PREDICTION]) for _, cells in lines], object)


def _probabilities(columns: list[str], lines: Lines) -> np.ndarray:
    values = np.array(
        [[number(cells[i].replace(",", ".")) for i in columns] for _, cells in lines], float
    )
    valid = is_distribution(values)
    if not valid.all():
        raise Unreadable(
            f"line {lines[valid.argmin()][0]}: the {_PROBABILITY} columns must hold numbers from "
            "0 to 1 that sum to 1; give every class a column, or leave them all out"
        )
    return values / values.sum(axis=1, keepdims=True)
