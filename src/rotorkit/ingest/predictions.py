"""Predictions that were made elsewhere, from a CSV file or from arrays in the rows' order."""

import os
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from rotorkit.data.spelling import Spellings
from rotorkit.data.table import Table, cell_text
from rotorkit.ingest.predictions_csv import (
    ExternalPredictions,
    is_distribution,
    need_known_class,
    read_predictions,
)
from rotorkit.ingest.readers.reading import Unreadable, naming

PredictionArrays = ArrayLike | Mapping[str, ArrayLike]


def predictions_in(
    given: str | os.PathLike[str] | PredictionArrays, meta: Table
) -> ExternalPredictions:
    """The predictions for the test rows ``meta``, in any form that ``evaluate`` takes."""
    if isinstance(given, str | os.PathLike):
        return read_predictions(given, meta)
    known = sorted(set(meta["label"]))
    spell = Spellings(known)
    with naming("the array of predictions"):
        if isinstance(given, Mapping):
            classes = [spell(cell_text(label)) for label in given]
            values = np.transpose([_one_for_each(column, meta) for column in given.values()])
        else:
            classes, values = known, _one_for_each(given, meta)
        if values.ndim == 1:
            labels = np.array([spell(cell_text(label)) for label in values.tolist()], object)
            need_known_class(sorted(set(labels)), known)
            return ExternalPredictions(labels, tuple(sorted(set(labels))), None)
        if values.shape[1:] != (len(classes),):
            raise Unreadable(
                f"has shape {values.shape}, and the test rows have {len(classes)} labels; give a "
                "mapping from each label to its column of probabilities"
            )
        if values.dtype.kind not in "fiub" or not is_distribution(values).all():
            raise Unreadable("must hold numbers from 0 to 1 that sum to 1 in each row")
        need_known_class(classes, known)
        labels = np.array(classes, object)[values.argmax(axis=1)]
        return ExternalPredictions(labels, tuple(classes), values / values.sum(1, keepdims=True))


def _one_for_each(values: ArrayLike, meta: Table) -> np.ndarray:
    array = np.asarray(values)
    if not array.ndim:
        raise Unreadable(f"is a {type(values).__name__}; give a model, a CSV file or an array")
    if len(array) != len(meta):
        raise Unreadable(
            f"has {len(array):,} rows, and the test has {len(meta):,}; give the very windows or "
            "features that were predicted"
        )
    return array
