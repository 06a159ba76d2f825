"""A projection in which the domains' means agree, and the nearest-neighbour rule used in it.

This is the common part of JDA and BDA. With rows X of unit length, both seek the directions a of
greatest variance for the least mean discrepancy,

    X'HX a = w (X'MX + I) a,    M = (1 - mu) C e0 e0' + mu (e1 e1' + ... + eC eC'),  |M| = 1,

where H centres, e0 is 1/ns on source rows and -1/nt on target rows, and ec is the same within
class c, by the target's pseudo-labels. M is never formed: X'e is a difference of two means.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh

from rotorkit.data.model import Fitted
from rotorkit.data.rows import blocks
from rotorkit.learn import feature_space as space
from rotorkit.learn.domains import prepare
from rotorkit.learn.interface import Adaptation, Scores, Unlabelled

DIMENSIONS = 30
ROUNDS = 10
_TEMPERATURE = 0.1  # in squared distance on the unit sphere; shapes probabilities, never the class

#: ``(source, y, target, guesses) -> mu``, the weight of the classes' means against the overall one.
Balance = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], float]


def fit_projection(
    target: Unlabelled, options: Adaptation, method: str, balance: Balance
) -> Fitted:
    """Alternate between the projection and the target's pseudo-labels until these settle."""
    domains = prepare(target, options, method)
    source, pool, y = _unit(domains.source), _unit(domains.target), domains.y
    both = np.vstack([source, pool])
    centred = both - both.mean(axis=0)
    scatter = centred.T @ centred
    guesses, mu, changed = np.full(len(pool), -1), 0.0, []
    for round_ in range(options.epochs or ROUNDS):
        if round_:
            mu = balance(source, y, pool, guesses)
        contrasts = mean_contrasts(y, guesses, mu)
        directions = _directions(scatter, contrasts @ both)
        rows = _unit(source @ directions)
        before, guesses = guesses, _class_distances(_unit(pool @ directions), rows, y).argmin(1)
        changed.append(np.mean(guesses != before))
        if not changed[-1]:
            break
    arrays = domains.arrays_with_range(guesses) | {"directions": directions, "rows": rows, "y": y}
    settings = {"classes": len(options.classes), "mu": mu, "rounds": len(changed)}
    return Fitted("projection", settings, arrays, {"changed_labels": np.array(changed)})


def score(fitted: Fitted, inputs: Unlabelled) -> Scores:
    """The most probable class is that of the nearest source row."""
    arrays = fitted.arrays

    def probability(z: np.ndarray) -> np.ndarray:
        distances = _class_distances(_unit(z @ arrays["directions"]), arrays["rows"], arrays["y"])
        return space.softmax(-distances / _TEMPERATURE)

    return space.scores(inputs.x, arrays, fitted.settings["classes"], probability)


def embed(fitted: Fitted, inputs: Unlabelled) -> np.ndarray:
    """The rows in the projection, at unit length: (rows, dimensions)."""
    parts = (space.standardise(block, fitted.arrays) for block in blocks(inputs.x))
    return np.concatenate([_unit(z @ fitted.arrays["directions"]) for z in parts])


def mean_contrasts(y: np.ndarray, guesses: np.ndarray, mu: float) -> np.ndarray:
    """E of shape (terms, source rows + target rows), such that M = E'E.

    A class that no target row is guessed to have adds no term.
    """

    def contrast(source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return np.concatenate([source / source.sum(), target / -target.sum()])

    overall = contrast(np.ones(len(y)), np.ones(len(guesses)))
    terms = [np.sqrt((1 - mu) * len(np.unique(y))) * overall]
    terms += [np.sqrt(mu) * contrast(y == c, guesses == c) for c in np.intersect1d(y, guesses)]
    contrasts = np.stack(terms)
    return contrasts / np.sqrt(np.linalg.norm(contrasts @ contrasts.T))  # |E'E| = |EE'|


def _directions(scatter: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """The leading a (features, dimensions), scaled so that a'(X'MX + I)a = 1."""
    size = len(scatter)
    leading = (max(0, size - DIMENSIONS), size - 1)
    return eigh(scatter, gaps.T @ gaps + np.eye(size), subset_by_index=leading)[1]


def _class_distances(z: np.ndarray, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Squared distance (len(z), classes) to the nearest of each class's rows; ``y`` ascends."""
    starts = np.unique(y, return_index=True)[1]

    def nearest(part: np.ndarray) -> np.ndarray:
        return 2 - 2 * np.maximum.reduceat(part @ rows.T, starts, axis=1)  # rows have unit length

    return space.in_blocks(nearest, z, len(rows))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
