"""How far a window lies outside everything that the model has seen."""

import numpy as np

from rotorkit.learn.linear.prototypes import USUAL_SPEED_STEP, Prototypes

_OVERALL = 1.6
_SIGMAS = 3.0
_MOST_INDEPENDENT_NUMBERS = 12  # of one view
_SCATTER_MARGIN = 2.5  # some states scatter far more than the average
_GUESS_DOUBT = 0.25


def excess(model: Prototypes, gaps: np.ndarray, change: np.ndarray | float) -> np.ndarray:
    """Above 1 where ``gaps`` (..., views) are too large: over all views together, or in any one.

    ``change`` (...) is how much of the variance over a usual change of speed to allow for.
    """
    carried = np.asarray(change)[..., None] * model.change
    ratio = gaps / (_SCATTER_MARGIN * model.scatter + model.remount + carried)
    limit = (1 + _SIGMAS / np.sqrt(np.minimum(model.space.sizes, _MOST_INDEPENDENT_NUMBERS))) ** 2
    return np.maximum(ratio @ model.breadth / _OVERALL, (ratio / limit).max(axis=-1))


def novelty(model: Prototypes, gaps: np.ndarray, log_rpm: np.ndarray) -> np.ndarray:
    """Each row's least excess over the prototypes that vouch for a class at its speed."""
    steps = np.abs(log_rpm[:, None] - model.log_rpm) / USUAL_SPEED_STEP
    change = np.minimum(steps, 4 * steps**2) + _GUESS_DOUBT * model.guessed
    vouching = model.in_reach(log_rpm, among=~model.guessed & ~model.foreign) & ~model.foreign
    return np.where(vouching, excess(model, gaps, change), np.inf).min(axis=1)
