"""Balanced distribution adaptation: JDA, with more weight on whichever discrepancy is larger."""

import numpy as np

from rotorkit.data.model import Fitted
from rotorkit.learn.interface import Adaptation, Unlabelled
from rotorkit.learn.projection import fit_projection


def adapt(fitted: Fitted, target: Unlabelled, options: Adaptation) -> Fitted:
    """A nearest-neighbour rule, in a projection of the model's features, to replace ``fitted``."""
    return fit_projection(target, options, "bda", balance_factor)


def balance_factor(
    source: np.ndarray, y: np.ndarray, target: np.ndarray, guesses: np.ndarray
) -> float:
    """mu = dc / (d0 + dc), from pseudo-labels only.

    d0 is the distance between the domains' means. dc is the mean over classes of what is left of
    their distance after that shift, so mu is 0 when all classes move together and 1 when their
    moves cancel.
    """
    shift = target.mean(axis=0) - source.mean(axis=0)
    moves = [
        target[guesses == c].mean(axis=0) - source[y == c].mean(axis=0) for c in np.unique(guesses)
    ]
    overall, within = np.linalg.norm(shift), np.linalg.norm(moves - shift, axis=1).mean()
    return float(within / (overall + within)) if overall + within else 0.5
