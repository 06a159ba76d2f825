"""What can be told of an unlabelled pool's classes, from arrays of predictions and levels."""

import numpy as np

from rotorkit.nets.batches import balancing_weights

PRIOR_ROWS = 0.5  # added to each class's count, as a share of the mean count


def by_recording(values: np.ndarray, take: np.ndarray) -> np.ndarray:
    """Replace each row of ``values`` (rows, columns) by the mean over its recording."""
    _, take, counts = np.unique(take, return_inverse=True, return_counts=True)
    totals = np.zeros((len(counts), values.shape[1]))
    np.add.at(totals, take, values)
    return (totals / counts[:, None])[take]


def effective_classes(classes: np.ndarray) -> float:
    """exp(entropy): how many equally common classes would be as varied as these rows."""
    shares = np.unique(classes, return_counts=True)[1] / len(classes)
    return float(np.exp(-shares @ np.log(shares)))


def relative_spread(source: np.ndarray, y: np.ndarray, target: np.ndarray) -> float:
    """The target's spread over the source's, along the directions that tell classes apart.

    Both are (rows, features). An offset between them has no effect, so this is near 1 for a pool
    with all kinds of class, and near 0 for a pool of one, however far it has moved.
    """
    means = np.stack([source[y == label].mean(axis=0) for label in np.unique(y)])
    directions = (means - means.mean(axis=0)).T
    known = np.cov(source @ directions, rowvar=False, aweights=balancing_weights(y), bias=True)
    return float(np.sqrt((target @ directions).var(axis=0).sum() / max(np.trace(known), 1e-30)))


def matched_weights(source: np.ndarray, guessed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Row weights for source classes and target pseudo-labels that give both the same shares.

    With q the pool's shares, both are drawn as √q: halfway to equal shares. Pseudo-labels are
    partly wrong, so q is first shrunk towards equal shares and no class is ever dropped.
    """
    classes = source.max() + 1
    root = np.sqrt(np.bincount(guessed, minlength=classes) + PRIOR_ROWS * len(guessed) / classes)
    return root[source] * balancing_weights(source), 1 / root[guessed]
