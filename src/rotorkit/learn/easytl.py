"""Easy transfer learning: give the source the target's covariance, then take the nearest class.

The source is moved to ``(Xs - ms) (Cs + I)^(-1/2) (Ct + I)^(1/2) + mt``. A linear program then
assigns target rows to its class means at least total distance, leaving no class empty. The
program's dual prices are kept, so that a later row is classed alone as it would be in the pool.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from rotorkit.data.model import Fitted
from rotorkit.learn import feature_space as space
from rotorkit.learn.domains import prepare
from rotorkit.learn.interface import Adaptation, Scores, Unlabelled


def adapt(fitted: Fitted, target: Unlabelled, options: Adaptation) -> Fitted:
    """A nearest-mean rule on the model's features, to replace ``fitted``."""
    domains = prepare(target, options, "easytl")
    source, pool = domains.source, domains.target
    recolour = _covariance_power(source, -0.5) @ _covariance_power(pool, 0.5)
    means = space.class_means(source - source.mean(axis=0), domains.y) @ recolour + pool.mean(0)
    distances = np.sqrt(space.squared_distances(pool, means))
    prices = class_prices(distances)
    arrays = domains.arrays_with_range((distances - prices).argmin(axis=1))
    arrays |= {"means": means, "prices": prices}
    return Fitted("easytl", {"classes": len(options.classes)}, arrays)


def score(fitted: Fitted, inputs: Unlabelled) -> Scores:
    """The most probable class is the one whose distance, less its price, is least."""
    arrays = fitted.arrays

    def probability(z: np.ndarray) -> np.ndarray:
        distances = np.sqrt(space.squared_distances(z, arrays["means"]))
        return space.softmax(arrays["prices"] - distances)

    return space.scores(inputs.x, arrays, fitted.settings["classes"], probability)


def class_prices(distances: np.ndarray) -> np.ndarray:
    """The least (classes,) to take off ``distances`` (rows, classes) so that each class gets a row.

    They are zero if each has one already, or if there are fewer rows than classes. The program's
    solution is an assignment of one row to each class, with every other row left at its nearest.
    """
    rows, classes = distances.shape
    prices = np.zeros(classes)
    if rows < classes:
        return prices
    regret = distances - distances.min(axis=1, keepdims=True)
    chosen = regret[linear_sum_assignment(regret.T)[1]]  # row c is the one that class c is sure of
    own, tie_break = np.diag(chosen), 1e-9 * (1 - np.eye(classes))
    for _ in range(classes):  # raise each price until its row prefers it, as in Bellman-Ford
        prices = np.maximum(prices, (prices - chosen + tie_break).max(axis=1) + own)
    return prices


def _covariance_power(z: np.ndarray, power: float) -> np.ndarray:
    """(C + I) to this power, with C the covariance of the rows of ``z``."""
    centred = z - z.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred / max(len(z) - 1, 1))
    return vectors * (values + 1) ** power @ vectors.T
