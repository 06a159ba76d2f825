"""Standardised features, shared by the classical models and the shallow adaptation methods."""

from collections.abc import Callable, Mapping

import numpy as np

from rotorkit.data.rows import Rows, blocks, map_rows
from rotorkit.errors import RotorkitError
from rotorkit.learn.interface import Scores

Arrays = Mapping[str, np.ndarray]

_FARTHEST = 1e4  # deviations; keeps cubes and float32 finite
_NOVELTY_CAP = 5.0  # deviations that one feature may add, since high moments have heavy tails
_NOVELTY_MARGIN = 2.0


def fit_scaler(x: np.ndarray, *, may_be_empty: bool = False) -> dict[str, np.ndarray]:
    """The ``columns`` of (rows, features) that vary, with their ``mean`` and ``scale``."""
    known = np.isfinite(x)
    count = np.maximum(known.sum(axis=0), 1)
    mean = x.sum(axis=0, where=known, dtype=np.float64) / count
    scale = np.sqrt(np.square(x - mean).sum(axis=0, where=known) / count)
    columns = np.flatnonzero(scale > 1e-7 * np.abs(mean))  # float32 rounding is not variation
    if not (len(columns) or may_be_empty):
        raise RotorkitError("every feature is constant or missing; check the signals with `info`")
    return {"columns": columns, "mean": mean[columns], "scale": scale[columns]}


def standardise(x: np.ndarray, scaler: Arrays) -> np.ndarray:
    """Deviations from the mean, (rows, columns). A missing feature sits at the mean."""
    z = (x[:, scaler["columns"]] - scaler["mean"]) / scaler["scale"]
    return np.clip(np.nan_to_num(z), -_FARTHEST, _FARTHEST)


def standardised(x: np.ndarray) -> np.ndarray:
    """``x`` standardised by its own rows; one column of zeros if no feature varies."""
    scaler = fit_scaler(x, may_be_empty=True)
    if not len(scaler["columns"]):
        return np.zeros((len(x), 1))
    return in_blocks(lambda part: standardise(part, scaler), x, x.shape[1])


def canonical_order(x: Rows, scaler: Arrays) -> np.ndarray:
    """An order of the rows set by their values alone, whatever their units or their order now."""
    direction = np.sqrt(np.arange(2.0, len(scaler["columns"]) + 2))
    keys = [(standardise(block, scaler) * direction).sum(axis=1) for block in blocks(x)]
    return np.argsort(np.concatenate(keys), kind="stable")


def class_means(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean row of each class present, in ascending order: (classes, columns)."""
    return np.stack([z[y == label].mean(axis=0) for label in np.unique(y)])


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Squared Euclidean distances (len(a), len(b)) between rows."""
    squares = a @ (-2 * b.T)
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    squares += np.einsum("ij,ij->i", b, b)
    return np.maximum(squares, 0, out=squares)


def in_blocks(
    function: Callable[[np.ndarray], np.ndarray], z: np.ndarray, width: int
) -> np.ndarray:
    """``function(z)``, so few rows at a time that a (rows, width) matrix inside stays small."""
    size = max(16, (1 << 19) // width)
    return np.concatenate([function(z[start : start + size]) for start in range(0, len(z), size)])


def softmax(logits: np.ndarray) -> np.ndarray:
    """Probabilities along the last axis."""
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def fit_range(z: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    """Each class's ``centres``, and the ``reach`` from them beyond which a row is novel."""
    centres = class_means(z, y)
    farthest = in_blocks(lambda part: _remoteness(part, centres), z, z.shape[1]).max()
    return {"centres": centres, "reach": np.array([max(_NOVELTY_MARGIN * farthest, 1.0)])}


def novelty(z: np.ndarray, arrays: Arrays) -> np.ndarray:
    """How far standardised rows lie from the range in ``arrays``: above 1 is outside it."""
    return _remoteness(z, arrays["centres"]) / arrays["reach"][0]


def scores(
    x: Rows, arrays: Arrays, classes: int, probability: Callable[[np.ndarray], np.ndarray]
) -> Scores:
    """Score ``x`` a block at a time.

    ``arrays`` holds a scaler, a range, and the classes ``present`` in training, for which
    ``probability`` gives one column each from standardised rows.
    """

    def score_block(block: np.ndarray, _: np.ndarray) -> np.ndarray:
        z = standardise(block, arrays)
        out = np.zeros((len(z), classes + 1))
        out[:, arrays["present"]] = probability(z)
        out[:, -1] = novelty(z, arrays)
        return out

    both = np.asarray(map_rows(score_block, x, (classes + 1,), np.float64))
    return Scores(both[:, :-1], both[:, -1])


def _remoteness(z: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The RMS deviation of each row from its nearest centre."""
    squares = [np.minimum((z - centre) ** 2, _NOVELTY_CAP**2).mean(axis=1) for centre in centres]
    return np.sqrt(np.min(squares, axis=0))
